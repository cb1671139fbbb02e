"""Symbolic links, Windows junctions, and links that git checked out as text."""

import os
import re
import stat
from collections.abc import Callable
from functools import cache

from hatch_skills._discovery.results import SourceFile

RESTORE_LINK = "replace it with a copy of what it points to"

_MAX_TARGET_BYTES = 255
_IO_REPARSE_TAG_MOUNT_POINT = 0xA0000003
_TARGET = re.compile(rb"(?:\.\.?/[^\0\r\n]+)|[^\0\r\n]+\.md")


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


def link_resolver() -> Callable[[str], str]:
    """Return a cached `os.path.realpath`, which examines each folder only once."""

    @cache
    def real_path(path: str) -> str:
        parent, name = os.path.split(path)
        # Windows also expands short names and corrects letter case.
        if os.name == "nt" or name in ("", os.curdir, os.pardir) or is_link(path):
            return os.path.realpath(path)
        return os.path.join(real_path(parent), name)

    return real_path


def link_as_text(file: SourceFile) -> str | None:
    """Return the target, if git wrote this file in place of a link, as it does on Windows."""
    if not 0 < file.size <= _MAX_TARGET_BYTES or not _TARGET.fullmatch(content := file.read()):
        return None
    target = content.decode("utf-8", "replace")
    # Require `.md` or a leading dot: a file like `default.txt` may just hold a sibling's name.
    is_plausible = target.startswith(".") or file.path.lower().endswith(".md")
    exists = os.path.exists(os.path.join(os.path.dirname(file.path), target))
    return target if is_plausible and exists else None
