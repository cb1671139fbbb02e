"""Decides which folders hold skills, which package owns each, and where they land."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.project.options import Options
from hatch_skills._discovery.project.packages import (
    LIBRARY_SKILLS,
    SKILLS,
    Package,
    default_folder,
    has_python_files,
)
from hatch_skills._discovery.scan.junk import is_environment, is_junk
from hatch_skills._model.names import from_os, to_os
from hatch_skills._model.problems import Code, FatalProblemError, Problem
from hatch_skills._model.text import did_you_mean

_WILDCARD = re.compile(r"[*?\[]")


class Placement(NamedTuple):
    package: Package
    folders: list[str]
    """Relative to the project, links unresolved."""
    target: str


class _Folder(NamedTuple):
    path: str
    globbed: bool = False


def place(project: Project, options: Options) -> tuple[list[Placement], list[Problem]]:
    problems: list[Problem] = []
    folders: list[_Folder] = []
    for pattern in options.paths or _default_paths(project):
        try:
            folders += _matches(project, pattern)
        except FatalProblemError as fatal:
            problems.append(fatal.problem)

    owned: dict[Package, list[str]] = {}
    real_paths: dict[Path, str] = {}
    for folder in folders:
        try:
            if _is_new(project, folder.path, real_paths):
                owner = _parent_package(project, folder) or _fallback(project, options, folder)
                owned.setdefault(owner, []).append(folder.path)
        except FatalProblemError as fatal:
            problems.append(fatal.problem)
    if options.package and not project.package_named(options.package):
        problems.append(_unknown_package(project, options.package))
    placements = [
        Placement(package, paths, options.target or _default_target(package, paths))
        for package, paths in sorted(owned.items())
    ]
    return placements, problems


def searched(project: Project, options: Options) -> list[str]:
    """Where `place` looks."""
    defaults = [each.join(name) for each in project.packages for name in (SKILLS, LIBRARY_SKILLS)]
    return list(options.paths or _default_paths(project) or [*defaults, SKILLS])


def has_wildcard(pattern: str) -> bool:
    return _WILDCARD.search(pattern) is not None


def _default_paths(project: Project) -> list[str]:
    paths = [
        package.join(folder)
        for package in project.packages
        if (folder := default_folder(project.root / to_os(package.path)))
    ]
    return paths or ([SKILLS] if (project.root / SKILLS).is_dir() else [])


def _default_target(package: Package, folders: list[str]) -> str:
    return LIBRARY_SKILLS if package.join(LIBRARY_SKILLS) in folders else SKILLS


def _bad_path(project: Project, cause: str, fix: str) -> FatalProblemError:
    return FatalProblemError(project.report(Code.BAD_PATH, "paths", cause, fix))


def _matches(project: Project, pattern: str) -> list[_Folder]:
    if pattern.partition("/")[0] in ("", "..") or pattern[1:2] == ":":
        cause = f"the path {pattern!r} is absolute or lies outside the project"
        raise _bad_path(project, cause, "give a folder of the project, relative to pyproject.toml")
    if os.path.isdir(project.root / to_os(pattern)):
        return [_Folder(pattern)]
    globbed = has_wildcard(posixpath.dirname(pattern))
    if folders := [_Folder(path, globbed) for path in sorted(_glob(project.root, pattern))]:
        return folders
    hint = did_you_mean(pattern, _default_paths(project))
    cause = f"the path {pattern!r} matches no folder, so no skill is found there"
    raise _bad_path(project, cause, f"give a skills folder, relative to pyproject.toml.{hint}")


def _glob(root: Path, pattern: str) -> Iterator[str]:
    try:
        matches = [match.relative_to(root) for match in root.glob(to_os(pattern)) if match.is_dir()]
    except (OSError, ValueError):
        return
    for match in matches:
        ancestors = (match, *match.parents[:-1])
        if not any(is_junk(each.name) or is_environment(str(root / each)) for each in ancestors):
            yield from_os(match.as_posix())


def _is_new(project: Project, folder: str, seen: dict[Path, str]) -> bool:
    """False for a folder that is already taken under another spelling."""
    real, root = (project.root / to_os(folder)).resolve(), project.root.resolve()
    if not real.is_relative_to(root):
        cause = f"the skills folder {folder} is a link that leads outside the project"
        raise _bad_path(project, cause, "copy the skills into the project")
    if any((root / to_os(each.path)).resolve().is_relative_to(real) for each in project.packages):
        cause = f"the skills folder {folder} holds a whole package"
        raise _bad_path(project, cause, "give the folder that holds only the skills")
    if real in seen:
        return False
    for other, display_path in seen.items():
        if real.is_relative_to(other) or other.is_relative_to(real):
            cause = f"of the skills folders {display_path} and {folder}, one lies inside the other"
            raise _bad_path(project, cause, "list only one of them")
    seen[real] = folder
    return True


def _parent_package(project: Project, folder: _Folder) -> Package | None:
    holders = [each for each in project.packages if each.inner(folder.path) is not None]
    if not holders:
        return None
    top = max(holders, key=lambda each: len(each.path))
    parts = []
    for part in (top.inner(folder.path) or "").split("/")[:-1]:
        if not part.isidentifier():
            break
        parts.append(part)
    # `data/skills` belongs to the package around `data`, but each match of `agents/*/skills` is
    # an agent of its own, even if it has no code.
    while parts and not folder.globbed:
        if has_python_files(project.root / to_os(top.join("/".join(parts)))):
            break
        parts.pop()
    return top.subpackage("/".join(parts))


def _fallback(project: Project, options: Options, folder: _Folder) -> Package:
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
