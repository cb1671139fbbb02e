"""Compares an export's entries with what the destination holds."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hatch_skills._cli.export.formats import Entry
from hatch_skills._discovery.scan.junk import is_junk
from hatch_skills._model.files import measure_path
from hatch_skills._model.names import from_os, to_os

Digests = dict[str, str]
"""The SHA-256 of each file, by its path in the destination."""

_NO_REGULAR_FILE = "link"
# These never ship either, but unlike other junk they hold a user's work.
_REPOSITORIES = (".git", ".hg", ".svn")


class Changes(NamedTuple):
    written: dict[str, Entry]
    removed: list[str]
    taken: list[str]
    """The entries that are there and are not this export's to replace."""
    lost: list[str]
    """The files whose content would be gone."""

    @property
    def is_empty(self) -> bool:
        return not (self.written or self.removed)


def plain_changes(folder: Path, entries: Mapping[str, Entry]) -> Changes:
    """Without a record, nothing that is there is ours. An equal shared file can stay."""
    changes = Changes({}, [], [], [])
    for path, entry in entries.items():
        present = digests_at(folder, path)
        if entry.skill is None and is_current(folder, entry, present):
            continue
        changes.written[path] = entry
        if os.path.lexists(folder / to_os(path)):
            changes.taken.append(path)
            changes.lost.extend(differing(present, digests_of(entry)))
    return changes


def digests_of(entry: Entry) -> Digests:
    return {path: entry.files[path].digest() for path in sorted(entry.files)}


def digests_at(folder: Path, entry: str) -> Digests:
    """Return what is at an entry's path, junk aside. No link or repository is entered."""
    path = folder / to_os(entry)
    is_special = path.exists() and not (path.is_file() or path.is_dir())
    if path.is_symlink() or is_special or (path.name in _REPOSITORIES and path.is_dir()):
        return {entry: _NO_REGULAR_FILE}
    if not path.is_dir():
        return {entry: measure_path(path)[1]} if path.exists() else {}
    names = (from_os(name) for name in sorted(os.listdir(path)))
    counted = (name for name in names if name in _REPOSITORIES or not is_junk(name))
    below = (digests_at(folder, f"{entry}/{name}") for name in counted)
    return {inner: digest for each in below for inner, digest in each.items()}


def is_current(folder: Path, entry: Entry, present: Digests) -> bool:
    # A module skill may have a file that is called like junk, which `present` leaves out.
    wanted = digests_of(entry)
    junk = (digests_at(folder, path) for path in wanted.keys() - present.keys())
    if present | {path: digest for each in junk for path, digest in each.items()} != wanted:
        return False
    scripts = (path for path, file in entry.files.items() if file.info.executable)
    return os.name == "nt" or all(os.access(folder / to_os(path), os.X_OK) for path in scripts)


def differing(present: Digests, *known: Digests) -> list[str]:
    """Return the files whose content none of `known` has."""
    return [p for p, digest in present.items() if all(each.get(p) != digest for each in known)]
