"""Where a skill's bytes live."""

import io
from collections.abc import Hashable, Mapping
from typing import IO, NamedTuple


class FileInfo(NamedTuple):
    size: int
    executable: bool = False
    sha256: str | None = None
    """Known beforehand only for files that a manifest lists."""


class FileSource:
    """The files of one skill, `SKILL.md` among them: in a package, in a folder or in memory."""

    __slots__ = ()

    def listing(self) -> Mapping[str, FileInfo]:
        raise NotImplementedError

    def open(self, path: str) -> IO[bytes]:
        """Open a listed path."""
        raise NotImplementedError

    def unlisted(self) -> list[str]:
        """Return the files that stand among the listed ones and should not."""
        return []

    def fingerprint(self) -> Hashable:
        """Return a value that two sources share only if their content is equal. Reads no file."""
        return self


class MemoryFiles(FileSource):
    def __init__(self, contents: dict[str, bytes], executable: frozenset[str] = frozenset()):
        self._contents = contents
        self._listing = {
            path: FileInfo(len(data), path in executable) for path, data in contents.items()
        }

    def listing(self) -> Mapping[str, FileInfo]:
        return self._listing

    def open(self, path: str) -> IO[bytes]:
        return io.BytesIO(self._contents[path])

    def fingerprint(self) -> Hashable:
        return tuple(self._contents.items())


def measure(stream: IO[bytes]) -> tuple[int, str]:
    """The size and SHA-256 of a stream, in constant memory."""
    import hashlib

    size, digest = 0, hashlib.sha256()
    while chunk := stream.read(1 << 18):
        size += len(chunk)
        digest.update(chunk)
    return size, digest.hexdigest()
