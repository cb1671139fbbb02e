"""Symbolic links, Windows junctions, and links that git checked out as text."""

import os
import re
import stat
from functools import cache

from hatch_skills._discovery.results import SourceFile, Tracked
from hatch_skills._model.names import is_skill_file

RESTORE_LINK = "replace it with a copy of what it points to"

_MAX_TARGET_BYTES = 255
_NO_NAMES = ("", os.curdir, os.pardir)
_IO_REPARSE_TAG_MOUNT_POINT = 0xA0000003
_PATH = re.compile(r"[\w./-]*[./][\w-]+")


def is_link(path: str, status: os.stat_result | None = None) -> bool:
    """Whether a path is a symbolic link or a Windows junction. `status` saves an `lstat`."""
    try:
        status = status or os.lstat(path)
    except OSError:
        return False
    is_junction = getattr(status, "st_reparse_tag", 0) == _IO_REPARSE_TAG_MOUNT_POINT
    return stat.S_ISLNK(status.st_mode) or is_junction


def link_and_target(path: str) -> list[str]:
    """Return a path and, if it is a link, the real path of what it points to."""
    return [path, os.path.realpath(path)] if is_link(path) else [path]


class LinkResolver:
    """Resolves the links in absolute paths, and examines each folder only once."""

    def __init__(self) -> None:
        self._real_folder = cache(self.real_path)

    def real_path(self, path: str) -> str:
        # Windows also expands short names and corrects letter case.
        if os.name == "nt" or os.path.basename(path) in _NO_NAMES or is_link(path):
            return os.path.realpath(path)
        return self.own_path(path)

    def own_path(self, path: str) -> str:
        """Resolve only the folders above a path, so that a link stays itself."""
        parent, name = os.path.split(path)
        return os.path.join(self._real_folder(parent), name)

    def both_paths(self, path: str) -> set[str]:
        return {self.own_path(path), self.real_path(path)}


def link_as_text(file: SourceFile, tracked: Tracked | None = None) -> str | None:
    """Return the target, if git wrote this file in place of a link, as it does on Windows."""
    # A file in memory is a stranger's, whose text must not probe our disk.
    if not os.path.isabs(file.path) or not 0 < file.size <= _MAX_TARGET_BYTES:
        return None
    target = file.read().decode("utf-8", "replace")
    if not target.isprintable():
        return None
    exists = os.path.exists(os.path.join(os.path.dirname(file.path), target))
    if exists and _reads_as_link(file.path, target):
        return target
    # A file such as `default.txt` may just hold a sibling's name, so only git can tell.
    may_be_link = exists or _PATH.fullmatch(target)
    return target if may_be_link and tracked and tracked.has_link(file.path) else None


def _reads_as_link(path: str, text: str) -> bool:
    """Whether the text of a file, which names another file, can hardly be its real content."""
    is_page = text.endswith(".md") and (text[0] == "." or path.lower().endswith(".md"))
    return is_page or text.startswith(("./", "../"))


def has_skill_below(folder: str) -> bool:
    return any(any(map(is_skill_file, names)) for _, _, names in os.walk(folder))
