"""Reads a project through hatchling: in a running build, or without running any hook."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from hatchling.metadata.core import HatchMetadata, ProjectMetadata
from hatchling.metadata.spec import DEFAULT_METADATA_VERSION, get_core_metadata_constructors
from hatchling.plugin.manager import PluginManager

from hatch_skills._discovery.project.config import (
    HOOK,
    WRONG_SHAPE,
    Project,
    TomlReader,
    dependencies_of,
    hook_table,
    read_tables,
    read_toml,
    table_name,
)
from hatch_skills._discovery.project.packages import Package, Selection, top_level_packages
from hatch_skills._hatch.selection import FileSelection
from hatch_skills._model.problems import Code, FatalProblemError

_UNKNOWN_VERSION = "0+unknown"


def project_of_build(builder: Any, own_options: Mapping[str, Any]) -> Project:
    """Return the project of a running build. The wheel's options apply, even for an sdist."""
    shared = {"plugin_manager": builder.plugin_manager, "metadata": builder.metadata}
    is_wheel = isinstance(builder, WheelBuilder)
    wheel = builder if is_wheel else WheelBuilder(builder.root, **shared)
    sdist = SdistBuilder(builder.root, **shared) if is_wheel else builder
    forced = wheel.config.force_include | builder.config.build_force_include
    core, guards_sdist = builder.metadata.core, HOOK in sdist.config.hook_config
    selection = FileSelection(wheel, forced, builder.config.build_artifact_spec, guards_sdist)
    return Project(
        root=Path(builder.root),
        options=wheel.config.hook_config.get(HOOK, own_options),
        guards_sdist=guards_sdist,
        packages=_packages(wheel),
        dependencies=dependencies_of(core.name, core.dependencies),
        rules=selection.rules(),
        force_include=_destinations(wheel, forced),
        sdist_excludes=None if is_wheel else selection.sdist_excludes(sdist),
        sdist_ignores=selection.sdist_ignores(sdist),
        requires_python=core.requires_python,
    )


def read_project(root: Path, read: TomlReader = read_toml) -> Project:
    """Return the project in a folder, read without running any of its hooks."""
    try:
        metadata, build = read_tables(root, read)
        name = metadata.get("name", "")
        wheel, sdist = (
            builder_without_hooks(kind, root, read) for kind in (WheelBuilder, SdistBuilder)
        )
        declared = map(wheel.metadata.context.format, metadata.get("dependencies", []))
        is_dynamic = "dependencies" in metadata.get("dynamic", [])
        forced, guards_sdist = wheel.config.force_include, hook_table(build, "sdist") is not None
        system = read(root / "pyproject.toml").get("build-system", {})
        selection = FileSelection(wheel, forced, None, guards_sdist)
        return Project(
            root=root,
            options=hook_table(build, "wheel"),
            guards_sdist=guards_sdist,
            packages=_packages(wheel),
            dependencies=None if is_dynamic else dependencies_of(name, declared),
            rules=selection.rules(),
            force_include=_destinations(wheel, forced),
            sdist_excludes=selection.sdist_excludes(sdist),
            sdist_ignores=selection.sdist_ignores(sdist),
            backend=str(system.get("build-backend", "setuptools")),
            requires_python=str(metadata.get("requires-python", "")),
        )
    except WRONG_SHAPE as error:
        raise bad_project(root, error) from None


def core_metadata(root: Path) -> str:
    """Return the `METADATA` that a project's wheel would have, without the dynamic fields."""
    table = read_toml(root / "pyproject.toml").get("project", {})
    keys = ("name", "version", "description", "authors", "urls", "license", "keywords")
    static = {"version": _UNKNOWN_VERSION} | {key: table[key] for key in keys if key in table}
    try:
        metadata: Any = ProjectMetadata(str(root), PluginManager(), {"project": static})
        text: str = get_core_metadata_constructors()[DEFAULT_METADATA_VERSION](metadata)
    except (*WRONG_SHAPE, OSError) as error:
        raise bad_project(root, error) from None
    return text.replace(f"\nVersion: {_UNKNOWN_VERSION}\n", "\n")


def builder_without_hooks(kind: Any, root: Path, read: TomlReader) -> Any:
    """Return a builder that can select files, and runs no hook."""
    metadata, build = read_tables(root, read)
    return kind(
        str(root), metadata=_MetadataWithoutHooks(str(root), metadata.get("name", ""), build)
    )


@contextmanager
def selecting(kind: Any, root: Path, read: TomlReader = read_toml) -> Iterator[Any]:
    """Give a builder that lists the files of its archive, as if no hook ran."""
    builder = builder_without_hooks(kind, root, read)
    forced = builder.config.force_include
    # A hook may generate the missing sources later.
    for source in [each for each in forced if not os.path.exists(each)]:
        del forced[source]
    with builder.config.set_build_data({"artifacts": [], "force_include": {}}):
        yield builder


def _destinations(wheel: Any, forced: Mapping[str, str]) -> dict[str, str]:
    destination = wheel.config.get_distribution_path
    paths = {source: destination(path).replace(os.sep, "/") for source, path in forced.items()}
    return {source: "" if path == "." else path for source, path in paths.items()}


def bad_project(root: Path, error: Exception) -> FatalProblemError:
    if str(error).startswith("Unable to determine which files"):
        cause = "Hatch cannot tell what goes into the wheel: no package has the project's name"
        fix = f'set `packages = ["src/my_agent"]` in {table_name(root, "targets.wheel")}'
    else:
        cause, fix = f"Hatch cannot use this configuration: {error}", "correct that field"
    return FatalProblemError(Code.BAD_PROJECT("pyproject.toml", cause, fix))


class _MetadataWithoutHooks(ProjectMetadata):  # type: ignore[type-arg]
    """Metadata with a name and a build table only, so that no metadata hook can run."""

    def __init__(self, root: str, name: str, build: dict[str, Any]) -> None:
        plugins = PluginManager()
        super().__init__(root, plugins, {"project": {"name": name, "version": "0"}})
        self._build_only = HatchMetadata(root, {"build": build}, plugins)

    @property
    def hatch(self) -> Any:
        return self._build_only


def _packages(wheel: Any) -> list[Package]:
    config, root = wheel.config, Path(wheel.root)
    try:
        starts = [os.path.relpath(path, root) for path in config.only_include]
    except ValueError as error:
        raise bad_project(root, error) from None
    selection = Selection(
        starts=[Path(start).as_posix() for start in starts or [".", *filter(None, config.sources)]],
        includes=lambda path: bool(config.include_path(path, explicit=bool(starts))),
        distribution_path=lambda path: config.get_distribution_path(path.replace("/", os.sep)),
    )
    return top_level_packages(root, selection)
