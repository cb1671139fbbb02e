"""Decides which of the files that Hatch selects may ship, under whatever path it reaches them."""

import os
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

from hatchling.builders.plugin.interface import IncludedFile

from hatch_skills._discovery.plan import ArchivePlan
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.results import Folders
from hatch_skills._discovery.scan.links import is_link
from hatch_skills._hatch.patches import destination_of, mapped_files, selected_files
from hatch_skills._hatch.secrets import find_secrets
from hatch_skills._model.problems import Code, Problem


class SkillFileFilter:
    """Keeps out of an archive what discovery has left out, and any other skill's secrets."""

    def __init__(self, project: Project, plan: ArchivePlan) -> None:
        self.admitted: set[str] = set()
        """The source files that have been let into the archive so far."""
        self.named: set[str] = set()
        """The admitted files that the author names one by one, as in `force-include`."""
        self.secrets: set[str] = set()
        """The real paths of the secrets that have been found so far."""
        self.problems: set[Problem] = set()
        """A warning for each of those secrets that discovery has not seen."""
        self.project = project
        self._plan = plan
        self._links = links = project.links
        self._root = root = str(project.root)
        self._shipped = {links.real_path(file.path) for file in plan.sources}
        self._withheld = Folders(map(links.own_path, plan.withheld))
        self._leads_through_skills = cache(self._is_at_or_below_skills)
        real_folders = {links.real_path(folder) for folder in plan.source_folders}
        self._real_folders = Folders(real_folders)
        real_root = os.path.join(links.real_path(root), "")
        inside = (each[len(real_root) :] for each in real_folders if each.startswith(real_root))
        self._folders = {*plan.source_folders, *(os.path.join(root, each) for each in inside)}

    def skips(self, folder: str) -> bool:
        """Whether Hatch's own walk stays out of a folder. The plan has all of a skills folder."""
        return folder in self._folders or self.is_link_in_skill(folder)

    def is_link_in_skill(self, path: str) -> bool:
        return self._leads_through_skills(os.path.dirname(path)) and is_link(path)

    def covers(self, path: str) -> bool:
        """Whether a path leads through a skills folder, or is a link into one."""
        return self._leads_through_skills(os.path.dirname(path)) or (
            is_link(path) and self._real_folders.hold(self._links.real_path(path))
        )

    def admit(self, files: list[IncludedFile], named: Collection[str]) -> list[IncludedFile]:
        """Return the searched files that may ship. The author lists the `named` ones."""
        admitted = [file for file in files if self.allows(file.path, file.path in named)]
        self.admitted.update(file.path for file in admitted)
        self.named.update(file.path for file in admitted if file.path in named)
        return admitted

    def search(self, files: Iterable[IncludedFile]) -> None:
        """Find the secrets among the files of an archive."""
        plan, real_path = self._plan, self._links.real_path
        sources = {destination_of(f): f.path for f in files if not self.is_link_in_skill(f.path)}
        for path, problem in find_secrets(self.project, sources, plan):
            real = real_path(path)
            if real in self._shipped:
                continue  # Discovery has found that the author means it to ship.
            # A link to a file of a package is left out alone: that file may be no skill's.
            if self.project.is_in_package(path) and not self.covers(path):
                real = self._links.own_path(path)
            if not (real in self.secrets or self.covers(path) or self._is_withheld(path)):
                self.problems.add(problem)
            self.secrets.add(real)

    def withhold(self, paths: Collection[str]) -> None:
        self._plan.withheld.update(paths)
        self._withheld = Folders(map(self._links.own_path, self._plan.withheld))

    def allows(self, path: str, is_named: bool = False) -> bool:
        """Whether a file that has been searched may ship."""
        real = self._links.real_path(path)
        if self.is_link_in_skill(path) or self.secrets & self._links.both_paths(path):
            return False
        if real in self._shipped:
            return True
        if self.covers(path) or self._is_withheld(path):
            return is_named and os.path.isfile(real)
        return True

    def _is_withheld(self, path: str) -> bool:
        return any(map(self._withheld.hold, self._links.both_paths(path)))

    def _is_at_or_below_skills(self, directory: str) -> bool:
        parent = os.path.dirname(directory)
        is_top = directory in (self._root, parent)
        return self._real_folders.hold(self._links.real_path(directory)) or (
            not is_top and self._leads_through_skills(parent)
        )


def other_files(
    builder: Any, plan: ArchivePlan, file_filter: SkillFileFilter
) -> tuple[list[IncludedFile], list[Problem]]:
    """Return the project's other files, and a problem for each that collides with the skills."""
    roots = Folders(map(os.path.normpath, plan.wheel_roots if plan.is_wheel else ()))
    discovered = plan.withheld | plan.passed_over | {file.path for file in plan.sources}
    selected = selected_files(builder, file_filter.skips)
    file_filter.search(selected)
    files, clashes = [], []
    for file in selected:
        destination = destination_of(file)
        if file_filter.covers(file.path) or file.path in discovered:
            # A link or `force-include` reached a skill's file. Where paths overlap, the plan wins.
            if destination in plan.files or roots.hold(os.path.normpath(destination)):
                continue
        elif plan.claims(destination):
            clashes.append(_clash(file))
        files.append(file)
    files = file_filter.admit(files, builder.config.get_force_include())
    return files, clashes or list(plan.unlisted_skills(map(destination_of, files)))


def search_mapped_files(wheel: Any, file_filter: SkillFileFilter) -> list[IncludedFile]:
    """Find the secrets in a wheel's data, scripts and extra metadata, and return those files."""
    found = []
    for files in mapped_files(wheel, file_filter.is_link_in_skill):
        file_filter.search(files)
        found += files
    return found


def _clash(file: IncludedFile) -> Problem:
    cause = f"it would be installed at {destination_of(file)}, which belongs to the skills"
    fix = (
        "move it into the skills folder, give it or the hook's `target` another path, "
        "or set `keep-layout = true`"
    )
    return Code.PATH_CLASH(file.relative_path.replace(os.sep, "/") or file.path, cause, fix)
