"""Keeps an export current, with a record of what each source wrote."""

import json
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from hatch_skills._cli.export.folder import Changes, differing, digests_at, digests_of, is_current
from hatch_skills._cli.export.formats import Entries, Entry, json_entry
from hatch_skills._model.names import is_relative_path, to_os
from hatch_skills._model.text import decode

RECORD = ".hatch-skills.json"

_VERSION = 1
_MAX_RECORD_BYTES = 64 << 20

Written = dict[str, dict[str, Any]]
"""By entry: the digests of its `files` and, for a skill, its `name` and `kind`."""


class Record:
    """What has been written into a folder in one format, by source."""

    def __init__(self, folder: Path, format_name: str) -> None:
        self._folder = folder
        self._before = _read(folder)
        self._format_name = format_name
        self.sources: dict[str, Written] = dict(self._before.get(format_name, {}))

    def written_by(self, sources: Collection[str]) -> Written:
        return {p: each for name in sources for p, each in self.sources.get(name, {}).items()}

    def changes(self, wanted: Mapping[str, Entries], kept: Collection[str]) -> Changes:
        """Return what makes the folder hold each source's entries. Those in `kept` stay too."""
        entries = {path: entry for each in wanted.values() for path, entry in each.items()}
        ours, theirs = self.written_by(wanted), self.written_by(self.sources.keys() - wanted.keys())
        changes, unclaimed = Changes({}, [], [], []), set()
        for path, entry in entries.items():
            if self._update(path, entry, ours.get(path), path in theirs, changes):
                unclaimed.add(path)
        for path in sorted(ours.keys() - entries.keys() - theirs.keys() - set(kept)):
            if os.path.lexists(self._folder / to_os(path)):
                changes.removed.append(path)
                changes.lost.extend(differing(digests_at(self._folder, path), ours[path]["files"]))

        for name, written in self.sources.items():
            is_gone = written.keys() - set(kept) if name in wanted else changes.written.keys()
            self.sources[name] = {p: each for p, each in written.items() if p not in is_gone}
        for name, own in wanted.items():
            claimed = {p: _described(entry) for p, entry in own.items() if p not in unclaimed}
            self.sources[name] = self.sources.get(name, {}) | claimed
        changes.written.update(self._as_entry())
        return changes

    def _update(
        self,
        path: str,
        entry: Entry,
        recorded: dict[str, Any] | None,
        is_theirs: bool,
        changes: Changes,
    ) -> bool:
        """Add an entry's change, if it needs one. Return True if it stays somebody else's."""
        present = digests_at(self._folder, path)
        # Several sources may share a file, and so may the user, as long as they agree on it.
        if (recorded or entry.skill is None) and is_current(self._folder, entry, present):
            return not (recorded or is_theirs)
        changes.written[path] = entry
        is_only_ours = recorded is not None and not is_theirs
        if present and not is_only_ours:
            changes.taken.append(path)
        known = recorded["files"] if recorded and is_only_ours else {}
        changes.lost.extend(differing(present, digests_of(entry), known))
        return False

    def _as_entry(self) -> Entries:
        """Return nothing if the record stays as it is."""
        sources = {
            name: dict(sorted(each.items())) for name, each in sorted(self.sources.items()) if each
        }
        after = dict(sorted((self._before | {self._format_name: sources}).items()))
        return (
            {}
            if after == self._before
            else json_entry(RECORD, {"version": _VERSION, "formats": after})
        )


def _described(entry: Entry) -> dict[str, Any]:
    skill = {"name": entry.skill.name, "kind": entry.skill.kind} if entry.skill else {}
    return skill | {"files": digests_of(entry)}


def _read(folder: Path) -> dict[str, dict[str, Written]]:
    """A record that is missing or damaged, or that leads out of the folder, claims nothing."""
    with suppress(OSError, ValueError, RecursionError, AttributeError, LookupError, TypeError):
        with open(folder / RECORD, "rb") as stream:
            document = json.loads(decode(stream.read(_MAX_RECORD_BYTES)))
        formats: dict[str, dict[str, Written]] = document["formats"]
        written = (each for sources in formats.values() for each in sources.values())
        if document["version"] == _VERSION and all(
            _is_inside(folder, path) and isinstance(entry["files"], dict)
            for each in written
            for path, entry in each.items()
        ):
            return formats
    return {}


def _is_inside(folder: Path, path: str) -> bool:
    # The entry itself may be a link, which is replaced and not followed.
    above = (folder / to_os(path)).parent.resolve()
    return is_relative_path(path) and path != RECORD and above.is_relative_to(folder.resolve())
