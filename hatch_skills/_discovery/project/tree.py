"""Infers packages and skills folders from the paths of a project or wheel without the hook."""

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from pathlib import Path

from hatch_skills._discovery.project.packages import LIBRARY_SKILLS, SKILLS
from hatch_skills._discovery.scan.junk import files_below
from hatch_skills._model.names import (
    SKILL_FILE,
    ancestors,
    is_skill_file,
    join,
    parent,
    with_ancestors,
)

_SKILLS_FOLDER = re.compile(r"(?:.*[/_.-])?skills", re.DOTALL)
_SAMPLES = re.compile(r"(?:.*/)?(?:tests?|examples?|fixtures)")
_NOT_FOR_RELEASE = re.compile(rf"{_SAMPLES.pattern}|build|dist|.*\.egg-info")
_IMPORT_ROOTS = ("src", "lib", "python")


def is_named_for_skills(folder: str) -> bool:
    return _SKILLS_FOLDER.fullmatch(folder) is not None


def _lies_in(folders: re.Pattern[str], skill: str) -> bool:
    for folder in reversed(list(ancestors(parent(skill)))):
        if is_named_for_skills(folder):
            return False  # The folders below are categories, whatever their names.
        if folders.fullmatch(folder):
            return True
    return parent(parent(skill)) == "" and folders.fullmatch(parent(skill)) is not None


class FileTree:
    """A sorted list of slash-separated file paths. A `skill` argument is a main file's path."""

    def __init__(self, paths: Iterable[str], on_disk: Callable[[str], str]) -> None:
        self.paths = sorted(paths)
        self.on_disk = on_disk
        modules = [path.rpartition("/") for path in self.paths if path.endswith(".py")]
        self._packages = {folder for folder, _, name in modules if name == "__init__.py"}
        self._code_folders = {folder for folder, _, name in modules if name != "__init__.py"}
        self.default_folders = self._default_folders()
        """The folders in which the hook would look for skills by default."""

    @classmethod
    def of_folder(cls, root: Path, paths: Iterable[str] | None = None) -> "FileTree":
        paths = files_below(root) if paths is None else paths
        return cls(paths, lambda path: os.path.normpath(os.path.join(root, path)))

    def at(self, path: str) -> list[str]:
        """Return `[path]` for a file, or the paths of all files below a folder."""
        if not path:
            return self.paths
        start = bisect_left(self.paths, path)
        if self.paths[start : start + 1] == [path]:
            return [path]
        # "0" follows "/" in sort order, so it bounds the paths that start with the folder.
        return self.paths[bisect_left(self.paths, f"{path}/") : bisect_left(self.paths, f"{path}0")]

    def folders(self) -> set[str]:
        return with_ancestors(set(map(parent, self.paths)))

    def main_files(self) -> list[str]:
        return [path for path in self.paths if self._is_main_file(path)]

    def packaged_skills(self) -> list[str]:
        """Return each `SKILL.md` that is not inside another skill."""
        found = self.main_files()
        own_paths = {parent(path) for path in found if not self.lacks_own_folder(path)}
        return [path for path in found if own_paths.isdisjoint(ancestors(parent(path)))]

    def lacks_own_folder(self, skill: str) -> bool:
        """Whether a `SKILL.md` lies directly in the tree's root or in a top-level package."""
        folder = parent(skill)
        is_nested = any(up in self._packages or is_named_for_skills(up) for up in ancestors(folder))
        return not folder or (folder in self._packages and not is_nested)

    def skills_folder(self, skill: str) -> str | None:
        """Return the skills folder above a skill and any category folders, or None."""
        above = parent(parent(skill))
        for folder in (above, *ancestors(above)):
            if is_named_for_skills(folder):
                return folder
            if folder in self._code_folders or folder in self._packages:
                break
        is_package_root = above in self._packages and self.lacks_own_folder(f"{above}/{SKILL_FILE}")
        return None if above in self._code_folders or is_package_root else above

    def shared_folders(self, skills_folder: str) -> list[str]:
        start = join(skills_folder, "_")
        # "`" follows "_" in sort order, so it bounds the names that start with an underscore.
        paths = self.paths[
            bisect_left(self.paths, start) : bisect_left(self.paths, f"{start[:-1]}`")
        ]
        below = (path.removeprefix(start) for path in paths)
        return sorted({start + rest.partition("/")[0] for rest in below if "/" in rest})

    def _default_folders(self) -> set[str]:
        tops = ["", *(p for p in self._packages if self.lacks_own_folder(join(p, SKILL_FILE)))]
        return self.folders() & {
            join(top, name) for top in tops for name in (SKILLS, LIBRARY_SKILLS)
        }

    def is_in_package(self, path: str) -> bool:
        return path.startswith("src/") or not self._packages.isdisjoint(ancestors(path))

    def package_of(self, folder: str) -> str:
        """Return the import name of the nearest package at or above a folder, or "" if none is."""
        for each in (folder, *ancestors(folder)):
            parts = each.split("/")
            has_code = each in self._packages or each in self._code_folders
            if has_code and all(map(str.isidentifier, parts)) and not is_named_for_skills(each):
                is_below_root = parts[0] in _IMPORT_ROOTS and parts[0] not in self._packages
                return ".".join(parts[1:] if is_below_root else parts)
        return ""

    def is_for_release(self, path: str) -> bool:
        """Whether a skill or a folder lies outside tests, examples and build output."""
        return not _lies_in(_NOT_FOR_RELEASE, path)

    def is_sample(self, skill: str) -> bool:
        """Whether a skill belongs to tests or examples."""
        return _lies_in(_SAMPLES, skill)

    def _is_main_file(self, path: str) -> bool:
        """Whether a path is a skill's `SKILL.md`.

        Another letter case counts only in a skills folder. Elsewhere, `skill.md` is more likely a
        page about skills.
        """
        folder, _, name = path.rpartition("/")
        return name == SKILL_FILE or (
            is_skill_file(name)
            and (
                is_named_for_skills(parent(folder))
                or not self.default_folders.isdisjoint(ancestors(folder))
            )
        )
