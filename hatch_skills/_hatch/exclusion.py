"""Takes the skills folders out of Hatch's own selection, under whatever path it reaches them."""

import os
from collections.abc import Collection
from functools import cache, cached_property
from typing import Any

from hatchling.builders.plugin.interface import IncludedFile

from hatch_skills._discovery.plan import ArchivePlan
from hatch_skills._discovery.scan.links import is_link, link_and_target, link_resolver
from hatch_skills._discovery.scan.secrets import is_dotenv, is_secret
from hatch_skills._hatch.patches import destination_of, selected_files
from hatch_skills._model.problems import Code, Problem


class SkillFileFilter:
    """Decides which of the files that Hatch finds in or through a skills folder may ship."""

    def __init__(self, root: str, plan: ArchivePlan) -> None:
        self.allowed = {file.path for file in plan.sources}
        """The source files that have been let into the archive so far."""
        self._plan = plan
        self._real = link_resolver()
        self._leads_through_skills = cache(self._is_at_or_below_skills)
        self._real_folders = {self._real(folder) for folder in plan.source_folders}
        self._root = root
        real_root = os.path.join(self._real(root), "")
        inside = (
            each[len(real_root) :] for each in self._real_folders if each.startswith(real_root)
        )
        self._folders = {*plan.source_folders, *(os.path.join(root, each) for each in inside)}

    def is_skills_folder(self, path: str) -> bool:
        return path in self._folders

    def is_link_in_skill(self, path: str) -> bool:
        return self._leads_through_skills(os.path.dirname(path)) and is_link(path)

    def covers(self, path: str) -> bool:
        """Whether a path leads through a skills folder, or is a link into one."""
        return self._leads_through_skills(os.path.dirname(path)) or (
            is_link(path) and self._is_inside(self._real(path))
        )

    def allows(self, path: str, named_by_author: Collection[str]) -> bool:
        if self.covers(path):
            is_allowed = self._is_harmless(path, path in named_by_author)
        else:  # A skill that `force-include` adds has its files elsewhere.
            is_allowed = not (path in self._plan.withheld and self._is_secret(path))
        if is_allowed:
            self.allowed.add(path)
        return is_allowed

    def _is_secret(self, path: str) -> bool:
        """Whether a file is a secret, links to one, or lies in a folder named like `.env`."""
        names = path.removeprefix(self._root).split(os.sep)
        return any(map(is_secret, link_and_target(path))) or any(map(is_dotenv, names))

    def _is_harmless(self, path: str, is_named: bool) -> bool:
        if self.is_link_in_skill(path):
            return False
        real = self._real(path)
        if real in self._shipped:
            return True
        if not is_named or not os.path.isfile(real):
            return False
        return not is_secret(real)

    @cached_property
    def _shipped(self) -> set[str]:
        places = (os.path.split(file.path) for file in self._plan.sources)
        return {os.path.join(self._real(parent), name) for parent, name in places}

    def _is_at_or_below_skills(self, directory: str) -> bool:
        parent = os.path.dirname(directory)
        is_top = directory in (self._root, parent)
        return self._is_inside(self._real(directory)) or (
            not is_top and self._leads_through_skills(parent)
        )

    def _is_inside(self, real: str) -> bool:
        while real not in self._real_folders:
            real, child = os.path.dirname(real), real
            if real == child:
                return False
        return True


def other_files(
    builder: Any, plan: ArchivePlan, file_filter: SkillFileFilter
) -> tuple[list[IncludedFile], list[Problem]]:
    """Return the project's other files, and a problem for each that collides with the skills."""
    forced = builder.config.get_force_include()
    roots = tuple(f"{root}/" for root in plan.roots)
    discovered = plan.withheld | plan.passed_over | {file.path for file in plan.sources}

    def may_enter(path: str) -> bool:
        return not file_filter.is_skills_folder(path) and not file_filter.is_link_in_skill(path)

    files, clashes = [], []
    for file in selected_files(builder, may_enter):
        destination = destination_of(file)
        if file_filter.covers(file.path) or file.path in discovered:
            # A link or `force-include` reached a skill's file. Where paths overlap, the plan wins.
            if destination in plan.files or f"{destination}/".startswith(roots):
                continue
        elif plan.claims(destination):
            cause = f"it would be installed at {destination}, which belongs to the skills"
            fix = (
                "move it into the skills folder, give it or the hook's `target` another path, "
                "or set `keep-layout = true`"
            )
            place = file.relative_path.replace(os.sep, "/") or file.path
            clashes.append(Code.PATH_CLASH(place, cause, fix))
        if file_filter.allows(file.path, forced):
            files.append(file)
    return files, clashes or list(plan.unlisted_skills(map(destination_of, files)))
