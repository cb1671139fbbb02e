"""Compares an export's entries with what the destination holds."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hatch_skills._cli.export.formats import ExportEntry
from hatch_skills._cli.export.line_ends import Conversions, conversions, conversions_at
from hatch_skills._discovery.scan.junk import is_generated
from hatch_skills._model.export_record import RECORD
from hatch_skills._model.files import measure_path
from hatch_skills._model.names import from_os, to_os

Digests = dict[str, str]
"""The SHA-256 of each file, by its path in the destination."""

_NO_REGULAR_FILE = "link"
_REPOSITORIES = (".git", ".hg", ".svn")


class Changes(NamedTuple):
    written: dict[str, ExportEntry]
    removed: list[str]
    taken: list[str]
    """The entries that already exist and that this export did not write."""
    lost: list[str]
    """The files whose content the export would destroy."""
    abandoned: list[str]
    """The entries that are no longer wanted, but lie behind a link that leaves the folder."""
    refusal: str = ""
    """The reason why even `--force` cannot make these changes, or ""."""
    is_stale: bool = False
    """Whether `--sync --check` fails."""

    @property
    def is_empty(self) -> bool:
        return not (self.written or self.removed)

    @property
    def changed(self) -> list[str]:
        """The paths of the written entries, without the export record."""
        return [path for path in self.written if path != RECORD]


def plain_changes(folder: Path, entries: Mapping[str, ExportEntry]) -> Changes:
    """Return the changes of an export without `--sync`, which owns nothing in the folder.

    An existing shared file with the same content is left alone.
    """
    changes = Changes({}, [], [], [], [])
    for path, entry in entries.items():
        present = digests_at(folder, path)
        if entry.skill is None and is_current(folder, entry, present, entry.digests):
            continue
        changes.written[path] = entry
        if os.path.lexists(folder / to_os(path)):
            changes.taken.append(path)
            changes.lost.extend(differing(folder, present, entry.digests))
    return changes


def digests_at(folder: Path, entry: str) -> Digests:
    """Return the digests of the files at an entry's path, without generated junk.

    Links and version control folders are not entered.
    """
    path = folder / to_os(entry)
    is_special = path.exists() and not (path.is_file() or path.is_dir())
    if path.is_symlink() or is_special or (path.name in _REPOSITORIES and path.is_dir()):
        return {entry: _NO_REGULAR_FILE}
    if not path.is_dir():
        return {entry: measure_path(path)[1]} if path.exists() else {}
    names = (from_os(name) for name in sorted(os.listdir(path)))
    counted = (name for name in names if not is_generated(name))
    below = (digests_at(folder, f"{entry}/{name}") for name in counted)
    return {inner: digest for each in below for inner, digest in each.items()}


def is_current(folder: Path, entry: ExportEntry, present: Digests, wanted: Digests) -> bool:
    """Whether an entry's files have the `wanted` digests, and its scripts can be run."""
    # A module skill may have a file that is named like junk, which `present` leaves out.
    junk = (digests_at(folder, path) for path in wanted.keys() - present.keys())
    if present | {path: digest for each in junk for path, digest in each.items()} != wanted:
        return False
    scripts = (path for path, file in entry.files.items() if file.info.executable)
    return os.name == "nt" or all(os.access(folder / to_os(path), os.X_OK) for path in scripts)


def differing(folder: Path, present: Digests, *known: Digests) -> list[str]:
    """Return the `present` files that match no `known` digest, with either kind of line end."""
    return [
        path
        for path, digest in present.items()
        if digest not in (digests := [each.get(path) for each in known])
        and not any(each in digests for each in _conversions(folder, path, digest) or ())
    ]


def acceptable_digests(
    folder: Path, entry: ExportEntry, present: Digests, recorded: Digests
) -> Digests:
    """Return an entry's digests, but accept a copy that differs only in git's line ends."""
    digests = dict(entry.digests)
    for path in [path for path in digests if present.get(path, digests[path]) != digests[path]]:
        source = conversions(entry.files[path].chunks())
        if source and source == _conversions(folder, path, present[path]):
            # The copy is unedited and the source has changed to LF, perhaps to fix a script.
            is_corrected = recorded.get(path) == present[path] and digests[path] != source.crlf
            if not is_corrected:
                digests[path] = present[path]
    return digests


def _conversions(folder: Path, path: str, digest: str) -> Conversions | None:
    return None if digest == _NO_REGULAR_FILE else conversions_at(folder / to_os(path))
