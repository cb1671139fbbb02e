"""Asks hatchling what a project ships."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hatchling.builders.plugin.interface import IncludedFile
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from hatchling.metadata.core import HatchMetadata, ProjectMetadata
from hatchling.metadata.spec import DEFAULT_METADATA_VERSION, get_core_metadata_constructors
from hatchling.plugin.manager import PluginManager

from hatch_skills._discovery.discover import discover_project
from hatch_skills._discovery.plan import outline_wheel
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
from hatch_skills._discovery.results import Report
from hatch_skills._hatch.exclusion import SkillFileFilter, other_files
from hatch_skills._hatch.selection import file_rules, sdist_excludes
from hatch_skills._model.names import from_os
from hatch_skills._model.problems import Code, FatalProblemError, sorted_problems

_UNKNOWN_VERSION = "0+unknown"


def project_of_build(builder: Any, own_options: Mapping[str, Any]) -> Project:
    """Return the project of a running build. Whatever the target, the wheel's view counts."""
    shared = {"plugin_manager": builder.plugin_manager, "metadata": builder.metadata}
    is_wheel = isinstance(builder, WheelBuilder)
    wheel = builder if is_wheel else WheelBuilder(builder.root, **shared)
    sdist = SdistBuilder(builder.root, **shared) if is_wheel else builder
    forced = wheel.config.force_include | builder.config.build_force_include
    core, guards_sdist = builder.metadata.core, HOOK in sdist.config.hook_config
    return Project(
        root=Path(builder.root),
        options=wheel.config.hook_config.get(HOOK, own_options),
        guards_sdist=guards_sdist,
        packages=_packages(wheel),
        dependencies=dependencies_of(core.name, core.dependencies),
        rules=file_rules(wheel, forced, builder.config.build_artifact_spec, guards_sdist),
        force_include=_destinations(wheel, forced),
        sdist_excludes=None if is_wheel else sdist_excludes(sdist, wheel),
        requires_python=core.requires_python,
    )


def read_project(root: Path, read: TomlReader = read_toml) -> Project:
    """Return the project in a folder, read without running any of its hooks."""
    try:
        metadata, build = read_tables(root, read)
        name = metadata.get("name", "")
        wheel, sdist = (_inert_builder(kind, root, read) for kind in (WheelBuilder, SdistBuilder))
        declared = map(wheel.metadata.context.format, metadata.get("dependencies", []))
        is_dynamic = "dependencies" in metadata.get("dynamic", [])
        forced, guards_sdist = wheel.config.force_include, hook_table(build, "sdist") is not None
        system = read(root / "pyproject.toml").get("build-system", {})
        return Project(
            root=root,
            options=hook_table(build, "wheel"),
            guards_sdist=guards_sdist,
            packages=_packages(wheel),
            dependencies=None if is_dynamic else dependencies_of(name, declared),
            rules=file_rules(wheel, forced, None, guards_sdist),
            force_include=_destinations(wheel, forced),
            sdist_excludes=sdist_excludes(sdist, wheel),
            backend=str(system.get("build-backend", "setuptools")),
            requires_python=str(metadata.get("requires-python", "")),
        )
    except WRONG_SHAPE as error:
        raise _bad_project(root, error) from None


def predict_wheel(project: Project, read: TomlReader = read_toml) -> tuple[Report, dict[str, str]]:
    """Return what a build would report, and the source of each file that it would not change."""
    report = discover_project(project)
    plan = outline_wheel(report.bundles)
    with _selecting(project.root, read) as wheel:
        others, clashes = other_files(wheel, plan, SkillFileFilter(wheel.root, plan))
    unchanged = _by_destination(others)
    for bundle in report.bundles:
        rewritten = bundle.contents.rewritten()
        files = bundle.contents.landings().items()
        unchanged |= {bundle.in_wheel(at): file.path for at, file in files if at not in rewritten}
    # A build that has other errors stops before it looks for clashes.
    problems = report.problems if report.errors else sorted_problems([*report.problems, *clashes])
    return report._replace(problems=problems), unchanged


def core_metadata(root: Path) -> str:
    """Return what a wheel's `METADATA` would say of a project, but for its dynamic fields."""
    table = read_toml(root / "pyproject.toml").get("project", {})
    keys = ("name", "version", "description", "authors", "urls", "license", "keywords")
    static = {"version": _UNKNOWN_VERSION} | {key: table[key] for key in keys if key in table}
    try:
        metadata: Any = ProjectMetadata(str(root), PluginManager(), {"project": static})
        text: str = get_core_metadata_constructors()[DEFAULT_METADATA_VERSION](metadata)
    except (*WRONG_SHAPE, OSError) as error:
        raise _bad_project(root, error) from None
    return text.replace(f"\nVersion: {_UNKNOWN_VERSION}\n", "\n")


def shipped_files(root: Path, read: TomlReader = read_toml) -> dict[str, str]:
    """Return the source of each file that the wheel has without any hook, by its path there."""
    with _selecting(root, read) as wheel:
        return _by_destination(wheel.recurse_included_files())


def _by_destination(files: Iterable[IncludedFile]) -> dict[str, str]:
    return {from_os(file.distribution_path).replace(os.sep, "/"): file.path for file in files}


@contextmanager
def _selecting(root: Path, read: TomlReader) -> Iterator[Any]:
    wheel = _inert_builder(WheelBuilder, root, read)
    forced = wheel.config.force_include
    # A hook may be about to make what is missing.
    for source in [each for each in forced if not os.path.exists(each)]:
        del forced[source]
    with wheel.config.set_build_data({"artifacts": [], "force_include": {}}):
        yield wheel


def _inert_builder(kind: Any, root: Path, read: TomlReader) -> Any:
    metadata, build = read_tables(root, read)
    return kind(str(root), metadata=_InertMetadata(str(root), metadata.get("name", ""), build))


def _destinations(wheel: Any, forced: Mapping[str, str]) -> dict[str, str]:
    destination = wheel.config.get_distribution_path
    return {source: destination(path).replace(os.sep, "/") for source, path in forced.items()}


def _bad_project(root: Path, error: Exception) -> FatalProblemError:
    if str(error).startswith("Unable to determine which files"):
        cause = "Hatch cannot tell what goes into the wheel: no package has the project's name"
        fix = f'set `packages = ["src/my_agent"]` in {table_name(root, "targets.wheel")}'
    else:
        cause, fix = f"Hatch cannot use this configuration: {error}", "correct that field"
    return FatalProblemError(Code.BAD_PROJECT("pyproject.toml", cause, fix))


class _InertMetadata(ProjectMetadata):  # type: ignore[type-arg]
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
        raise _bad_project(root, error) from None
    selection = Selection(
        starts=[Path(start).as_posix() for start in starts or [".", *filter(None, config.sources)]],
        includes=lambda path: bool(config.include_path(path, explicit=bool(starts))),
        distribution_path=lambda path: config.get_distribution_path(path.replace("/", os.sep)),
    )
    return top_level_packages(root, selection)
