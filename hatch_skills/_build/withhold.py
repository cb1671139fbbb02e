"""Takes the skills folders out of Hatch's own selection, under whatever path it reaches them."""

import os
from functools import cache, cached_property
from typing import Any

from hatch_skills._build.cargo import Cargo
from hatch_skills._build.intercept import selected_files
from hatch_skills._build.staging import ArchivedFile
from hatch_skills._model.problems import FatalProblemError
from hatch_skills._discovery import PATH_CLASH, Bundle, is_secret


def other_files(builder: Any, bundles: list[Bundle], ours: Cargo) -> list[ArchivedFile]:
    """What the project ships besides its skills."""
    fence = _Fence(builder.root, [each for bundle in bundles for each in bundle.folders], ours)
    forced = builder.config.get_force_include()
    taken = {_slashed(file.distribution_path) for file in ours.files}
    roots = tuple(f"{root}/" for root in ours.roots)
    others = []
    for file in selected_files(builder, fence.may_enter):
        destination = _slashed(file.distribution_path)
        if fence.encloses(file.path):
            # An alias, or a `force-include` of the author's: ours replaces it where they overlap.
            is_replaced = destination in taken or destination.startswith(roots)
            if is_replaced or not fence.may_copy(file.path, file.path in forced):
                continue
        elif destination in taken or _lies_in(destination, roots, ours.skill_folders):
            raise _clash(file, destination)
        others.append(file)
    return others


class _Fence:
    def __init__(self, root: str, folders: list[str], ours: Cargo) -> None:
        self._root = root
        self._ours = ours
        self._real = cache(os.path.realpath)
        real_folders = [os.path.realpath(folder) for folder in folders]
        self._prefixes = tuple(folder + os.sep for folder in real_folders)
        in_root = (os.path.relpath(folder, os.path.realpath(root)) for folder in real_folders)
        self._folders = {*folders, *(os.path.join(root, folder) for folder in in_root)}

    def may_enter(self, parent: str, name: str) -> bool:
        path = os.path.join(parent, name)
        return path not in self._folders and not (self._passes(parent) and os.path.islink(path))

    def encloses(self, path: str) -> bool:
        """Whether the way to a file leads through a skills folder."""
        return self._passes(os.path.dirname(path)) or (
            os.path.islink(path) and os.path.realpath(path).startswith(self._prefixes)
        )

    def may_copy(self, path: str, is_named_by_author: bool) -> bool:
        if os.path.islink(path) and self._passes(os.path.dirname(path)):
            return False
        real = os.path.realpath(path)
        return real in self._shipped or (
            is_named_by_author and not is_secret(os.path.basename(real))
        )

    @cached_property
    def _shipped(self) -> set[str]:
        places = (os.path.split(file.path) for file in self._ours.sources)
        return {os.path.join(self._real(parent), name) for parent, name in places}

    def _passes(self, directory: str) -> bool:
        while not (self._real(directory) + os.sep).startswith(self._prefixes):
            if len(directory) <= len(self._root):
                return False
            directory = os.path.dirname(directory)
        return True


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")


def _lies_in(path: str, roots: tuple[str, ...], skill_folders: set[str]) -> bool:
    return any(
        root + path[len(root) :].partition("/")[0] in skill_folders
        for root in roots
        if path.startswith(root)
    )


def _clash(file: ArchivedFile, destination: str) -> FatalProblemError:
    return FatalProblemError(
        PATH_CLASH(
            _slashed(file.relative_path) or file.path,
            f"it would land at {destination}, which belongs to the skills",
            "move it into the skills folder, or give it or the hook's `target` another path",
        )
    )
