"""Asks git which files it tracks. The answer decides how severe a problem is, never what ships."""

import os
from pathlib import Path

from hatch_skills._discovery.scan.git import is_sdist
from hatch_skills._discovery.scan.links import LinkResolver
from hatch_skills._model.names import ancestors, case_folded

# `ls-files` would start the file monitor that the repository's settings name.
_LIST_FILES = ("-c", "core.fsmonitor=", "ls-files", "-z", "--recurse-submodules", ".")
# In a partial clone it may also fetch, with the repository's own ssh command or remote helper.
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
# git sets these for its hooks, where they may name another repository.
_OF_THE_CALLER = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class TrackedFiles:
    """The files that git tracks in and around a project. With no git to ask, there are none."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._links = LinkResolver()
        self._listings: dict[Path, set[str]] = {}

    def __contains__(self, path: str) -> bool:
        """Whether git tracks a file or a link, or anything below a folder."""
        real = Path(self._links.own_path(path))
        folder = self._folder_to_list(real)
        if folder is None:
            return False
        if folder not in self._listings:
            self._listings[folder] = _list_tracked(folder)
        return case_folded(real.relative_to(folder).as_posix()) in self._listings[folder]

    def _folder_to_list(self, real: Path) -> Path | None:
        """Return the project or, for a path outside it, the repository: a monorepo may be huge."""
        root = Path(self._links.real_path(str(self._root)))
        if real.is_relative_to(root):
            return root
        return next((each for each in real.parents if os.path.exists(each / ".git")), None)


def _list_tracked(folder: Path) -> set[str]:
    """Return the case-folded paths of the tracked files in a folder, and of their parents."""
    # Most builds never ask, so they need not import these.
    import shutil
    import subprocess

    git = shutil.which("git")
    # Windows also looks in the current folder, which is the project. An sdist is never trusted.
    if git is None or not os.path.isabs(git) or is_sdist(folder):
        return set()
    environment = {key: value for key, value in os.environ.items() if key not in _OF_THE_CALLER}
    try:
        done = subprocess.run(
            [git, *_LIST_FILES],
            cwd=folder,
            env=environment | _OFFLINE,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError:
        return set()
    paths = set()
    for path in done.stdout.decode("utf-8", "surrogateescape").split("\0"):
        folded = case_folded(path)
        paths.update([folded, *ancestors(folded)])
    return paths
