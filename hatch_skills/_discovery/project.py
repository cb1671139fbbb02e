"""What Hatch knows about a project. The one module of discovery that asks hatchling."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from hatchling.metadata.core import HatchMetadata, ProjectMetadata
from hatchling.plugin.manager import PluginManager

from hatch_skills._discovery.packages import Package, Selection, top_level_packages
from hatch_skills._discovery.requirements import Dependencies, dependencies_of
from hatch_skills._model.names import to_os
from hatch_skills._model.problems import Code, FatalProblemError, Problem

BAD_PROJECT = Code("error", "bad-project")

HOOK = "skills"
_HOOK_TABLE = re.compile(rf"hooks\W+{HOOK}\b|^\s*{HOOK}\s*[=.]")
# A table of the wrong shape, as hatchling reports it or as we trip over it.
_WRONG_SHAPE = (AttributeError, TypeError, ValueError)


@dataclass(frozen=True)
class Project:
    root: Path
    options: Mapping[str, Any] | None
    """The hook's table for the wheel, or None if the hook is not set."""
    guards_sdist: bool
    packages: list[Package]
    selects: Callable[[str], bool]
    """Whether .gitignore, `exclude` and `artifacts` let a path of the project ship."""
    dependencies: Dependencies | None
    """None if only the project's own code can tell."""

    def package_named(self, name: str) -> Package | None:
        for top in self.packages:
            if f"{name}.".startswith(f"{top.name}."):
                package = top.subpackage(name[len(top.name) :].replace(".", "/"))
                if (self.root / to_os(package.path)).is_dir():
                    return package
        return None

    def report(self, code: Code, option: str, cause: str, fix: str) -> Problem:
        """A problem at the line that sets a hook option, or else at the hook's table."""
        for name in ("hatch.toml", "pyproject.toml"):
            if not (self.root / name).is_file():
                continue
            lines = (self.root / name).read_text("utf-8", "replace").split("\n")
            tables = [n for n, line in enumerate(lines) if _HOOK_TABLE.search(line)]
            if tables:
                sets = re.compile(rf"""(?:^|[{{,.])\s*["']?{re.escape(option)}["']?\s*[=.\]]""")
                found = (
                    n for n in range(tables[0], len(lines)) if option and sets.search(lines[n])
                )
                return code(name, cause, fix, next(found, tables[0]) + 1)
        return code("pyproject.toml", cause, fix)


def project_of_build(builder: Any, own_options: Mapping[str, Any]) -> Project:
    """The project that this builder is building. Whatever the target, the wheel's view counts."""
    shared = {"plugin_manager": builder.plugin_manager, "metadata": builder.metadata}
    wheel = builder if isinstance(builder, WheelBuilder) else WheelBuilder(builder.root, **shared)
    core = builder.metadata.core
    return _project(
        wheel,
        options=wheel.config.hook_config.get(HOOK, own_options),
        guards_sdist=HOOK in SdistBuilder(builder.root, **shared).config.hook_config,
        dependencies=dependencies_of(core.name, core.dependencies),
    )


def read_project(root: Path) -> Project:
    """The project in a folder, read without running any of its hooks."""
    try:
        metadata, build = _tables(root)
        name = metadata.get("name", "")
        wheel: Any = WheelBuilder(str(root), metadata=_InertMetadata(str(root), name, build))
        declared = map(wheel.metadata.context.format, metadata.get("dependencies", []))
        is_dynamic = "dependencies" in metadata.get("dynamic", [])
        return _project(
            wheel,
            options=_hook_table(build, "wheel"),
            guards_sdist=_hook_table(build, "sdist") is not None,
            dependencies=None if is_dynamic else dependencies_of(name, declared),
        )
    except _WRONG_SHAPE as error:
        raise _unusable(error) from None


def projects_with_hook(directory: Path) -> Iterator[Path]:
    """The projects at or above this folder that set the hook, nearest first."""
    for root in (directory, *directory.parents):
        if root.name in ("site-packages", "dist-packages"):
            return
        if os.access(root / "pyproject.toml", os.R_OK) and _sets_hook(root):
            yield root


def _sets_hook(root: Path) -> bool:
    try:
        return _hook_table(_tables(root)[1], "wheel") is not None
    except (FatalProblemError, *_WRONG_SHAPE):
        # Somebody else's broken file is none of our business, but one meant for us is.
        return b"hooks.skills" in (root / "pyproject.toml").read_bytes()


def _tables(root: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """`[project]`, and Hatch's build table from wherever it is set."""
    document = _read_toml(root / "pyproject.toml")
    hatch = document.get("tool", {}).get("hatch", {}) | _read_toml(root / "hatch.toml")
    return document.get("project", {}), hatch.get("build", {})


def _unusable(error: Exception) -> FatalProblemError:
    if str(error).startswith("Unable to determine which files"):
        cause = "Hatch cannot tell what goes into the wheel: no package has the project's name"
        fix = 'set `packages = ["src/my_agent"]` in [tool.hatch.build.targets.wheel]'
    else:
        cause, fix = f"Hatch cannot use this configuration: {error}", "correct that field"
    return FatalProblemError(BAD_PROJECT("pyproject.toml", cause, fix))


class _InertMetadata(ProjectMetadata[PluginManager]):
    """Metadata with a name and a build table only, so that no metadata hook can run."""

    def __init__(self, root: str, name: str, build: dict[str, Any]) -> None:
        plugins = PluginManager()
        super().__init__(root, plugins, {"project": {"name": name, "version": "0"}})
        self._build_only = HatchMetadata(root, {"build": build}, plugins)

    @property
    def hatch(self) -> Any:
        return self._build_only


def _project(
    wheel: Any,
    options: Mapping[str, Any] | None,
    guards_sdist: bool,
    dependencies: Dependencies | None,
) -> Project:
    config, root = wheel.config, Path(wheel.root)
    try:
        starts = [os.path.relpath(path, root) for path in config.only_include]
    except ValueError as error:
        raise _unusable(error) from None

    def selects(shown: str) -> bool:
        path = to_os(shown)
        # The second test alone would do, but it compiles `artifacts` anew on each call.
        return not config.path_is_excluded(path) or bool(config.include_path(path, explicit=True))

    selection = Selection(
        starts=[Path(start).as_posix() for start in starts or [".", *filter(None, config.sources)]],
        includes=lambda path: bool(config.include_path(path, explicit=bool(starts))),
        lands_at=lambda path: config.get_distribution_path(path.replace("/", os.sep)),
    )
    packages = top_level_packages(root, selection)
    return Project(root, options, guards_sdist, packages, selects, dependencies)


def _hook_table(build: dict[str, Any], target: str) -> Mapping[str, Any] | None:
    """As in Hatch, a target's own table replaces the shared one."""
    own = build.get("targets", {}).get(target, {}).get("hooks", {})
    table = own.get(HOOK, build.get("hooks", {}).get(HOOK))
    if table is not None and not isinstance(table, dict):
        raise TypeError(f"`hooks.{HOOK}` must be a table")
    return table


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        # As hatchling reads it: in text mode, so any line ends will do.
        return tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
    except (OSError, ValueError) as error:
        line = re.search(r"at line (\d+)", str(error))
        cause, fix = f"it cannot be read as TOML: {error}", "correct it, and save it as plain UTF-8"
        raise FatalProblemError(BAD_PROJECT(path.name, cause, fix, line and int(line[1]))) from None
