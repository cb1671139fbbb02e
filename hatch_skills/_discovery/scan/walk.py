"""Lists the files under a skills folder that may ship, and says why the others may not."""

import os
import re
import stat
from collections.abc import Callable
from typing import NamedTuple

from hatch_skills._discovery import limits
from hatch_skills._discovery.results import SourceFile, unreadable
from hatch_skills._discovery.scan.ignored import not_selected
from hatch_skills._discovery.scan.junk import ENVIRONMENT_MARKS, is_environment, is_junk, is_secret
from hatch_skills._model.names import case_folded, from_os, is_skill_file
from hatch_skills._model.problems import Code, FatalProblemError, Problem

_NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*\\\x00-\x1f]|[. ]\Z|\A(?:con|prn|aux|nul|com[1-9]|lpt[1-9]) *(?:\.|\Z)', re.IGNORECASE
)
_SURROGATE = re.compile("[\ud800-\udfff]")

PathFilter = Callable[[str], bool]


class Directory(NamedTuple):
    path: str
    display_path: str
    manifest_source: str
    inner: str = ""
    """Its path inside the skills folder, with a final slash unless it is that folder."""


class Listing(NamedTuple):
    files: dict[str, SourceFile]
    directories: dict[str, Directory]
    left_out: list[str]


class Walker:
    """Lists directories, and collects the problems of what it leaves out.

    `excludes` takes a path inside the skills folder, and `selects` an absolute one.
    """

    def __init__(self, excludes: PathFilter | None = None, selects: PathFilter | None = None):
        self._excludes = excludes
        self._selects = selects
        self._problems: list[Problem] = []
        self._unselected: dict[str, str] = {}
        self._shipping_directories: set[str] = set()

    def problems(self) -> list[Problem]:
        return [*self._problems, *not_selected(self._unselected, self._shipping_directories)]

    def listing(self, directory: Directory) -> Listing:
        listing = Listing({}, {}, [])
        try:
            with os.scandir(directory.path) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            raise FatalProblemError(unreadable(directory.display_path, error)) from None
        if directory.inner and _is_only_an_environment([entry.name for entry in entries]):
            return listing
        spellings: dict[str, str] = {}
        for entry in entries:
            name = from_os(entry.name)
            if is_junk(name):
                continue
            admitted = self._admit(entry, name, directory)
            if admitted is None or not self._has_usable_name(
                name, admitted.display_path, spellings
            ):
                listing.left_out.append(name)
            elif isinstance(admitted, Directory):
                listing.directories[name] = admitted
            else:
                listing.files[name] = admitted
        if listing.files:
            self._shipping_directories.add(directory.display_path)
        return listing

    def skill_tree(self, top: Directory, listing: Listing) -> dict[str, SourceFile]:
        """Every file of a packaged skill, by its path inside the skill."""
        files: dict[str, SourceFile] = {}
        size = 0
        pending = [("", listing)]
        while pending:
            prefix, listing = pending.pop()
            for name, file in listing.files.items():
                files[prefix + name] = file
                size += file.size
            if len(files) > limits.SKILL_FILES:
                raise _too_big(top, f"{limits.SKILL_FILES:,} files")
            if size > limits.SKILL_BYTES:
                raise _too_big(top, f"{limits.SKILL_BYTES >> 30} GiB")
            if listing.directories and prefix.count("/") >= limits.FOLDER_LEVELS:
                raise _too_big(top, f"{limits.FOLDER_LEVELS} folders deep")
            for name, directory in listing.directories.items():
                pending.append((f"{prefix}{name}/", self.listing(directory)))
        return files

    def _admit(
        self, entry: os.DirEntry[str], name: str, parent: Directory
    ) -> SourceFile | Directory | None:
        display_path, inner = f"{parent.display_path}/{name}", parent.inner + name
        manifest_source = f"{parent.manifest_source}/{name}"
        if self._excludes and self._excludes(f"{inner}/" if os.path.isdir(entry.path) else inner):
            return None
        try:
            status = entry.stat(follow_symlinks=False)
        except OSError as error:
            self._problems.append(unreadable(display_path, error))
            return None
        is_directory = stat.S_ISDIR(status.st_mode)
        if is_directory and is_secret(name) and is_environment(entry.path):
            return None
        if problem := _reason_to_leave_out(name, display_path, status):
            self._problems.append(problem)
        elif is_directory:
            return Directory(entry.path, display_path, manifest_source, f"{inner}/")
        elif self._selects and not self._selects(entry.path):
            self._unselected[display_path] = inner
        elif not os.access(entry.path, os.R_OK):
            self._problems.append(unreadable(display_path, PermissionError(0, "Permission denied")))
        else:
            return source_file(entry.path, display_path, manifest_source, status)
        return None

    def _has_usable_name(self, name: str, display_path: str, spellings: dict[str, str]) -> bool:
        if not name.isascii() and _SURROGATE.search(name):
            self._problems.append(
                Code.FILE_NAME(display_path, "the name is not valid UTF-8", "rename it")
            )
            return False
        if (other := spellings.setdefault(case_folded(name), display_path)) != display_path:
            self._problems.append(case_clash(display_path, other))
            return False
        if not is_valid_on_windows(name):
            self._problems.append(
                Code.WINDOWS_NAME(
                    display_path,
                    "Windows cannot hold a file of this name, so the wheel will not install there",
                    'rename it: no <>:"|?*\\, no final dot or space, no device name such as aux',
                )
            )
        return True


def source_file(path: str, display_path: str, source: str, status: os.stat_result) -> SourceFile:
    executable = bool(status.st_mode & stat.S_IXUSR)
    return SourceFile(path, display_path, source, status.st_size, status.st_mtime_ns, executable)


def is_valid_on_windows(name: str) -> bool:
    return _NOT_ON_WINDOWS.search(name) is None


def case_clash(display_path: str, other: str) -> Problem:
    return Code.CASE_CLASH(
        display_path,
        f"it differs from {other} only in letter case or Unicode form, "
        "so one would replace the other on macOS and Windows",
        "rename one of them",
    )


def _is_only_an_environment(names: list[str]) -> bool:
    """A skill must not vanish because somebody ran `python -m venv .` in it."""
    return not ENVIRONMENT_MARKS.isdisjoint(names) and not any(map(is_skill_file, names))


def _reason_to_leave_out(name: str, display_path: str, status: os.stat_result) -> Problem | None:
    if is_secret(name):
        return Code.SECRET_FILE(
            display_path,
            "it may hold secrets, so it is left out",
            "move it out of the skills folder, or rename it to .env.example if it is a template",
        )
    if stat.S_ISLNK(status.st_mode) or _is_junction(status):
        return Code.SYMLINK(
            display_path,
            "symbolic links are never followed, so it is left out",
            "replace the link with a copy, or add it to the hook's `exclude`",
        )
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        return Code.SPECIAL_FILE(
            display_path,
            "it is a socket, pipe or device, so it is left out",
            "delete it, or add it to the hook's `exclude`",
        )
    return None


def _is_junction(status: os.stat_result) -> bool:
    """Windows' other kind of link to a folder."""
    return os.name == "nt" and getattr(status, "st_reparse_tag", 0) == 0xA0000003


def _too_big(skill: Directory, limit: str) -> FatalProblemError:
    return FatalProblemError(
        Code.LIMIT(
            skill.display_path,
            f"the skill is over the limit of {limit}",
            "move what the model does not need out of it, or list that in the hook's `exclude`",
        )
    )
