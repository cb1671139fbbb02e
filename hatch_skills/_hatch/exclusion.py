"""Takes the skills folders out of Hatch's own selection, under whatever path it reaches them."""

import os
from functools import cache, cached_property
from typing import Any

from hatchling.builders.plugin.interface import IncludedFile

from hatch_skills._discovery.plan import ArchivePlan
from hatch_skills._discovery.scan.junk import is_secret
from hatch_skills._hatch.patches import selected_files
from hatch_skills._model.problems import Code, FatalProblemError


def other_files(builder: Any, plan: ArchivePlan) -> list[IncludedFile]:
    """Return what the project ships besides its skills."""
    skill_files = SkillFileFilter(builder.root, plan)
    forced = builder.config.get_force_include()
    roots = tuple(f"{root}/" for root in plan.roots)
    others = []
    for file in selected_files(builder, skill_files.may_enter):
        destination = file.distribution_path.replace(os.sep, "/")
        if skill_files.covers(file.path):
            # An alias, or a `force-include` of the author's: ours replaces it where they overlap.
            is_replaced = destination in plan.files or destination.startswith(roots)
            if is_replaced or not skill_files.allows(file.path, file.path in forced):
                continue
        elif destination in plan.files or _lies_in(destination, roots, plan.skill_folders):
            cause = f"it would land at {destination}, which belongs to the skills"
            fix = "move it into the skills folder, or give it or the hook's `target` another path"
            place = file.relative_path.replace(os.sep, "/") or file.path
            raise FatalProblemError(Code.PATH_CLASH(place, cause, fix))
        others.append(file)
    return others


class SkillFileFilter:
    """Decides on the files that Hatch reaches in or through a skills folder."""

    def __init__(self, root: str, plan: ArchivePlan) -> None:
        self._root = root
        self._plan = plan
        self._real = cache(os.path.realpath)
        real_folders = [os.path.realpath(folder) for folder in plan.source_folders]
        self._prefixes = tuple(folder + os.sep for folder in real_folders)
        in_root = (os.path.relpath(folder, os.path.realpath(root)) for folder in real_folders)
        self._folders = {*plan.source_folders, *(os.path.join(root, each) for each in in_root)}

    def may_enter(self, parent: str, name: str) -> bool:
        path = os.path.join(parent, name)
        return path not in self._folders and not (
            self._leads_through_skills(parent) and os.path.islink(path)
        )

    def covers(self, path: str) -> bool:
        """Whether the way to a file leads through a skills folder."""
        return self._leads_through_skills(os.path.dirname(path)) or (
            os.path.islink(path) and os.path.realpath(path).startswith(self._prefixes)
        )

    def allows(self, path: str, is_named_by_author: bool) -> bool:
        if os.path.islink(path) and self._leads_through_skills(os.path.dirname(path)):
            return False
        real = os.path.realpath(path)
        return real in self._shipped or (
            is_named_by_author and not is_secret(os.path.basename(real))
        )

    @cached_property
    def _shipped(self) -> set[str]:
        places = (os.path.split(file.path) for file in self._plan.sources)
        return {os.path.join(self._real(parent), name) for parent, name in places}

    def _leads_through_skills(self, directory: str) -> bool:
        while not (self._real(directory) + os.sep).startswith(self._prefixes):
            if len(directory) <= len(self._root):
                return False
            directory = os.path.dirname(directory)
        return True


def _lies_in(path: str, roots: tuple[str, ...], skill_folders: set[str]) -> bool:
    return any(
        root + path[len(root) :].partition("/")[0] in skill_folders
        for root in roots
        if path.startswith(root)
    )
