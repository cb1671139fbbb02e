"""Asks git which files it tracks, and which are links. The answer never makes a file ship."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from hatch_skills._discovery.results import Tracked
from hatch_skills._discovery.scan.git import is_sdist
from hatch_skills._discovery.scan.links import LinkResolver
from hatch_skills._model.names import case_folded, with_ancestors
from hatch_skills._model.problems import Code, Problem

# `ls-files` would start the file monitor that the repository's settings name.
_LS_FILES = ("-c", "core.fsmonitor=", "ls-files", "-z")
_LINK_MODE = "120000 "
# In a partial clone it may also fetch, with the repository's own ssh command or remote helper.
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
# git sets these for its hooks, where they may name another repository.
_OF_THE_CALLER = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class TrackedFiles(Tracked):
    """The files that git tracks in and around a project. Git is started on the first question."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._links = LinkResolver()
        self._files_in = cache(self._list_files)
        self._links_in = cache(_list_links)
        self._refusals: list[str] = []

    def has(self, path: str) -> bool:
        return self._is_listed(path, self._files_in)

    def has_link(self, path: str) -> bool:
        return self._is_listed(path, self._links_in)

    def problems(self) -> list[Problem]:
        fix = "let git read the repository: in a container, add it to git's `safe.directory`"
        return [
            Code.GIT_REFUSED(".", f"git cannot say whether an ignored file is tracked: {why}", fix)
            for why in self._refusals
        ]

    def _is_listed(self, path: str, listing: Callable[[Path], set[str]]) -> bool:
        real, root = Path(self._links.own_path(path)), Path(self._links.real_path(str(self._root)))
        # List only the project if that will do, because a monorepo may be huge.
        folder = root if real.is_relative_to(root) else _repository_of(real.parent)
        if folder is None:
            return False
        return case_folded(real.relative_to(folder).as_posix()) in listing(folder)

    def _list_files(self, folder: Path) -> set[str]:
        """Return the case-folded paths of the tracked files in a folder, and of their parents."""
        found, refusal = _ls_files(folder, "--recurse-submodules")
        if refusal:
            self._refusals.append(refusal)
        return with_ancestors(map(case_folded, found))


def _list_links(folder: Path) -> set[str]:
    entries, _ = _ls_files(folder, "--stage")
    return {case_folded(each.partition("\t")[2]) for each in entries if each.startswith(_LINK_MODE)}


def _repository_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def _ls_files(folder: Path, option: str) -> tuple[list[str], str]:
    """Return what `git ls-files` lists in a folder, and why it has failed if it has."""
    # Most builds never ask, so they need not import these.
    import shutil
    import subprocess

    git = shutil.which("git")
    # Windows also looks in the current folder, which is the project. An sdist is never trusted.
    if git is None or not os.path.isabs(git) or is_sdist(folder) or not _repository_of(folder):
        return [], ""
    environment = {key: value for key, value in os.environ.items() if key not in _OF_THE_CALLER}
    try:
        done = subprocess.run(
            [git, *_LS_FILES, option, "."],
            cwd=folder,
            env=environment | _OFFLINE | {"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError as error:
        return [], str(error)
    said = done.stderr.decode(errors="replace").partition("\n")[0]
    has_refused = done.returncode != 0 and "not a git repository" not in said
    return done.stdout.decode(errors="surrogateescape").split("\0"), said if has_refused else ""
