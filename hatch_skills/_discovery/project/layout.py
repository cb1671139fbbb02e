"""Decides which folders hold skills, which package owns each, and their paths in the wheel."""

import os
import posixpath
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.project.options import Options
from hatch_skills._discovery.project.outside import (
    OUTSIDE,
    is_outside,
    outside_base,
    path_in_repository,
)
from hatch_skills._discovery.project.packages import (
    LIBRARY_SKILLS,
    SKILLS,
    Package,
    default_folder,
    has_python_files,
)
from hatch_skills._discovery.results import Directory
from hatch_skills._discovery.scan.junk import is_environment, is_junk
from hatch_skills._discovery.scan.submodules import FETCH_SUBMODULES, is_unfetched
from hatch_skills._model.names import ancestors, basename
from hatch_skills._model.problems import Code, FatalProblemError, Problem
from hatch_skills._model.text import did_you_mean

_WILDCARD = re.compile(r"[*?\[]")


class Placement(NamedTuple):
    package: Package
    folders: list[Directory]
    target: str

    def keep_layout_paths(self, folder: Directory) -> tuple[str, str]:
        """Return a folder's `keep-layout` bundle path: as a skills folder, and as one skill."""
        is_outside_project = folder.manifest_source.startswith(f"{OUTSIDE}/")
        if not is_outside_project and (inner := self.package.inner(folder.display_path)):
            return inner, inner
        return self.target, f"{self.target}/{basename(folder.manifest_source)}"


class _Folder(NamedTuple):
    path: str
    """The path relative to the project, with links unresolved."""
    globbed: bool
    directory: Directory
    boundary: Path
    """The folder that no link may lead out of."""


def assign_folders(project: Project, options: Options) -> tuple[list[Placement], list[Problem]]:
    folders, problems = _configured_folders(project, options)
    owned: dict[Package, list[Directory]] = {}
    taken = _TakenFolders(project)
    for folder in folders:
        try:
            if taken.add(folder):
                owner = _parent_package(project, folder) or _default_owner(project, options, folder)
                owned.setdefault(owner, []).append(folder.directory)
        except FatalProblemError as fatal:
            problems.append(fatal.problem)
    if options.package and not project.package_named(options.package):
        problems.append(_unknown_package(project, options.package))
    placements = [
        Placement(package, paths, options.target or _default_target(package, paths))
        for package, paths in sorted(owned.items())
    ]
    return placements, problems


def _configured_folders(project: Project, options: Options) -> tuple[list[_Folder], list[Problem]]:
    folders: list[_Folder] = []
    problems: list[Problem] = []
    for pattern in options.paths or _default_paths(project):
        try:
            folders += _matches(project, pattern, options.keep_layout)
        except FatalProblemError as fatal:
            problems.append(fatal.problem)
    return folders, problems


def unfetched_submodules(project: Project, options: Options) -> list[str]:
    """Return the unfetched submodules in which a glob of `paths` might have matched a folder."""
    found: list[str] = []
    for pattern in options.paths or ():
        if has_wildcard(pattern) and not project.is_sdist:
            found += _unfetched_along(project, pattern)
    return found


def searched_paths(project: Project, options: Options) -> list[str]:
    """Return the paths in which `assign_folders` looks for skills."""
    return list(options.paths or _default_paths(project) or default_folders(project))


def default_folders(project: Project) -> list[str]:
    inside = [each.join(name) for each in project.packages for name in (SKILLS, LIBRARY_SKILLS)]
    return [*inside, SKILLS]


def has_wildcard(pattern: str) -> bool:
    return _WILDCARD.search(pattern) is not None


def _default_paths(project: Project) -> list[str]:
    paths = [
        package.join(folder)
        for package in project.packages
        if (folder := default_folder(project.root / package.path))
    ]
    return paths or ([SKILLS] if (project.root / SKILLS).is_dir() else [])


def _default_target(package: Package, folders: list[Directory]) -> str:
    is_library = any(each.display_path == package.join(LIBRARY_SKILLS) for each in folders)
    return LIBRARY_SKILLS if is_library else SKILLS


def _bad_path(project: Project, cause: str, fix: str) -> FatalProblemError:
    return FatalProblemError(project.report(Code.BAD_PATH, "paths", cause, fix))


def _matches(project: Project, pattern: str, keep_layout: bool) -> list[_Folder]:
    if pattern.startswith("/") or pattern[1:2] == ":":
        cause = f"the path {pattern!r} is absolute, and so may lie outside the project"
        raise _bad_path(project, cause, "give a folder relative to pyproject.toml")
    find = _outside if is_outside(pattern) else _inside
    if folders := list(find(project, pattern)):
        return folders
    if keep_layout and (path := _filled_by_force_include(project, pattern)):
        return [_project_folder(project, path, globbed=False)]
    if project.is_sdist:
        return []  # All of its files were excluded, and an archive keeps no empty folder.
    if any(_unfetched_along(project, pattern)):
        cause = f"the path {pattern!r} leads into a git submodule that was never fetched"
        raise _bad_path(project, cause, FETCH_SUBMODULES)
    hint = did_you_mean(pattern, _default_paths(project))
    cause = f"the path {pattern!r} matches no folder, so no skill is found there"
    raise _bad_path(project, cause, f"give a skills folder, relative to pyproject.toml.{hint}")


def _unfetched_along(project: Project, pattern: str) -> Iterator[str]:
    """Yield the unfetched submodules in which a pattern could have matched a folder."""
    for above in ancestors(pattern):
        folders = _glob(project.root, above) if has_wildcard(above) else [above]
        for folder in folders:
            if is_unfetched(project.root / folder):
                yield folder


def _filled_by_force_include(project: Project, pattern: str) -> str | None:
    """Return the project path of a skills folder that only `force-include` creates, or None.

    `pattern` may be the folder's path in the project or in the wheel.
    """
    for package in project.packages:
        in_wheel = Package(package.name, package.name.replace(".", "/"))
        if inner := package.inner(pattern) or in_wheel.inner(pattern):
            folder = f"{in_wheel.join(inner)}/"
            forced = (f"{each}/" for each in project.force_include.values())
            if any(each.startswith(folder) or folder.startswith(each) for each in forced):
                return package.join(inner)
    return None


def _inside(project: Project, pattern: str) -> Iterator[_Folder]:
    return (_project_folder(project, *match) for match in _expand(project.root, pattern))


def _project_folder(project: Project, path: str, globbed: bool) -> _Folder:
    directory = Directory(str(project.root / path), path, path)
    return _Folder(path, globbed, directory, project.real_path())


def _outside(project: Project, pattern: str) -> Iterator[_Folder]:
    project_path = path_in_repository(project)
    in_repository = posixpath.normpath(f"{project_path}/{pattern}")
    if project_path is None or is_outside(in_repository):
        cause = f"the path {pattern!r} lies outside the project, and outside its repository"
        fix = "keep the skills under a parent folder that has .git, .hg or [tool.uv.workspace]"
        raise _bad_path(project, cause, fix)
    base = outside_base(project, project_path)
    for inner, globbed in _expand(base, in_repository):
        source = posixpath.normpath(f"{OUTSIDE}/{inner}")
        path = source if project.is_sdist else posixpath.relpath(f"/{inner}", f"/{project_path}")
        directory = Directory(str(base / inner), path, source)
        yield _Folder(path, globbed, directory, project.real_path(base))


def _expand(root: Path, pattern: str) -> list[tuple[str, bool]]:
    """Return the matching folders, each with whether a wildcard matched one of its parents."""
    if os.path.isdir(root / pattern):
        return [(pattern, False)]
    globbed = has_wildcard(posixpath.dirname(pattern))
    return [(path, globbed) for path in sorted(_glob(root, pattern))]


def _glob(root: Path, pattern: str) -> Iterator[str]:
    try:
        matches = [match.relative_to(root) for match in root.glob(pattern) if match.is_dir()]
    except (OSError, ValueError):
        return
    for match in matches:
        ancestors = (match, *match.parents[:-1])
        if not any(is_junk(each.name) or is_environment(str(root / each)) for each in ancestors):
            yield match.as_posix()


class _TakenFolders:
    """The skills folders chosen so far. Finds overlaps without comparing every pair."""

    def __init__(self, project: Project) -> None:
        self._project = project
        packages = [project.real_path(each.path) for each in project.packages]
        self._around_packages = {above for each in packages for above in (each, *each.parents)}
        self._taken: dict[Path, str] = {}
        self._around_taken: dict[Path, str] = {}

    def add(self, candidate: _Folder) -> bool:
        """Add a folder, or raise if it overlaps. Return False if it was added by another path."""
        folder, real = candidate.path, self._project.real_path(candidate.directory.path)
        parents = list(real.parents)
        if candidate.boundary not in (real, *parents):
            cause = f"the skills folder {folder} is a link that leads outside the project"
            raise _bad_path(
                self._project, cause, "give its real path, if that is in the same repository"
            )
        if real in self._around_packages:
            cause = f"the skills folder {folder} holds a whole package"
            raise _bad_path(self._project, cause, "give the folder that holds only the skills")
        if real in self._taken:
            return False
        above = (self._taken[each] for each in parents if each in self._taken)
        if other := self._around_taken.get(real) or next(above, None):
            cause = f"of the skills folders {other} and {folder}, one lies inside the other"
            raise _bad_path(self._project, cause, "list only one of them")
        self._taken[real] = folder
        self._around_taken |= dict.fromkeys(parents, folder)
        return True


def _parent_package(project: Project, folder: _Folder) -> Package | None:
    if folder.directory.manifest_source.startswith(f"{OUTSIDE}/"):
        return None
    holders = [each for each in project.packages if each.inner(folder.path) is not None]
    if not holders:
        return None
    top = max(holders, key=lambda each: len(each.path))
    parts = list(takewhile(str.isidentifier, (top.inner(folder.path) or "").split("/")[:-1]))
    # `data/skills` belongs to the package around `data`, but each match of `agents/*/skills` is
    # an agent of its own, even if it has no code.
    while parts and not folder.globbed:
        if has_python_files(project.root / top.join("/".join(parts))):
            break
        parts.pop()
    return top.subpackage("/".join(parts))


def _default_owner(project: Project, options: Options, folder: _Folder) -> Package:
    if options.package:
        if package := project.package_named(options.package):
            return package
        raise FatalProblemError(_unknown_package(project, options.package))
    if len(project.packages) == 1:
        return project.packages[0]
    if names := [package.name for package in project.packages]:
        cause = f"{folder.path} lies outside every package, and the wheel has {', '.join(names)}"
        fix = f'name its owner: `package = "{names[0]}"`'
    else:
        cause = f"the wheel has no package to hold the skills of {folder.path}"
        fix = "make a package folder, and list it in `packages` of [tool.hatch.build.targets.wheel]"
    raise FatalProblemError(project.report(Code.NO_PACKAGE, "package", cause, fix))


def _unknown_package(project: Project, name: str) -> Problem:
    names = [package.name for package in project.packages]
    fix = f"name one of its packages ({', '.join(names) or 'it has none'}) or a subpackage"
    return project.report(Code.BAD_OPTION, "package", f"the wheel has no package {name!r}", fix)
