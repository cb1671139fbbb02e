"""Matches a source with the owners in an export record, even owners that have no skill left."""

import os
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from email import message_from_string
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from hatch_skills._cli.export.formats import FORMATS, ExportEntry, Format
from hatch_skills._cli.skills import open_skills, print_warnings
from hatch_skills._discovery.project.config import read_toml
from hatch_skills._discovery.project.packages import SKILLS
from hatch_skills._model.export_record import ExportRecord, Written, read_record
from hatch_skills._model.problems import Code
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.bundle import Bundle
from hatch_skills._sources.opening import import_package, open_source
from hatch_skills._sources.source import Source, source_of
from hatch_skills.exceptions import NoSkillsError, SkillError

_LEFT_OUT = {each.code for each in (Code.NOT_SELECTED, Code.SYMLINK, Code.UNFETCHED_SUBMODULE)}


class Owners(NamedTuple):
    """The names under which a record lists the entries of one source."""

    names: set[str]
    chosen: set[str]
    """The names that `--package` selects. A run replaces and removes only their entries."""
    shared: dict[str, set[str]]
    """The owners of each shared file, by its path in the export."""
    bare: str
    """The owner of skills that are in no package."""
    first: str
    """The owner of the files that a format adds, such as an index."""
    project: str | None

    def sharing(self, path: str) -> set[str]:
        """Return the chosen owners that have a shared file at this path."""
        return self.chosen & self.shared.get(path, set())

    def of_entry(self, path: str, entry: ExportEntry) -> set[str]:
        if entry.skill:
            return {entry.skill.package or self.bare}
        return self.sharing(path) or {self.first}

    def reassign_shared(self, recorded: dict[str, Written]) -> dict[str, Written]:
        """Move each shared file from an owner that lost it to the recorded owners that have it."""
        moved = {name: dict(written) for name, written in recorded.items()}
        for name in sorted(self.names & recorded.keys()):
            for path in recorded[name]:
                if (
                    new_owners := self.shared.get(path, set()) & recorded.keys()
                ) and name not in new_owners:
                    described = moved[name].pop(path)
                    for new_owner in new_owners:
                        moved[new_owner].setdefault(path, described)
        return moved


def open_to_sync(options: Namespace) -> Source:
    """Open a source as `open_skills` does, but let it have no skills if it was synced before."""
    folder = Path(options.to)
    try:
        source = open_source(options.source, import_modules=True)
    except NoSkillsError:
        source = source_of(Bundle(import_package(options.source).__name__, SKILLS), options.source)
    source, record = replace(source, package=options.package), read_record(folder)
    recorded = record.formats.get(options.format, {}).keys()
    owners = owners_of(source, source.skills, folder, record, FORMATS[options.format])
    synced = recorded & owners.chosen
    is_sound = all(error.code == Code.NO_SKILLS.code for error in source.errors)
    if not (is_sound and (source.skills or synced)):
        # This call reports what is wrong.
        return open_skills(options, allow_errors=False, verbose=True)
    emptied = synced - {skill.package or owners.bare for skill in source.skills}
    if emptied and not options.force:
        _refuse_if_left_out(source, min(emptied))
    print_warnings(source, verbose=True)
    return source


def _refuse_if_left_out(source: Source, owner: str) -> None:
    """Raise if an owner may lack skills only because this checkout leaves files out."""
    problems = source.report.problems if source.report else []
    if reasons := [str(each) for each in problems if each.code in _LEFT_OUT]:
        advice = "Nothing was changed. Correct that, or pass --force to remove its copies."
        raise SkillError(
            "\n".join([f"{owner} has no skills now, perhaps because:", *reasons, advice])
        )


def owners_of(
    source: Source, skills: list[Skill], folder: Path, record: ExportRecord, export_format: Format
) -> Owners:
    bare, project = _relative_label(source, folder), _project_name(source, folder)
    recorded = {name for each in record.formats.values() for name in each}
    names = {each.package or bare for each in source.bundles} or {bare}
    if project:
        # Exports from an installed package or by an earlier release record no project.
        unknown = recorded - record.projects.keys()
        names |= {name for name in unknown if _has_package(source, name)} | (recorded & {bare})
        former = {name for name in recorded if record.projects.get(name) == project}
        if not former or any(name in names or _has_package(source, name) for name in former):
            names |= former
        else:  # With no package in common, it is another project that has the same name.
            project = None
    elif not source.skills and (package := _import_name(Path(source.label).resolve())):
        names.add(package)

    shared: dict[str, set[str]] = {}
    chosen = {name for name in names if source.package in (None, name)}
    in_use = {skill._record.folder for skill in skills}
    for bundle in filter(len, source.bundles):
        if (bundle.package or bare) in chosen and bundle not in in_use:
            continue
        for path in map(bundle.portable_path, bundle.shared_files()):
            shared.setdefault(export_format.top + path, set()).add(bundle.package or bare)
    first = min({skill.package or bare for skill in skills} or chosen, default=bare)
    return Owners(names, chosen, shared, bare, first, project)


def _import_name(folder: Path) -> str:
    """Return the dotted name of the package in a folder, or "" if the folder is no package."""
    packages = takewhile(lambda each: (each / "__init__.py").is_file(), (folder, *folder.parents))
    return ".".join(reversed([each.name for each in packages]))


def _relative_label(source: Source, folder: Path) -> str:
    """Return a source's path relative to the destination, as many folders are named `skills`."""
    path = os.path.realpath(source.label)
    with suppress(ValueError):  # On Windows it may be on another drive.
        path = os.path.relpath(path, os.path.realpath(folder))
    return Path(path).as_posix()


def _project_name(source: Source, folder: Path) -> str | None:
    """Return the normalized name of a project or an archive, or its path if it has no name.

    Return None for any other source, such as an installed package, which may be only part of a
    project.
    """
    root = Path(source.label)
    if source.archive:
        name = message_from_string(source.archive.core_metadata).get("Name")
    elif root.is_absolute() and source.report and source.report.root == root:
        name = read_toml(root / "pyproject.toml").get("project", {}).get("name")
    else:
        return None
    return canonicalize_name(str(name)) if name else _relative_label(source, folder)


def _has_package(source: Source, name: str) -> bool:
    """Whether a project or an archive has a package, with skills or without."""
    if source.project:
        return any(package.name == name for package in source.project.packages)
    marker = "/".join([*name.split("."), "__init__.py"])
    if source.archive and marker in (source.archive.members or ()):
        return True
    is_name = all(map(str.isidentifier, name.split(".")))
    return is_name and any((root / marker).is_file() for root in source.import_roots)
