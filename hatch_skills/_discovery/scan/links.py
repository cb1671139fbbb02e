"""Symbolic links, Windows junctions, and links that git checked out as text."""

import json
import os
import posixpath
import re
import stat
from functools import cache

from hatch_skills._discovery.results import SourceFile
from hatch_skills._model.names import is_skill_file
from hatch_skills._model.problems import Code, Problem

RESTORE_LINK = "replace it with a copy of what it points to"

_MAX_TARGET_BYTES = 255
_NO_NAMES = ("", os.curdir, os.pardir)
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


def link_as_text(file: SourceFile) -> str | None:
    """Return the target, if git wrote this file in place of a link, as it does on Windows."""
    if not os.path.isabs(file.path):
        return None  # It is only in memory, and a stranger's text must not probe our disk.
    if not 0 < file.size <= _MAX_TARGET_BYTES or not _TARGET.fullmatch(content := file.read()):
        return None
    target = content.decode("utf-8", "replace")
    # Require `.md` or a leading dot: a file like `default.txt` may just hold a sibling's name.
    is_plausible = target.startswith(".") or file.path.lower().endswith(".md")
    exists = os.path.exists(os.path.join(os.path.dirname(file.path), target))
    return target if is_plausible and exists else None


def link_problem(link: SourceFile, target: str, is_text: bool) -> Problem:
    """Report a link that is left out, with the way to ship what it leads to."""
    cause = f"it is a link to {target}, and links are never followed, so it is left out"
    if is_text:
        cause = f"it is a link to {target} that git checked out as text, so it is left out"
    fix = RESTORE_LINK
    if not os.path.isabs(target) and has_skill_below(
        os.path.join(os.path.dirname(link.path), target)
    ):
        folder = posixpath.normpath(f"{link.display_path}/../{target.replace(os.sep, '/')}")
        quoted = json.dumps(folder, ensure_ascii=False)
        fix = f"delete it, and list {quoted} in the hook's `paths`, beside your skills folder"
    return Code.SYMLINK(link.display_path, cause, f"{fix}; or add it to the hook's `exclude`")


def has_skill_below(folder: str) -> bool:
    return any(any(map(is_skill_file, names)) for _, _, names in os.walk(folder))
