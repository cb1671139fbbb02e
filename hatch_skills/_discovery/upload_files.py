"""Takes the files of an upload into memory: from a zip, a folder, a file or a mapping."""

import os
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from functools import partial
from io import BufferedReader, BytesIO, FileIO
from pathlib import Path
from typing import Any, NamedTuple

from hatch_skills._discovery.results import unreadable
from hatch_skills._discovery.scan.junk import files_below, without_junk_paths
from hatch_skills._discovery.scan.links import is_link
from hatch_skills._discovery.scan.memory import MemoryFile
from hatch_skills._discovery.unpack import STREAMABLE, over_limit, reading, safe_path
from hatch_skills._model import limits
from hatch_skills._model.problems import Code, FatalProblemError
from hatch_skills.exceptions import InvalidValueError

Upload = bytes | str | os.PathLike[str] | Mapping[str, str | bytes]

_ZIP_AGAIN = "zip the skill's folder again, without a password, and upload that"
_RENAME = "give each file a path of its own, such as refunds/SKILL.md"
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
# Room for the names of the most files, and of a twin for each that Finder adds.
_MAX_DIRECTORY_BYTES = 8 << 20


class _Member(NamedTuple):
    """A file that has not been read yet."""

    name: str
    size: int
    read: Callable[[], bytes]
    mode: int = stat.S_IFREG


def files_of(upload: Upload, max_bytes: int) -> dict[str, MemoryFile]:
    """Return the files by their path, without junk. Raise `FatalProblemError` for a bad upload."""
    if isinstance(upload, Mapping):
        return _read(_of_mapping(upload), max_bytes)
    if isinstance(upload, bytes | bytearray | memoryview):
        return _read_zip(partial(BytesIO, upload), max_bytes)
    if isinstance(upload, str | os.PathLike):
        return _read_path(Path(upload), max_bytes)
    raise InvalidValueError(
        f"Pass the bytes of a zip, a path or a mapping of files, not {type(upload).__name__}."
    )


def _read(members: Iterable[_Member], max_bytes: int) -> dict[str, MemoryFile]:
    by_path = _by_path(members)
    paths = without_junk_paths(by_path)
    if len(paths) > limits.UPLOAD_FILES:
        raise _too_many_files()
    if sum(by_path[path].size for path in paths) > max_bytes:
        largest = max(paths, key=lambda path: by_path[path].size)
        raise over_limit(".", f"{max_bytes:,} bytes unpacked, and its largest file is {largest}")
    for path in paths:
        if path.count("/") > 2 * limits.FOLDER_LEVELS:
            raise over_limit(path[:100], f"{2 * limits.FOLDER_LEVELS} folders deep")
    return {path: MemoryFile(by_path[path].read(), by_path[path].mode) for path in sorted(paths)}


def _by_path(members: Iterable[_Member]) -> dict[str, _Member]:
    by_path: dict[str, _Member] = {}
    for member in members:
        path = safe_path(member.name.replace("\\", "/"), _RENAME)
        if path == "." or by_path.setdefault(path, member) is not member:
            cause = "two files have this path, or it names no file"
            raise FatalProblemError(Code.BAD_ARCHIVE(path, cause, _RENAME))
        if len(by_path) > limits.ARCHIVE_FILES:  # Junk does not count, but must end somewhere.
            raise _too_many_files()
    return by_path


def _of_mapping(files: Mapping[str, str | bytes]) -> Iterator[_Member]:
    for name, content in files.items():
        if not (isinstance(name, str) and isinstance(content, str | bytes)):
            raise InvalidValueError(f"The mapping must give text or bytes by path: see {name!r}.")
        # The reader reports a lone surrogate, as it does any bytes that are not text.
        data = content.encode("utf-8", "surrogatepass") if isinstance(content, str) else content
        yield _Member(name, len(data), partial(bytes, data))


def _read_path(path: Path, max_bytes: int) -> dict[str, MemoryFile]:
    if os.path.isdir(path):
        if not os.access(path, os.R_OK):
            raise FatalProblemError(unreadable(".", PermissionError(0, "Permission denied")))
        return _read((_on_disk(path / each, each) for each in files_below(path)), max_bytes)
    if not os.path.isfile(path):
        fix = "give a zip, a folder or a Markdown file"
        raise FatalProblemError(Code.BAD_PATH(".", "there is no such file or folder", fix))
    if path.suffix.lower() == ".md":
        return _read([_on_disk(path.resolve(), path.name)], max_bytes)
    return _read_zip(partial(FileIO, path), max_bytes)


def _on_disk(path: Path, name: str) -> _Member:
    def read() -> bytes:
        try:
            with open(path, "rb") as stream:
                return stream.read(status.st_size)
        except OSError as error:
            raise FatalProblemError(unreadable(name, error)) from None

    try:
        status = os.lstat(path)
    except OSError as error:
        raise FatalProblemError(unreadable(name, error)) from None
    if is_link(str(path), status):
        return _Member(name, 0, bytes, stat.S_IFLNK)
    # A folder is listed only if it cannot be read, which `read` then reports.
    is_readable = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return _Member(name, status.st_size, read if is_readable else bytes, status.st_mode)


def _read_zip(opener: Callable[[], Any], max_bytes: int) -> dict[str, MemoryFile]:
    with (
        reading(".", _ZIP_AGAIN),
        _BoundedReader(opener()) as bounded,
        zipfile.ZipFile(bounded) as archive,
    ):
        bounded.is_bounded = False
        return _read(_of_zip(archive), max_bytes)


def _of_zip(archive: zipfile.ZipFile) -> Iterator[_Member]:
    for info in archive.infolist():
        name, mode = _name_of(info), info.external_attr >> 16
        if not name.endswith(("/", "\\")):
            kind = stat.S_IFLNK if stat.S_ISLNK(mode) else stat.S_IFREG
            read = partial(_unpack, archive, info, name)
            yield _Member(name, info.file_size, read, kind | mode & stat.S_IXUSR)


def _name_of(info: zipfile.ZipInfo) -> str:
    """Return a member's name. Finder writes decomposed UTF-8, and does not mark it as UTF-8."""
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return unicodedata.normalize("NFC", info.filename.encode("cp437").decode())
    return info.filename


def _unpack(archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str) -> bytes:
    if info.flag_bits & _ENCRYPTED:
        raise _bad(name, "it is encrypted")
    if info.compress_type not in STREAMABLE:
        raise _bad(name, "it is compressed in an unusual way, and not with deflate")
    # `zipfile` stops at the stated size, so ask for one byte more to see whether that is true.
    longer = copy(info)
    longer.file_size += 1
    with reading(name, _ZIP_AGAIN), archive.open(longer) as stream:
        content = stream.read(longer.file_size)
    if len(content) != info.file_size:
        raise _bad(name, "its size is not the one that the zip states")
    return content


class _BoundedReader(BufferedReader):
    """Refuses a huge directory, which `zipfile` reads in one piece and turns into objects."""

    is_bounded = True

    def read(self, size: int | None = -1) -> bytes:
        if self.is_bounded and (size or 0) > _MAX_DIRECTORY_BYTES:
            raise _too_many_files()
        return super().read(size)


def _too_many_files() -> FatalProblemError:
    return over_limit(".", f"{limits.UPLOAD_FILES:,} files")


def _bad(path: str, cause: str) -> FatalProblemError:
    return FatalProblemError(Code.BAD_ARCHIVE(path, cause, _ZIP_AGAIN))
