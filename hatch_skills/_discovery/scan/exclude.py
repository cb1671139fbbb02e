"""The patterns of the hook's `exclude`."""

import posixpath
from collections.abc import Callable, Iterable
from itertools import groupby

from hatch_skills._discovery.scan.gitignore import Patterns, escape
from hatch_skills._model.names import ancestors


class Exclude:
    """Patterns that are relative to a skills folder.

    A pattern that starts with one of `folders` is relative to the project too. `project_path`
    turns a display path into the path that the author knows it by.
    """

    def __init__(
        self,
        patterns: Iterable[str] = (),
        folders: Iterable[str] = (),
        project_path: Callable[[str], str] = str,
    ) -> None:
        starts: set[str] = set()
        for folder in folders:
            # `vendor/` alone could be meant for a folder inside a skill, but not `vendor/theirs/`.
            for path in [folder, *(each for each in ancestors(folder) if "/" in each)]:
                starts.update([path, escape(path).lstrip("/")])
        runs = groupby(patterns, key=lambda pattern: _starts_with_any(pattern, starts))
        # As in git, the last matching pattern wins.
        self._runs = [(names_folder, Patterns(run)) for names_folder, run in runs][::-1]
        self._project_path = project_path

    def covers(self, inner: str, display_path: str, is_folder: bool = True) -> bool:
        """Whether a path is excluded, or a folder above it in the skills or in the project."""
        while inner or display_path.strip("/"):
            if self.matches(inner, display_path, is_folder):
                return True
            inner, display_path = posixpath.dirname(inner), posixpath.dirname(display_path)
            is_folder = True
        return False

    def matches(self, inner: str, display_path: str, is_folder: bool) -> bool:
        """Whether a path itself is excluded. `inner` is empty for the skills folder."""
        for names_folder, patterns in self._runs:
            decision = patterns.decide(inner, is_folder) if inner else None
            if decision is None and names_folder:
                decision = patterns.decide(self._project_path(display_path), is_folder)
            if decision is not None:
                return decision
        return False


def _starts_with_any(pattern: str, folders: set[str]) -> bool:
    path = pattern.removeprefix("!").rstrip("/")
    if "/" not in path:
        return False  # `skills/` matches a folder of that name at any depth, as in git.
    path = path.lstrip("/")
    return not folders.isdisjoint([path, *ancestors(path)])
