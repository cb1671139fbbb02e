"""The file in which `export --sync` records what it wrote into a folder.

An *owner* is the name under which the record lists a source: a package's name or, for skills in no
package, their folder's path relative to the destination.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

from hatch_skills._model.names import is_relative_path
from hatch_skills._model.text import decode
from hatch_skills.exceptions import SkillError

EXPORT_RECORD = ".hatch-skills.json"

# Released readers treat any other version as damage, so add optional keys instead of raising it.
_VERSION = 1
_MAX_RECORD_BYTES = 64 << 20

Digests = dict[str, str]
"""The SHA-256 of each file, by its path in the destination."""


class RecordedEntry(NamedTuple):
    """A file or a folder as it was exported. Only a skill has a `name` and a `kind`."""

    name: str | None
    kind: str | None
    files: Digests
    with_lf: Digests
    """The digests of the files with mixed line ends, after conversion to LF."""
    unknown: dict[str, Any]
    """The keys that a later release has added."""

    def as_json(self) -> dict[str, Any]:
        skill = {"name": self.name, "kind": self.kind} if self.name else {}
        with_lf = {"with_lf": self.with_lf} if self.with_lf else {}
        return {**skill, "files": self.files, **with_lf, **self.unknown}


Holdings = dict[str, dict[str, RecordedEntry]]
"""What was exported in one format, by owner and path. An owner with no skill left stays listed."""


class ExportRecord(NamedTuple):
    formats: dict[str, Holdings]
    projects: dict[str, str]
    """The project's name for each owner that was exported as part of a project."""

    def as_json(self) -> dict[str, Any]:
        formats: dict[str, Any] = {}
        for name, holdings in sorted(self.formats.items()):
            formats[name] = {}
            for owner, entries in sorted(holdings.items()):
                formats[name][owner] = {path: entries[path].as_json() for path in sorted(entries)}
        projects = {"projects": dict(sorted(self.projects.items()))} if self.projects else {}
        return {"version": _VERSION, "formats": formats} | projects


def read_export_record(folder: Path) -> ExportRecord:
    """Read a folder's export record. A missing or damaged record is returned as empty."""
    try:
        with open(folder / EXPORT_RECORD, "rb") as stream:
            return _parse(json.loads(decode(stream.read(_MAX_RECORD_BYTES))))
    except PermissionError as error:
        # To take it for missing would drop the entries of all other sources.
        raise SkillError(f"Cannot read {error.filename}. Make it readable for this user.") from None
    except (OSError, ValueError, RecursionError, AttributeError, LookupError, TypeError):
        return ExportRecord({}, {})


def _parse(document: Any) -> ExportRecord:
    if document["version"] != _VERSION:
        raise ValueError("unknown version")
    formats: dict[str, Holdings] = {}
    for name, holdings in document["formats"].items():
        formats[name] = {}
        for owner, entries in holdings.items():
            formats[name][owner] = {path: _parse_entry(path, raw) for path, raw in entries.items()}
    return ExportRecord(formats, dict(document.get("projects", {})))


def _parse_entry(path: str, stored: Any) -> RecordedEntry:
    if path == EXPORT_RECORD or not is_relative_path(path):
        raise ValueError("a path that no export writes")
    rest = {**stored}  # `**` raises for anything but a mapping.
    files, with_lf = {**rest.pop("files")}, {**rest.pop("with_lf", {})}
    return RecordedEntry(rest.pop("name", None), rest.pop("kind", None), files, with_lf, rest)
