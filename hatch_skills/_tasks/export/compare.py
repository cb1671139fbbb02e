"""Compares an export's entries with what the destination holds."""

import os
from pathlib import Path
from typing import NamedTuple

from hatch_skills._discovery.scan.junk import is_generated
from hatch_skills._model.export_record import Digests, RecordedEntry
from hatch_skills._model.files import measure_path
from hatch_skills._tasks.export.formats import ExportEntry
from hatch_skills._tasks.export.line_ends import Conversions, conversions, conversions_at
from hatch_skills.exceptions import SkillError

_NO_REGULAR_FILE = "link"
_REPOSITORIES = (".git", ".hg", ".svn")


class ExportedFiles(NamedTuple):
    """Files of the destination at or below an entry's path, with their digests."""

    folder: Path
    digests: Digests

    def is_current(self, entry: ExportEntry, wanted: Digests) -> bool:
        """Whether the files have the `wanted` digests, and the entry's scripts can be run."""
        present = dict(self.digests)
        # A module skill may have a file that is named like junk.
        for path in wanted.keys() - present.keys():
            present |= _digests_at(self.folder, path)
        if present != wanted:
            return False
        scripts = [path for path, file in entry.files.items() if file.info.executable]
        return os.name == "nt" or all(os.access(self.folder / s, os.X_OK) for s in scripts)

    def differing(self, *known: Digests) -> list[str]:
        """Return the files that match no `known` digest, with either kind of line end."""
        paths = []
        for path, digest in self.digests.items():
            accepted = [digests.get(path) for digests in known]
            if digest in accepted:
                continue
            converted = self._conversions(path)
            if not converted or (converted.lf not in accepted and converted.crlf not in accepted):
                paths.append(path)
        return paths

    def acceptable_digests(self, entry: ExportEntry, recorded: RecordedEntry | None) -> Digests:
        """Return an entry's digests, but accept a file that differs only in git's line ends."""
        accepted, written = dict(entry.digests), recorded.files if recorded else {}
        for path, digest in entry.digests.items():
            present = self.digests.get(path, digest)
            if present == digest:
                continue
            source = conversions(entry.files[path].chunks())
            if source and source == self._conversions(path):
                # The copy is unedited and the source has changed to LF, perhaps to fix a script.
                is_corrected = written.get(path) == present and digest != source.crlf
                if not is_corrected:
                    accepted[path] = present
        return accepted

    def _conversions(self, path: str) -> Conversions | None:
        if self.digests.get(path) == _NO_REGULAR_FILE:
            return None
        return conversions_at(self.folder / path)


def exported_at(folder: Path, path: str) -> ExportedFiles:
    try:
        return ExportedFiles(folder, _digests_at(folder, path))
    except PermissionError as error:
        raise SkillError(
            f"Cannot read {error.filename}, so nothing was written. Make it readable for this "
            "user, or move it away."
        ) from None


def _digests_at(folder: Path, entry: str) -> Digests:
    """Hash the files at a path, but for generated junk. Links and repositories are not entered."""
    path = folder / entry
    if path.is_symlink():
        return {entry: _NO_REGULAR_FILE}
    if not path.exists():
        return {}
    if path.is_file():
        return {entry: measure_path(path)[1]}
    if not path.is_dir() or path.name in _REPOSITORIES:
        return {entry: _NO_REGULAR_FILE}
    digests: Digests = {}
    for name in sorted(os.listdir(path)):
        if not is_generated(name):
            digests |= _digests_at(folder, f"{entry}/{name}")
    return digests
