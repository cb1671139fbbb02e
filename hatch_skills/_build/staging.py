"""Files for an archive, and a path for those that exist only in memory."""

import os
from typing import NamedTuple

_OVERWRITE = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)


class ArchivedFile(NamedTuple):
    """The fields of hatchling's `IncludedFile`, or else content that is in no file."""

    path: str
    relative_path: str
    distribution_path: str
    content: bytes | None = None
    executable: bool = False


class Stage:
    """Puts content into a scratch file at the moment that hatchling asks for its path.

    Creating or truncating a file costs half as much as archiving it, so contents of one size take
    turns in one file. If hatchling ever asks for all paths before it reads any, the audit fails.
    """

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._held: dict[str, bytes] = {}

    def path_holding(self, content: bytes, executable: bool) -> str:
        mode = 0o755 if executable else 0o644
        path = f"{self._scratch}{os.sep}{len(content)}-{mode:o}"
        if self._held.get(path) is not content:
            descriptor = os.open(path, _OVERWRITE, mode)
            try:
                written = 0
                while written < len(content):
                    written += os.write(descriptor, content[written:])
            finally:
                os.close(descriptor)
            self._held[path] = content
        return path


class StagedFile:
    """Stands in for an `IncludedFile`."""

    def __init__(self, file: ArchivedFile, stage: Stage) -> None:
        self.relative_path, self.distribution_path = file.relative_path, file.distribution_path
        self._file, self._stage = file, stage

    @property
    def path(self) -> str:
        return self._stage.path_holding(self._file.content or b"", self._file.executable)
