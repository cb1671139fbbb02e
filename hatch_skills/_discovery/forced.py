"""Reads the files that `force-include` adds to a package's skills folders."""

import filecmp
import os
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from hatch_skills._discovery.folder_reader import FolderReader, TopSkillFile
from hatch_skills._discovery.modes import Mode
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.results import (
    Directory,
    DiscoveredBundle,
    Folders,
    Location,
    MarkdownSkill,
)
from hatch_skills._discovery.scan.exclude import Exclude
from hatch_skills._discovery.scan.junk import is_generated_code, is_junk
from hatch_skills._discovery.scan.mapped import ForcedWalker
from hatch_skills._discovery.scan.submodules import is_unfetched, unfetched_problem
from hatch_skills._model.names import (
    ancestors,
    basename,
    is_skill_file,
    join,
    parent,
)
from hatch_skills._model.problems import Problem

Files = dict[str, Location]
"""The location on disk of each file, by its path inside a folder of the wheel."""


class ForcedReader:
    """Adds forced files to a bundle whose own folders have been read.

    `roots` has the source folders on disk of each skills folder of the wheel, by its bundle path.
    """

    def __init__(
        self,
        project: Project,
        bundle: DiscoveredBundle,
        roots: dict[str, list[str]],
        exclude: Exclude,
    ) -> None:
        self._project = project
        self._bundle = bundle
        self._contents = bundle.contents
        self._roots = roots
        self._exclude = exclude
        self._own_files = {file.path for file in bundle.contents.source_files()}
        self._problems: list[Problem] = []

    def read(self) -> list[Problem]:
        for root, files in self._files_by_root().items():
            self._read_root(root, files)
        return self._problems

    def _files_by_root(self) -> dict[str, Files]:
        project = self._project
        roots = {self._bundle.wheel_path(root): root for root in self._roots}
        own_folders = Folders(str(project.real_path(each)) for each in self._bundle.folders)
        found: dict[str, Files] = {}
        for source, target in project.forced_into(roots).items():
            for path, destination in _expand(project, source, target):
                top = _first_in(roots, [destination, *ancestors(destination)])
                if top is None or own_folders.hold(str(project.real_path(path))):
                    continue
                root, inner = roots[top], destination[len(top) + 1 :]
                location = _locate(project, path, destination)
                # What `force-include` names is wanted, even if it is a junk folder.
                unnamed = destination[max(len(top), len(target)) + 1 :] or basename(inner)
                if self._is_wanted(location, root, inner, unnamed):
                    found.setdefault(root, {})[inner] = location
        return found

    def _is_wanted(self, file: Location, root: str, inner: str, unnamed: str) -> bool:
        """Whether a forced path is a file to read. If it is not, record why."""
        is_submodule = os.path.isdir(file.path)
        if self._exclude.covers(inner, file.display_path, is_folder=is_submodule):
            self._contents.passed_over.append(file.path)
            self._contents.excluded.append(file.path)
        elif is_submodule:
            self._problems.append(unfetched_problem(file.display_path))
        elif _has_junk(unnamed) or self._has_copy(file.path, root, inner):
            self._contents.passed_over.append(file.path)
        else:
            return bool(inner)
        return False

    def _has_copy(self, path: str, root: str, inner: str) -> bool:
        """Whether the skills folder has the same file already, as it may in an sdist."""
        for folder in self._roots[root]:
            copy = os.path.join(folder, *inner.split("/"))
            if copy in self._own_files and filecmp.cmp(path, copy, shallow=False):
                return True
        return False

    def _read_root(self, root: str, forced: Files) -> None:
        contents = self._contents
        own_skills = {skill.folder: skill for skill in contents.skills if skill.kind == "packaged"}
        for folder, files in self._by_skill(root, forced, own_skills).items():
            if folder in own_skills:
                reader, top = self._reader_of(files, folder)
                reader.add_resources(own_skills[folder], top)
            elif contents.keep_layout:
                # Read the folder again: a forced `SKILL.md` may make it a single skill's folder.
                contents.roots = [each for each in contents.roots if each != root]
                reader, top = self._reader_of(self._take_extras(root, files) | files, root)
                reader.read(top, root, TopSkillFile.OWNS_FOLDER)
            else:
                reader, top = self._reader_of(files, root)
                reader.read(top)
            self._problems += reader.problems()

    def _by_skill(
        self, root: str, forced: Files, own_skills: dict[str, MarkdownSkill]
    ) -> dict[str, Files]:
        """Group files by the own skill that they join, or else under `root`.

        A file that would replace a part of an own skill is skipped: the hook reports the clash.
        """
        own_paths = set(map(self._contents.own_path, self._contents.skills))
        groups: dict[str, Files] = {}
        for inner, location in forced.items():
            path = join(root, inner)
            folder = _first_in(own_paths, ancestors(path))
            if folder is None:
                groups.setdefault(root, {})[inner] = location
            elif skill := own_skills.get(folder):
                inner = path.removeprefix(f"{folder}/")
                if not is_skill_file(inner) and inner not in skill.resources:
                    groups.setdefault(folder, {})[inner] = location
        return groups

    def _reader_of(self, files: Files, folder: str) -> tuple[FolderReader, Directory]:
        project, in_wheel = self._project, self._bundle.wheel_path(folder)
        walker = ForcedWalker(files, project.rules)
        top = Directory(str(project.root / in_wheel), in_wheel, in_wheel)
        return FolderReader(walker, self._contents, Mode.FORCED, project.requires_python), top

    def _take_extras(self, root: str, forced: Files) -> Files:
        """Take from the contents the plain files of each folder that gets a forced `SKILL.md`."""
        folders = {parent(join(root, path)) for path in forced if is_skill_file(basename(path))}
        taken, kept = {}, []
        for path, file in self._contents.extras:
            if folders.isdisjoint(ancestors(path)):
                kept.append((path, file))
            else:
                location = Location(file.path, file.display_path, file.manifest_source)
                taken[path.removeprefix(f"{root}/")] = location
        self._contents.extras = kept
        return taken


def _first_in(known: Container[str], paths: Iterable[str]) -> str | None:
    return next((path for path in paths if path in known), None)


def _has_junk(path: str) -> bool:
    """Whether a part of a path is junk. Generated code is none, because an author may force it."""
    return any(is_junk(name) and not is_generated_code(name) for name in path.split("/"))


def _locate(project: Project, path: str, destination: str) -> Location:
    if inside := project.relative_path(path):
        return Location(path, inside, inside)
    return Location(path, path.replace(os.sep, "/"), destination)


def _expand(project: Project, source: str, target: str) -> Iterator[tuple[str, str]]:
    """Yield (source, wheel path) for each file and unfetched submodule of a forced entry.

    Like Hatch, this follows links. Unlike Hatch, it follows two links to one folder.
    """
    if os.path.isfile(source):
        yield source, target
    above: dict[str, set[Path]] = {}
    for folder, below, names in os.walk(source, followlinks=True):
        visited = above.get(os.path.dirname(folder), set())
        if project.real_path(folder) in visited:
            below.clear()  # The links form a loop.
            continue
        above[folder] = visited | {project.real_path(folder)}
        below.sort()
        in_wheel = join(target, folder[len(source) + 1 :].replace(os.sep, "/"))
        if not (below or names) and is_unfetched(folder) and not project.is_sdist:
            yield folder, in_wheel
        for name in sorted(names):
            if os.path.isfile(path := os.path.join(folder, name)):
                yield path, join(in_wheel, name)
