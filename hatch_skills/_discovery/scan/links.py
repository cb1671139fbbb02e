"""Symbolic links, and what stands in for them where a system has none."""

import os
import re
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from hatch_skills._discovery.results import SourceFile

RESTORE_LINK = "replace it with a copy of what it points to"

_MAX_TARGET_BYTES = 255
_IO_REPARSE_TAG_MOUNT_POINT = 0xA0000003
_TARGET = re.compile(rb"(?:\.\.?/[^\0\r\n]+)|[^\0\r\n]+\.md")


def is_link(status: os.stat_result) -> bool:
    """A junction is Windows' other kind of link to a folder."""
    is_junction = getattr(status, "st_reparse_tag", 0) == _IO_REPARSE_TAG_MOUNT_POINT
    return stat.S_ISLNK(status.st_mode) or is_junction


def link_resolver() -> Callable[[str], str]:
    """Return a function that resolves the links in a path, and examines each folder only once."""

    @cache
    def real(path: str) -> str:
        parent, name = os.path.split(path)
        with suppress(OSError):
            if name not in ("", os.curdir, os.pardir) and not is_link(os.lstat(path)):
                return os.path.join(real(parent), name)
        return os.path.realpath(path)

    return real


def link_as_text(file: SourceFile) -> str | None:
    """Return the target, if git wrote this file in place of a link, as it does on Windows."""
    if not 0 < file.size <= _MAX_TARGET_BYTES or not _TARGET.fullmatch(content := file.read()):
        return None
    target = content.decode("utf-8", "replace")
    # `default.txt` may well hold the name of a sibling.
    is_plausible = target.startswith(".") or file.path.lower().endswith(".md")
    exists = os.path.exists(os.path.join(os.path.dirname(file.path), target))
    return target if is_plausible and exists else None
