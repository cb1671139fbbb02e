"""Completes an sdist, so that it builds the wheel that the project builds."""

import os
from typing import Any

from hatchling.builders.plugin.interface import IncludedFile
from hatchling.builders.wheel import WheelBuilder

from hatch_skills._discovery.plan import ArchivePlan
from hatch_skills._discovery.project.config import Project
from hatch_skills._hatch.exclusion import SkillFileFilter, search_mapped_files
from hatch_skills._hatch.patches import destination_of, selected_files
from hatch_skills._hatch.project import selecting
from hatch_skills._model.names import ancestors, to_os


def search_wheel(project: Project, file_filter: SkillFileFilter) -> list[IncludedFile]:
    """Find the secrets that are a skill's by their path in the wheel, and return its files."""
    with selecting(WheelBuilder, project.root) as wheel:
        files = selected_files(wheel, file_filter.may_enter)
        file_filter.search(files)
        return files + search_mapped_files(wheel, file_filter)


def missing_sources(
    sdist: Any,
    plan: ArchivePlan,
    file_filter: SkillFileFilter,
    others: list[IncludedFile],
    wheel_files: list[IncludedFile],
) -> list[IncludedFile]:
    """Return what the wheel needs in the sdist besides the plan's files and `others`."""
    project = file_filter.project
    in_sdist = {*plan.files, *map(destination_of, others)}
    present = {project.links.real_path(each.path) for each in plan.sources}
    present.update(project.links.real_path(each.path) for each in others)
    missing = []

    def add(path: str, relative: str) -> None:
        file = IncludedFile(path, relative, sdist.config.get_distribution_path(to_os(relative)))
        if destination_of(file) not in in_sdist:
            in_sdist.add(destination_of(file))
            missing.append(file)

    # Hatch visits a folder once, so a link such as `.claude/skills` takes the place of its target.
    needed = [file.path for file in file_filter.admit(wheel_files, named=())]
    for path in needed:
        if (relative := project.relative_path(path)) and project.links.real_path(path) in present:
            add(path, relative)

    # Hatch stops at a forced source that is gone. If the hook has left out all of one, from the
    # wheel too, an empty folder stands in for it.
    in_use = set(filter(None, map(project.relative_path, [*needed, *plan.only_in_wheel])))
    in_use |= in_sdist
    in_use = in_use.union(*map(ancestors, in_use))
    for source in filter(os.path.exists, project.force_include):
        if (relative := project.relative_path(source)) and relative not in in_use:
            add(str(project.root), relative)
    return missing
