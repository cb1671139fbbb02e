"""A scratch folder for one archive, and the clean-up that hatchling skips when it fails."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def workspace(output: str, builder: Any) -> Iterator[str]:
    before = _artifacts(output, builder.artifact_project_id)
    with tempfile.TemporaryDirectory(prefix="hatch-skills-") as scratch:
        # Hatchling drafts the archive in a temporary file. Here, that goes when the folder does.
        default, tempfile.tempdir = tempfile.tempdir, scratch
        try:
            yield scratch
        except BaseException:
            for path, _ in _artifacts(output, builder.artifact_project_id) - before:
                os.remove(path)
            raise
        finally:
            tempfile.tempdir = default


def _artifacts(output: str, prefix: str) -> set[tuple[str, int]]:
    with os.scandir(output) as entries:
        return {
            (entry.path, entry.stat().st_mtime_ns)
            for entry in entries
            if entry.name.startswith(prefix) and entry.is_file()
        }
