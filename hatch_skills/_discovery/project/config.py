"""A project's configuration, as far as it can be read without hatchling."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from hatch_skills._discovery.compat import tomllib
from hatch_skills._discovery.project.packages import Package
from hatch_skills._discovery.results import DiscoveredBundle, FileRules, Folders, SourceFile
from hatch_skills._discovery.scan.git import is_sdist
from hatch_skills._discovery.scan.links import LinkResolver
from hatch_skills._model.names import ancestors, with_ancestors
from hatch_skills._model.problems import Code, FatalProblemError, Problem

Dependencies = dict[str, list[Requirement]]
TomlReader = Callable[[Path], dict[str, Any]]

HOOK = "skills"
HATCHLING = "hatchling.build"
_HOOK_TABLE = re.compile(rf"hooks\W+{HOOK}\b|^\s*{HOOK}\s*[=.]")
# The exceptions that a table of the wrong shape causes, in hatchling or in our own code.
WRONG_SHAPE = (AttributeError, TypeError, ValueError)
# Cached, because every package in a checkout reads the same file, which may be long.
_parse_toml = lru_cache(maxsize=8)(tomllib.loads)


@dataclass(frozen=True)
class Project:
    root: Path
    options: Mapping[str, Any] | None
    """The hook's table for the wheel, or None if the hook is not set."""
    guards_sdist: bool
    packages: list[Package]
    dependencies: Dependencies | None
    """None if they are dynamic, so that only the project's own code can tell."""
    rules: FileRules
    force_include: Mapping[str, str]
    """The wheel path of each `force-include` entry, by its absolute source path."""
    sdist_excludes: Callable[[SourceFile], bool] | None = None
    """Whether the sdist's `exclude` drops a file of the wheel. None while a wheel is built."""
    sdist_ignores: Callable[[SourceFile], bool] = lambda file: False
    """Whether git's rules keep a forced file of the wheel out of the sdist."""
    backend: str = HATCHLING
    requires_python: str = ""
    links: LinkResolver = field(default_factory=LinkResolver)

    @property
    def is_sdist(self) -> bool:
        return is_sdist(self.root)

    def real_path(self, path: str | Path = "") -> Path:
        """Resolve the links in a path, which is absolute or relative to the project."""
        return Path(self.links.real_path(str(self.root / path)))

    def package_folders(self) -> list[str]:
        return [str(self.root / package.path) for package in self.packages]

    def is_in_package(self, path: str) -> bool:
        """Whether an absolute path leads into a package's folder."""
        return self._real_packages.hold(self.links.real_path(path))

    @cached_property
    def _real_packages(self) -> Folders:
        return Folders(map(self.links.real_path, self.package_folders()))

    def relative_path(self, path: str) -> str | None:
        """Return an absolute path as a path of the project, or None if it lies outside."""
        start = os.path.join(self.root, "")
        return path[len(start) :].replace(os.sep, "/") if path.startswith(start) else None

    def forced_into(self, roots: Iterable[str]) -> dict[str, str]:
        """Return the entries of `force_include` whose target is above, at or below a wheel path."""
        tops = set(roots)
        above = {"", *with_ancestors(tops)}
        return {
            source: target
            for source, target in self.force_include.items()
            if target in above or not tops.isdisjoint(ancestors(target))
        }

    def forced_from_project(self, bundle: DiscoveredBundle) -> list[SourceFile]:
        """Return the forced files that the hook must bring into the sdist, or keep out of it.

        An sdist has no place for a file from outside the project, and Hatch sees to the packages.
        """
        inside = (file for file in bundle.forced_files() if self.relative_path(file.path))
        return [file for file in inside if not self.is_in_package(file.path)]

    def sdist_takes(self, file: SourceFile) -> bool:
        """Whether the sdist gets a file that an option forces into the wheel."""
        is_excluded = self.sdist_excludes and self.sdist_excludes(file)
        return not (is_excluded or self.sdist_ignores(file))

    def package_named(self, name: str) -> Package | None:
        for top in self.packages:
            if f"{name}.".startswith(f"{top.name}."):
                package = top.subpackage(name[len(top.name) :].replace(".", "/"))
                if (self.root / package.path).is_dir():
                    return package
        return None

    def report(self, code: Code, option: str, cause: str, fix: str) -> Problem:
        """Return a problem at the line that sets a hook option, or else at the hook's table."""
        for name in ("hatch.toml", "pyproject.toml"):
            if not (self.root / name).is_file():
                continue
            lines = (self.root / name).read_text("utf-8", "replace").split("\n")
            tables = [n for n, line in enumerate(lines) if _HOOK_TABLE.search(line)]
            if tables:
                sets = re.compile(rf"""(?:^|[{{,.])\s*["']?{re.escape(option)}["']?\s*[=.\]]""")
                matches = (
                    n for n in range(tables[0], len(lines)) if option and sets.search(lines[n])
                )
                return code(name, cause, fix, next(matches, tables[0]) + 1)
        return code("pyproject.toml", cause, fix)


def dependencies_of(project_name: str, declared: Iterable[str]) -> Dependencies:
    """Return the requirements by canonical name. The project itself is included."""
    dependencies: Dependencies = {canonicalize_name(project_name): []}
    for text in declared:
        # Hatch fills in fields such as {root:uri}, and reports any other fault itself.
        with suppress(InvalidRequirement):
            requirement = Requirement(text)
            dependencies.setdefault(canonicalize_name(requirement.name), []).append(requirement)
    return dependencies


def projects_with_hook(directory: Path) -> Iterator[Path]:
    """Yield the projects at or above this folder that set the hook, nearest first."""
    for root in (directory, *directory.parents):
        if root.name in ("site-packages", "dist-packages"):
            return
        if os.access(root / "pyproject.toml", os.R_OK) and _sets_hook(root):
            yield root


def _sets_hook(root: Path) -> bool:
    try:
        return hook_table(read_tables(root)[1], "wheel") is not None
    except (FatalProblemError, *WRONG_SHAPE):
        # Skip a broken file, unless it mentions the hook: then its error should be reported.
        return b"hooks.skills" in (root / "pyproject.toml").read_bytes()


def read_tables(
    root: Path, read: TomlReader | None = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return `[project]`, and Hatch's build table from pyproject.toml or hatch.toml."""
    read = read or read_toml
    document = read(root / "pyproject.toml")
    hatch = document.get("tool", {}).get("hatch", {}) | read(root / "hatch.toml")
    return document.get("project", {}), hatch.get("build", {})


def table_name(root: Path, path: str = "") -> str:
    """Return a Hatch build table's name for messages: in hatch.toml if that has `[build]`."""
    name = f"build.{path}".rstrip(".")
    is_moved = "build" in read_toml(root / "hatch.toml")
    return f"[{name}] of hatch.toml" if is_moved else f"[tool.hatch.{name}]"


def is_our_name(name: str) -> bool:
    return canonicalize_name(name) == "hatch-skills"


def has_uv_source(root: Path) -> bool:
    """Whether uv knows where hatch-skills is, from the project or from the workspace around it."""
    for folder in (root, *root.parents):
        with suppress(FatalProblemError, *WRONG_SHAPE):
            uv = read_toml(folder / "pyproject.toml").get("tool", {}).get("uv", {})
            names = uv.get("sources", {}) if folder == root or "workspace" in uv else {}
            if any(map(is_our_name, names)):
                return True
            if "workspace" in uv:
                break
    return False


def uses_hatch_skills(root: Path) -> bool:
    """Whether a project has the hook's table or requires hatch-skills. True if it is unreadable."""
    try:
        metadata, build = read_tables(root)
        system = read_toml(root / "pyproject.toml").get("build-system", {})
        required = [*metadata.get("dependencies", []), *system.get("requires", [])]
        names = (re.split(r"[^\w.-]", each.strip())[0] for each in required)
        has_table = any(hook_table(build, target) is not None for target in ("wheel", "sdist"))
        return has_table or any(map(is_our_name, names))
    except (FatalProblemError, *WRONG_SHAPE):
        return True


def hook_table(build: dict[str, Any], target: str) -> Mapping[str, Any] | None:
    """Return the hook's table for a target. As in Hatch, its own table replaces the shared one."""
    own = build.get("targets", {}).get(target, {}).get("hooks", {})
    table = own.get(HOOK, build.get("hooks", {}).get(HOOK))
    if table is not None and not isinstance(table, dict):
        raise TypeError(f"`hooks.{HOOK}` must be a table")
    return table


def read_toml(path: Path) -> dict[str, Any]:
    try:
        # As hatchling reads it: in text mode, so any line ends will do.
        return deepcopy(_parse_toml(path.read_text("utf-8"))) if path.exists() else {}
    except (OSError, ValueError) as error:
        line = re.search(r"at line (\d+)", str(error))
        cause, fix = f"it cannot be read as TOML: {error}", "correct it, and save it as plain UTF-8"
        raise FatalProblemError(
            Code.BAD_PROJECT(path.name, cause, fix, line and int(line[1]))
        ) from None
