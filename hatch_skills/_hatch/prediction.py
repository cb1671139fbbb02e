"""Asks hatchling what a wheel would hold, without building it."""

from collections.abc import Iterable
from pathlib import Path

from hatchling.builders.plugin.interface import IncludedFile
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from hatch_skills._discovery.discover import discover_project
from hatch_skills._discovery.plan import outline_wheel
from hatch_skills._discovery.project.config import Project, TomlReader, read_toml
from hatch_skills._discovery.results import Report
from hatch_skills._hatch.exclusion import SkillFileFilter, other_files, search_mapped_files
from hatch_skills._hatch.patches import destination_of, selected_files
from hatch_skills._hatch.project import selecting


def predict_wheel(project: Project, read: TomlReader = read_toml) -> tuple[Report, dict[str, str]]:
    """Return a build's report, and the source of each file that ships unchanged, by wheel path."""
    report = discover_project(project)
    plan = outline_wheel(report.bundles)
    file_filter = SkillFileFilter(project, plan)
    with selecting(WheelBuilder, project.root, read) as wheel:
        search_mapped_files(wheel, file_filter)
        others, clashes = other_files(wheel, plan, file_filter)
    if project.guards_sdist:
        with selecting(SdistBuilder, project.root, read) as sdist:
            file_filter.search(selected_files(sdist, file_filter.skips))
    unchanged = _by_destination(others)
    for bundle in report.bundles:
        rewritten = bundle.contents.rewritten()
        files = bundle.contents.files_by_path().items()
        unchanged |= {bundle.wheel_path(at): file.path for at, file in files if at not in rewritten}
    # A build that has other errors stops before it looks for clashes.
    found = [*file_filter.problems, *([] if report.errors else clashes)]
    return report.with_problems(found), unchanged


def shipped_files(root: Path, read: TomlReader = read_toml) -> dict[str, str]:
    """Return the source of each file of the wheel, by wheel path, as if no hook ran."""
    with selecting(WheelBuilder, root, read) as wheel:
        return _by_destination(wheel.recurse_included_files())


def _by_destination(files: Iterable[IncludedFile]) -> dict[str, str]:
    return {destination_of(file): file.path for file in files}
