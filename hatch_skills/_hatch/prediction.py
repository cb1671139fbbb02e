"""Asks hatchling what a wheel would hold, without building it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hatchling.builders.plugin.interface import IncludedFile
from hatchling.builders.wheel import WheelBuilder

from hatch_skills._discovery.discover import discover_project
from hatch_skills._discovery.plan import outline_wheel
from hatch_skills._discovery.project.config import Project, TomlReader, read_toml
from hatch_skills._discovery.results import Report
from hatch_skills._hatch.exclusion import SkillFileFilter, other_files
from hatch_skills._hatch.patches import destination_of
from hatch_skills._hatch.project import builder_without_hooks
from hatch_skills._model.names import from_os
from hatch_skills._model.problems import sorted_problems


def predict_wheel(project: Project, read: TomlReader = read_toml) -> tuple[Report, dict[str, str]]:
    """Return a build's report, and the source of each file that ships unchanged, by wheel path."""
    report = discover_project(project)
    plan = outline_wheel(report.bundles)
    with _selecting(project.root, read) as wheel:
        others, clashes = other_files(wheel, plan, SkillFileFilter(wheel.root, plan))
    unchanged = _by_destination(others)
    for bundle in report.bundles:
        rewritten = bundle.contents.rewritten()
        files = bundle.contents.files_by_path().items()
        unchanged |= {bundle.wheel_path(at): file.path for at, file in files if at not in rewritten}
    # A build that has other errors stops before it looks for clashes.
    problems = report.problems if report.errors else sorted_problems([*report.problems, *clashes])
    return report._replace(problems=problems), unchanged


def shipped_files(root: Path, read: TomlReader = read_toml) -> dict[str, str]:
    """Return the source of each file of the wheel, by wheel path, as if no hook ran."""
    with _selecting(root, read) as wheel:
        return _by_destination(wheel.recurse_included_files())


def _by_destination(files: Iterable[IncludedFile]) -> dict[str, str]:
    return {from_os(destination_of(file)): file.path for file in files}


@contextmanager
def _selecting(root: Path, read: TomlReader) -> Iterator[Any]:
    wheel = builder_without_hooks(WheelBuilder, root, read)
    forced = wheel.config.force_include
    # A hook may generate the missing sources later.
    for source in [each for each in forced if not os.path.exists(each)]:
        del forced[source]
    with wheel.config.set_build_data({"artifacts": [], "force_include": {}}):
        yield wheel
