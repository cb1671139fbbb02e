"""Matches a source with the owners in an export record, even owners that have no skill left."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from email import message_from_string
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from hatch_skills._discovery.project.config import read_toml
from hatch_skills._discovery.project.packages import SKILLS
from hatch_skills._model.export_record import ExportRecord, Holdings, read_export_record
from hatch_skills._model.problems import Code
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._runtime.bundle import Bundle
from hatch_skills._sources.opening import import_package, open_source
from hatch_skills._sources.source import Source, source_of
from hatch_skills._tasks.export.formats import ExportEntry
from hatch_skills._tasks.export.plan import Export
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

    def reassign_shared(self, holdings: Holdings) -> Holdings:
        """Move each shared file from an owner that lost it to the recorded owners that have it."""
        moved = {name: dict(entries) for name, entries in holdings.items()}
        for name in sorted(self.names & holdings.keys()):
            for path in holdings[name]:
                new_owners = self.shared.get(path, set()) & holdings.keys()
                if new_owners and name not in new_owners:
                    recorded = moved[name].pop(path)
                    for new_owner in new_owners:
                        moved[new_owner].setdefault(path, recorded)
        return moved


def open_to_sync(
    given: str | None, package: str | None, folder: Path, format_name: str, force: bool
) -> Source | None:
    """Return a source that has no errors, and has skills or was synced before. Otherwise None."""
    try:
        source = open_source(given, import_modules=True)
    except NoSkillsError:
        assert given  # Only the name of an installed package raises this.
        source = source_of(Bundle(import_package(given).__name__, SKILLS), given)
    source, record = replace(source, package=package), read_export_record(folder)
    owners = owners_of(Export(source, source.skills, folder, format_name, force), record)
    synced = owners.chosen.intersection(record.formats.get(format_name, {}))
    has_errors = any(error.code != Code.NO_SKILLS.code for error in source.errors)
    if has_errors or not (source.skills or synced):
        return None
    emptied = synced - _packages(source.skills, owners.bare)
    if emptied and not force:
        _refuse_if_left_out(source, min(emptied))
    return source


def _refuse_if_left_out(source: Source, owner: str) -> None:
    """Raise if an owner may lack skills only because this checkout leaves files out."""
    problems = source.report.problems if source.report else []
    if reasons := [str(each) for each in problems if each.code in _LEFT_OUT]:
        advice = "Nothing was changed. Correct that, or pass --force to remove its copies."
        raise SkillError(
            "\n".join([f"{owner} has no skills now, perhaps because:", *reasons, advice])
        )


def owners_of(export: Export, record: ExportRecord) -> Owners:
    source = export.source
    bare, project = _relative_label(source, export.folder), _project_name(source, export.folder)
    names = _packages(source.bundles, bare) or {bare}
    if project:
        recorded: set[str] = set().union(*record.formats.values())
        names |= recorded & {bare}
        # Exports from an installed package or by an earlier release record no project.
        names |= _still_has(source, recorded - record.projects.keys())
        former = {name for name in recorded if record.projects.get(name) == project}
        if former and former.isdisjoint(names | _still_has(source, former)):
            project = None  # With no package in common, it is another project of the same name.
        else:
            names |= former
    elif not source.skills:
        names |= _import_names(Path(source.label).resolve())

    chosen = names if source.package is None else names & {source.package}
    first = min(_packages(export.skills, bare) or chosen, default=bare)
    return Owners(names, chosen, _owners_of_shared(export, chosen, bare), bare, first, project)


def _packages(members: Iterable[Skill | Bundle], bare: str) -> set[str]:
    return {member.package or bare for member in members}


def _owners_of_shared(export: Export, chosen: set[str], bare: str) -> dict[str, set[str]]:
    in_use = {content_of(skill).folder for skill in export.skills}
    shared: dict[str, set[str]] = {}
    for bundle in export.source.bundles:
        owner = bundle.package or bare
        has_skills = bundle in in_use if owner in chosen else len(bundle) > 0
        if has_skills:
            for path in bundle.portable_shared_files():
                shared.setdefault(export.format.top + path, set()).add(owner)
    return shared


def _import_names(folder: Path) -> set[str]:
    """Return the dotted name of the package in a folder, or nothing if the folder is no package."""
    parts: list[str] = []
    for each in (folder, *folder.parents):
        if not (each / "__init__.py").is_file():
            break
        parts.insert(0, each.name)
    return {".".join(parts)} if parts else set()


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


def _still_has(source: Source, names: set[str]) -> set[str]:
    return {name for name in names if _has_package(source, name)}


def _has_package(source: Source, name: str) -> bool:
    """Whether a project or an archive has a package, with skills or without."""
    if source.project:
        return any(package.name == name for package in source.project.packages)
    marker = "/".join([*name.split("."), "__init__.py"])
    if source.archive and marker in (source.archive.members or ()):
        return True
    is_name = all(map(str.isidentifier, name.split(".")))
    return is_name and any((root / marker).is_file() for root in source.import_roots)
