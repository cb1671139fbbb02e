"""Finds the packages of a wheel in the project's tree."""

import os
import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from hatch_skills._discovery.scan.junk import is_environment, is_junk

SKILLS = "skills"
LIBRARY_SKILLS = ".agents/skills"

_DEEPEST_NAMESPACE = 6


class Package(NamedTuple):
    name: str
    path: str
    """The path relative to the project, with slashes; "." for the project's own folder."""

    def join(self, inner: str) -> str:
        return posixpath.normpath(f"{self.path}/{inner}")

    def subpackage(self, inner: str) -> "Package":
        return Package(".".join([self.name, *filter(None, inner.split("/"))]), self.join(inner))

    def inner(self, path: str) -> str | None:
        """Return a project path relative to this package, or None if it lies outside."""
        if self.path == ".":
            return "" if path == "." else path
        return path[len(self.path) + 1 :] if f"{path}/".startswith(f"{self.path}/") else None


class Selection(NamedTuple):
    """How Hatch chooses a wheel's files. All paths are relative to the project."""

    starts: list[str]
    includes: Callable[[str], bool]
    distribution_path: Callable[[str], str]


def top_level_packages(root: Path, selection: Selection) -> list[Package]:
    """Return the outermost packages of the wheel, looking inside namespace folders."""
    packages: set[Package] = set()
    for start in selection.starts:
        packages.update(_packages_at(root, _outermost(root, start, selection), selection, depth=0))
    return sorted(packages)


def default_folder(directory: Path) -> str | None:
    return next((name for name in (SKILLS, LIBRARY_SKILLS) if (directory / name).is_dir()), None)


def has_python_files(directory: Path) -> bool:
    return any(directory.glob("*.py"))


def _import_name(path: str, selection: Selection) -> str:
    destination = selection.distribution_path("" if path == "." else f"{path}/")
    return destination.replace(os.sep, "/").strip("/").replace("/", ".")


def _outermost(root: Path, path: str, selection: Selection) -> str:
    """Return the top of the package around a path, as `only-include` may point deep inside."""
    while path != ".":
        parent = posixpath.dirname(path) or "."
        if not (root / parent / "__init__.py").is_file() or not _import_name(parent, selection):
            break
        path = parent
    return path


def _packages_at(root: Path, path: str, selection: Selection, depth: int) -> Iterator[Package]:
    directory = root / path
    if not _may_hold_packages(directory, depth):
        return
    here = Package(_import_name(path, selection), path)
    has_code = _ships_a_module(directory, here, selection)
    if has_code and (directory / "__init__.py").is_file():
        yield here
        return
    below: list[Package] = []
    for child in sorted(os.listdir(directory)):
        if child.isidentifier() and not is_junk(child) and child != SKILLS:
            below += _packages_at(root, here.join(child), selection, depth + 1)
    if (has_code and not below) or _ships_skills(directory, here, selection, has_code):
        yield here
    yield from below


def _may_hold_packages(directory: Path, depth: int) -> bool:
    if depth > _DEEPEST_NAMESPACE or not os.access(directory, os.R_OK | os.X_OK):
        return False
    return directory.is_dir() and not (depth and is_environment(str(directory)))


def _ships_a_module(directory: Path, package: Package, selection: Selection) -> bool:
    modules = directory.glob("*.py") if package.name else ()
    return any(selection.includes(package.join(module.name)) for module in modules)


def _ships_skills(directory: Path, package: Package, selection: Selection, has_code: bool) -> bool:
    folder = default_folder(directory)
    if not package.name or folder is None:
        return False
    return has_code or selection.includes(package.join(f"{folder}/SKILL.md"))
