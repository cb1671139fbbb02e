"""The file in which `export --sync` records what it wrote into a folder.

An *owner* is the name under which the record lists a source: a package's name or, for skills in no
package, their folder's path relative to the destination.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hatch_skills._model.names import is_relative_path
from hatch_skills._model.text import decode

RECORD = ".hatch-skills.json"

# Released readers treat any other version as damage, so add optional keys instead of raising it.
_VERSION = 1
_MAX_RECORD_BYTES = 64 << 20

Written = dict[str, dict[str, Any]]
"""What one owner exported, by path: the digests of its `files`, and a skill's `name` and `kind`.

For a file with mixed line ends, `with_lf` also has its digest after conversion to LF.
"""


class ExportRecord(NamedTuple):
    formats: dict[str, dict[str, Written]]
    """What was exported, by format and then by owner. An owner with no skill left stays listed."""
    projects: dict[str, str]
    """The project's name for each owner that was exported as part of a project."""

    def as_json(self) -> dict[str, Any]:
        formats = {
            name: {owner: dict(sorted(owners[owner].items())) for owner in sorted(owners)}
            for name, owners in sorted(self.formats.items())
        }
        projects = {"projects": dict(sorted(self.projects.items()))} if self.projects else {}
        return {"version": _VERSION, "formats": formats} | projects


def read_record(folder: Path) -> ExportRecord:
    """Read a folder's export record. A missing or damaged record is returned as empty."""
    with suppress(OSError, ValueError, RecursionError, AttributeError, LookupError, TypeError):
        with open(folder / RECORD, "rb") as stream:
            document = json.loads(decode(stream.read(_MAX_RECORD_BYTES)))
        record = ExportRecord(document["formats"], dict(document.get("projects", {})))
        written = (each for owners in record.formats.values() for each in owners.values())
        if document["version"] == _VERSION and all(
            is_relative_path(path)
            and path != RECORD
            and isinstance(entry["files"], dict)
            and isinstance(entry.get("with_lf", {}), dict)
            for each in written
            for path, entry in each.items()
        ):
            return record
    return ExportRecord({}, {})
