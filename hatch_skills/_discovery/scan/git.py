"""Works out what git ignores from the repository's files, because git may not be installed."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from hatch_skills._discovery.scan.gitignore import Patterns
from hatch_skills._model.names import parent

_CORE_SECTION = re.compile(r"(?ims)^[ \t]*\[core\](.*?)(?=^[ \t]*\[|\Z)")
_IGNORE_CASE = re.compile(r'(?im)^[ \t]*ignorecase[ \t]*(?:=[ \t]*"?(\w*)|[#;]|$)')
PKG_INFO = "PKG-INFO"


class _Scope(NamedTuple):
    """The rules in force in a folder."""

    files: list[tuple[int, Patterns]]
    """The patterns of each ignore file, nearest first, with the length of its folder's path."""
    ignores_case: bool


class GitIgnore:
    """The ignore rules at and below `top`. Whether a file is tracked makes no difference."""

    def __init__(self, top: Path) -> None:
        self._top = os.path.join(top, "")
        self._scopes: dict[str, _Scope | None] = {}

    def ignores(self, path: str, is_folder: bool = False) -> bool:
        if not path.startswith(self._top):
            return False
        return self._is_ignored(path[len(self._top) :].replace(os.sep, "/"), is_folder)

    def _is_ignored(self, inner: str, is_folder: bool) -> bool:
        scope = self._scope_of(parent(inner))
        if scope is None:
            return True
        for start, patterns in scope.files:
            if (decision := patterns.decide(inner[start:], is_folder)) is not None:
                return decision
        return False

    def _scope_of(self, folder: str) -> _Scope | None:
        """Return the rules in force in a folder, or None if the folder itself is ignored."""
        if folder not in self._scopes:
            is_ignored = folder != "" and self._is_ignored(folder, is_folder=True)
            self._scopes[folder] = None if is_ignored else self._enter(folder)
        return self._scopes[folder]

    def _enter(self, folder: str) -> _Scope:
        prefix = f"{folder}/" if folder else ""
        above = self._scope_of(parent(folder)) if folder else None
        # A submodule is a repository of its own, so the rules start afresh in it.
        if above is None or os.access(f"{self._top}{prefix}.git", os.F_OK):
            own, common = _git_folders(Path(self._top + prefix))
            above = _Scope([], _ignores_case(common / "config", own / "config.worktree"))
            above = _with_file(above, str(common / "info/exclude"), len(prefix))
        return _with_file(above, f"{self._top}{prefix}.gitignore", len(prefix))


def is_sdist(root: Path) -> bool:
    """Whether a project is an unpacked sdist rather than a checkout."""
    return (root / PKG_INFO).is_file()


def gitignore_for(root: Path) -> GitIgnore:
    """Return the rules that govern a project."""
    ancestors = [root, *root.parents]
    marked = (
        each for mark in (".git", ".gitignore") for each in ancestors if os.path.exists(each / mark)
    )
    rules = GitIgnore(next(marked, root))
    # A repository that ignores the whole project, as a home folder's may, does not govern it.
    is_foreign = is_sdist(root) or rules.ignores(str(root), is_folder=True)
    return GitIgnore(root) if is_foreign else rules


def _git_folders(checkout: Path) -> tuple[Path, Path]:
    """Return a checkout's own git folder, and the git folder that all worktrees share."""
    own = checkout / ".git"
    if pointer := read_git_file(own):  # In a worktree or a submodule, `.git` is a file.
        own = checkout / pointer.removeprefix("gitdir:").strip()
    return own, own / read_git_file(own / "commondir").strip()


def _ignores_case(*configs: Path) -> bool:
    sections = (each for path in configs for each in _CORE_SECTION.findall(read_git_file(path)))
    values = [match[1] for section in sections for match in _IGNORE_CASE.finditer(section)]
    # A key with no value is true.
    return bool(values) and (values[-1] is None or values[-1].lower() in ("true", "yes", "on", "1"))


def _with_file(scope: _Scope, path: str, start: int) -> _Scope:
    if not (text := read_git_file(path)):
        return scope
    patterns = Patterns(text.split("\n"), scope.ignores_case)
    return scope._replace(files=[(start, patterns), *scope.files])


def read_git_file(path: Path | str) -> str:
    """Return the text of one of git's files, which is empty if there is no such file."""
    if not (os.access(path, os.F_OK) and os.path.isfile(path)):
        return ""
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as stream:
        return stream.read()
