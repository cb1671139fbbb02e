"""Reads the files that `force-include` adds to a package's skills folders."""

import filecmp
import os
from collections.abc import Iterator

from hatch_skills._discovery.folder import FolderReader, TopSkillFile
from hatch_skills._discovery.modes import Mode
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.results import BundleContents, Directory, DiscoveredBundle, Location
from hatch_skills._discovery.scan.junk import is_generated_code, is_junk
from hatch_skills._discovery.scan.mapped import ForcedWalker
from hatch_skills._model.names import ancestors, from_os, is_skill_file, join, to_os
from hatch_skills._model.problems import Problem

Files = dict[str, Location]
"""The location on disk of each file, by its path inside a folder of the wheel."""


def read_forced(
    project: Project, bundle: DiscoveredBundle, roots: dict[str, list[str]]
) -> list[Problem]:
    """Read the files that `force-include` adds to the skills folders of the wheel into `bundle`.

    `roots` has the source folders on disk of each such folder, by its bundle path.
    """
    problems = []
    for root, folders in roots.items():
        problems += _read_root(project, bundle, root, folders)
    return problems


def is_forced_in(project: Project, bundle: DiscoveredBundle, link: str) -> bool:
    """Whether `force-include` adds what a link leads to, so that nothing is lost with the link."""
    target = project.real_path(link)
    forced = bundle.forced_files() if project.force_include else []
    return any(project.real_path(file.path).is_relative_to(target) for file in forced)


def _read_root(
    project: Project, bundle: DiscoveredBundle, root: str, folders: list[str]
) -> list[Problem]:
    if not (forced := list(_forced_files(project, bundle, root, folders))):
        return []
    contents, problems = bundle.contents, []

    def reader_of(files: Files, folder: str) -> tuple[FolderReader, Directory]:
        walker, in_wheel = ForcedWalker(files, project.rules), bundle.wheel_path(folder)
        top = Directory(str(project.root / to_os(in_wheel)), in_wheel, in_wheel)
        return FolderReader(walker, contents, Mode.FORCED, project.requires_python), top

    own_skills = {skill.folder: skill for skill in contents.skills if skill.kind == "packaged"}
    flat_paths = {contents.own_path(skill) for skill in contents.skills if skill.kind == "flat"}
    by_folder: dict[str, Files] = {}
    for inner, location in forced:
        path = join(root, inner)
        if not flat_paths.isdisjoint(ancestors(path)):
            continue  # The hook reports the clash.
        if folder := next((each for each in ancestors(path) if each in own_skills), None):
            inner = path.removeprefix(f"{folder}/")
            if is_skill_file(inner) or inner in own_skills[folder].resources:
                continue  # The hook reports the clash.
        by_folder.setdefault(folder or root, {})[inner] = location

    for folder, files in by_folder.items():
        if folder in own_skills:
            reader, top = reader_of(files, folder)
            reader.add_resources(own_skills[folder], top)
        elif contents.keep_layout:
            # Read the folder again: a forced `SKILL.md` may make it a single skill's folder.
            contents.roots = [each for each in contents.roots if each != root]
            reader, top = reader_of(_take_extras(contents, root, files) | files, root)
            reader.read(top, root, TopSkillFile.OWNS_FOLDER)
        else:
            reader, top = reader_of(files, root)
            reader.read(top)
        problems += reader.problems()
    return problems


def _take_extras(contents: BundleContents, root: str, forced: Files) -> Files:
    """Remove from `contents`, and return, the plain files in folders with a forced `SKILL.md`."""
    main_files = (join(root, path).rpartition("/") for path in forced)
    folders = {folder for folder, _, name in main_files if is_skill_file(name)}
    taken = {
        path: file for path, file in contents.extras if not folders.isdisjoint(ancestors(path))
    }
    contents.extras = [(path, file) for path, file in contents.extras if path not in taken]
    return {
        path.removeprefix(f"{root}/"): Location(file.path, file.display_path, file.manifest_source)
        for path, file in taken.items()
    }


def _forced_files(
    project: Project, bundle: DiscoveredBundle, root: str, folders: list[str]
) -> Iterator[tuple[str, Location]]:
    """Yield (path inside `root`, location) for each file that `force-include` adds to `root`.

    Files whose source is inside a skills folder are skipped.
    """
    start = f"{bundle.wheel_path(root)}/"
    own = tuple(os.path.join(project.real_path(each), "") for each in bundle.folders)
    read = {file.path for file in bundle.own_files()}
    for source, target in project.force_include.items():
        if not (f"{target}/".startswith(start) or start.startswith(f"{target}/")):
            continue
        for path, destination in _expand(project, source, target):
            if not destination.startswith(start) or str(project.real_path(path)).startswith(own):
                continue
            inner = destination.removeprefix(start)
            # An sdist may have put the file into the skills folder already.
            copies = (os.path.join(folder, *to_os(inner).split("/")) for folder in folders)
            has_copy = any(each in read and filecmp.cmp(path, each, False) for each in copies)
            # What `force-include` names is wanted, even if it is junk, and so is generated code.
            unnamed = destination[max(len(start), len(target) + 1) :] or inner.rpartition("/")[2]
            if has_copy or any(is_junk(n) and not is_generated_code(n) for n in unnamed.split("/")):
                bundle.contents.withheld.append(path)
                continue
            is_inside = path.startswith(os.path.join(project.root, ""))
            relative = os.path.relpath(path, project.root) if is_inside else path
            shown = from_os(relative).replace(os.sep, "/")
            yield inner, Location(path, shown, shown if is_inside else destination)


def _expand(project: Project, source: str, target: str) -> Iterator[tuple[str, str]]:
    """Yield (source, wheel path) for each file of a `force-include` entry.

    Like Hatch, this follows links and visits each folder once.
    """
    if os.path.isfile(source):
        yield source, target
    seen = set()
    for parent, folders, names in os.walk(source, followlinks=True):
        if (real := project.real_path(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        for path in filter(os.path.isfile, (os.path.join(parent, name) for name in sorted(names))):
            yield path, f"{target}/{from_os(os.path.relpath(path, source)).replace(os.sep, '/')}"
