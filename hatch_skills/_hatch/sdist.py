"""Makes an sdist build the wheel that the project builds."""

import os
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import Any

from hatchling.builders.plugin.interface import IncludedFile
from hatchling.builders.wheel import WheelBuilder

from hatch_skills._discovery.plan import ArchivePlan
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.results import SourceFile
from hatch_skills._hatch.exclusion import SkillFileFilter, other_files, search_mapped_files
from hatch_skills._hatch.patches import destination_of, named_sources, selected_files
from hatch_skills._hatch.project import selecting
from hatch_skills._model.names import ancestors, with_ancestors
from hatch_skills._model.problems import Problem


def other_files_of_sdist(
    sdist: Any, plan: ArchivePlan, file_filter: SkillFileFilter
) -> tuple[list[IncludedFile], list[Problem]]:
    """Like `other_files`, with each file at the path from which the wheel takes it."""
    project = file_filter.project
    in_wheel = _wheel_sources(plan, file_filter)
    # What the hook's `exclude` keeps out of the skills may still ship elsewhere in the wheel.
    file_filter.withhold(plan.excluded.difference(in_wheel))
    others, clashes = other_files(sdist, plan, file_filter)
    others += _named_files(sdist, in_wheel, file_filter)

    # Hatch visits a folder once, so a link such as `.claude/skills` takes the place of its target.
    real_path = project.links.real_path
    present = {real_path(file.path) for file in plan.sources}
    present.update(real_path(file.path) for file in others)
    files = {destination_of(file): file for file in others}
    for path in in_wheel:
        if (relative := project.relative_path(path)) and real_path(path) in present:
            file = _at(sdist, path, relative)
            if destination_of(file) not in plan.files:
                files.setdefault(destination_of(file), file)

    paths = [*in_wheel, *plan.only_in_wheel]
    in_use = [*plan.files, *files, *filter(None, map(project.relative_path, paths))]
    # Hatch stops at a forced source that is gone, so an empty folder stands in for it.
    empty = [_at(sdist, sdist.root, source) for source in _unused_sources(project, in_use)]
    return [*files.values(), *empty], clashes


def _wheel_sources(plan: ArchivePlan, file_filter: SkillFileFilter) -> list[str]:
    """Return the sources of the wheel's files. This also finds the secrets among them."""
    with selecting(WheelBuilder, file_filter.project.root) as wheel:
        files = selected_files(wheel, file_filter.skips)
        file_filter.search(files)
        mapped = search_mapped_files(wheel, file_filter)
        named = named_sources(wheel)
    sources = [file.path for file in mapped if file_filter.allows(file.path, file.path in named)]
    for file in files:
        if plan.wheel_roots.isdisjoint(ancestors(destination_of(file))):
            ships = file_filter.allows(file.path, file.path in named)
        else:
            ships = file_filter.allows(file.path) and file.path not in plan.passed_over
        if ships:
            sources.append(file.path)
    return sources


def _named_files(
    sdist: Any, in_wheel: list[str], file_filter: SkillFileFilter
) -> list[IncludedFile]:
    """Return the files that the skills leave out, and that the wheel has only by their names."""
    project, files = file_filter.project, []
    for path in filterfalse(file_filter.allows, in_wheel):
        relative = project.relative_path(path)
        # A link would dangle, so the sdist gets its target's content.
        target = _resolved(project, path)
        if relative and _sdist_takes(project, path) and _sdist_takes(project, target):
            files.append(_at(sdist, target, relative))
    return file_filter.admit(files, [file.path for file in files])


def _resolved(project: Project, path: str) -> str:
    """Resolve the links in a path, but not those that lead to the project's root."""
    real, real_root = project.real_path(path), project.real_path()
    is_inside = real.is_relative_to(real_root)
    return str(project.root / real.relative_to(real_root) if is_inside else real)


def _sdist_takes(project: Project, path: str) -> bool:
    relative = project.relative_path(path)
    return bool(relative and project.sdist_takes(SourceFile(path, relative, relative)))


def _unused_sources(project: Project, in_use: Iterable[str]) -> Iterator[str]:
    """Yield the sources of `force-include` of which the hook has left out every file."""
    with_folders = with_ancestors(in_use)
    for source in project.force_include:
        relative = project.relative_path(source)
        if relative and relative not in with_folders and os.path.exists(source):
            yield relative


def _at(sdist: Any, source: str, relative: str) -> IncludedFile:
    return IncludedFile(source, relative, sdist.config.get_distribution_path(relative))
