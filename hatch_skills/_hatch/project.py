"""Asks hatchling what a project ships."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from hatchling.metadata.core import HatchMetadata, ProjectMetadata
from hatchling.plugin.manager import PluginManager

from hatch_skills._discovery.project.config import (
    HOOK,
    WRONG_SHAPE,
    Dependencies,
    Project,
    dependencies_of,
    hook_table,
    read_tables,
)
from hatch_skills._discovery.project.packages import Selection, top_level_packages
from hatch_skills._model.problems import Code, FatalProblemError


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
        metadata, build = read_tables(root)
        name = metadata.get("name", "")
        wheel: Any = WheelBuilder(str(root), metadata=_InertMetadata(str(root), name, build))
        declared = map(wheel.metadata.context.format, metadata.get("dependencies", []))
        is_dynamic = "dependencies" in metadata.get("dynamic", [])
        return _project(
            wheel,
            options=hook_table(build, "wheel"),
            guards_sdist=hook_table(build, "sdist") is not None,
            dependencies=None if is_dynamic else dependencies_of(name, declared),
        )
    except WRONG_SHAPE as error:
        raise _bad_project(error) from None


def _bad_project(error: Exception) -> FatalProblemError:
    if str(error).startswith("Unable to determine which files"):
        cause = "Hatch cannot tell what goes into the wheel: no package has the project's name"
        fix = 'set `packages = ["src/my_agent"]` in [tool.hatch.build.targets.wheel]'
    else:
        cause, fix = f"Hatch cannot use this configuration: {error}", "correct that field"
    return FatalProblemError(Code.BAD_PROJECT("pyproject.toml", cause, fix))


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
        raise _bad_project(error) from None

    def selects(absolute: str) -> bool:
        path = absolute[len(os.path.join(root, "")) :]
        # The second test alone would do, but it compiles `artifacts` anew on each call.
        return not config.path_is_excluded(path) or bool(config.include_path(path, explicit=True))

    selection = Selection(
        starts=[Path(start).as_posix() for start in starts or [".", *filter(None, config.sources)]],
        includes=lambda path: bool(config.include_path(path, explicit=bool(starts))),
        distribution_path=lambda path: config.get_distribution_path(path.replace("/", os.sep)),
    )
    packages = top_level_packages(root, selection)
    return Project(root, options, guards_sdist, packages, selects, dependencies)
