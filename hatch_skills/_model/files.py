"""Where a skill's bytes live, and how to read them."""

import io
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import IO, NamedTuple

from hatch_skills._model.text import is_text
from hatch_skills.exceptions import SkillError


class FileInfo(NamedTuple):
    size: int
    executable: bool = False
    sha256: str | None = None
    """Known beforehand only for files that a manifest lists."""


class FileSource:
    """A tree of files, such as a skill's, that lives in a package, in a folder or in memory."""

    __slots__ = ()

    def listing(self) -> Mapping[str, FileInfo]:
        raise NotImplementedError

    def __contains__(self, path: str) -> bool:
        return path in self.listing()

    def open(self, path: str) -> IO[bytes]:
        """Open a listed path."""
        raise NotImplementedError

    def stored(self) -> "FileSource":
        """Return the files exactly as the wheel holds them, even if `open` rewrites `SKILL.md`."""
        return self

    def unlisted(self) -> list[str]:
        """Return the files that are in the source's folder but not in its manifest."""
        return []

    def fingerprint(self) -> Hashable:
        """Return a value that two sources share only if their content is equal.

        Computing it reads no file, and the value holds no file content.
        """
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
        return self._digest

    @cached_property
    def _digest(self) -> bytes:
        return digest_of((path, info, self._contents[path]) for path, info in self._listing.items())


class File:
    """A file of a `FileSource`. A failure to read it is a `SkillError` that names its owner."""

    __slots__ = ("_owner", "_source", "info", "path")

    def __init__(self, source: FileSource, path: str, owner: str) -> None:
        self.path = path
        self.info = source.listing()[path]
        self._source = source
        self._owner = owner

    def __str__(self) -> str:
        return f"{self.path!r} of {self._owner}"

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self._source.open(self.path) as stream:
                yield stream
        except SkillError:
            raise
        # Folders, zips and their decompressors share no narrower base class.
        except Exception as error:
            cause = "the file is missing" if is_missing_file_error(error) else str(error)
            raise SkillError(
                f"Cannot read {self}: {cause}. Restore the file, or reinstall the package."
            ) from error

    def read(self, limit: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(limit)

    def chunks(self) -> Iterator[bytes]:
        """Yield the content in chunks. An exception in the caller's loop is not wrapped."""
        with self.open() as stream:
            while chunk := stream.read(1 << 18):
                yield chunk

    def is_text(self) -> bool:
        with self.open() as stream:
            return is_text(stream)

    def measure(self) -> tuple[int, str]:
        with self.open() as stream:
            return measure(stream)

    def digest(self) -> str:
        """Return the SHA-256 from the manifest or, without a manifest, from the content."""
        return self.info.sha256 or self.measure()[1]


def files_in(source: FileSource, owner: str) -> dict[str, File]:
    return {path: File(source, path, owner) for path in source.listing()}


def in_memory(files: Mapping[str, File]) -> MemoryFiles:
    executable = frozenset(path for path, file in files.items() if file.info.executable)
    return MemoryFiles({path: file.read() for path, file in files.items()}, executable)


def digest_of(files: Iterable[tuple[str, object, bytes]]) -> bytes:
    """Hash many files into one digest, given each file's path, metadata and known content."""
    import hashlib

    digest = hashlib.sha256()
    for path, facts, content in files:
        digest.update(ascii((path, facts, len(content))).encode() + content)
    return digest.digest()


def is_missing_file_error(error: BaseException | None) -> bool:
    return isinstance(error, FileNotFoundError | KeyError)


def measure(stream: IO[bytes]) -> tuple[int, str]:
    """Return the size and SHA-256 of a stream, in constant memory."""
    import hashlib

    size, digest = 0, hashlib.sha256()
    while chunk := stream.read(1 << 18):
        size += len(chunk)
        digest.update(chunk)
    return size, digest.hexdigest()


def measure_path(path: str | os.PathLike[str]) -> tuple[int, str]:
    with open(path, "rb", buffering=0) as stream:
        return measure(stream)
