"""Reads an untrusted wheel or sdist, with limits on memory and disk space."""

import errno
import gzip
import posixpath
import re
import shutil
import stat
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from hatch_skills._model import limits
from hatch_skills._model.manifest import MANIFEST_NAME
from hatch_skills._model.names import ancestors, basename, is_relative_path, is_skill_file, parent
from hatch_skills._model.problems import Code, FatalProblemError
from hatch_skills.exceptions import SkillError

_BUILD_AGAIN = "do not install it; build it again"
_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_MAX_PATH = 4096
_MAX_TAR_HEADER_BYTES = 1 << 20
_MAX_MANIFEST_BYTES = 64 << 20
_CHUNK_BYTES = 1 << 20
# Only these compression methods can be unpacked in chunks.
STREAMABLE = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# An installer moves the content of these folders to the top, beside the wheel's packages.
_LIBRARY = re.compile(r"\A[^/]+\.data/(?:purelib|platlib)/")
_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_ESCAPES_ARCHIVE = re.compile(r"\A[/\\]|\A[A-Za-z]:|(?:\A|[/\\])\.\.(?:[/\\]|\Z)")
_TAR_HEADERS = (
    *(tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.SOLARIS_XHDTYPE),
    *(tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK),
)


class Wheel:
    """A wheel's files, by the path that an installer gives them."""

    def __init__(self, path: Path) -> None:
        try:
            self._zip = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise SkillError(f"{path} is not a readable wheel: {error}. Build it again.") from None
        # Of two members with the same path the later wins, as in an installer.
        found = {_LIBRARY.sub("", safe_path(each.filename)): each for each in self._zip.infolist()}
        self.members = {
            path: each for path, each in found.items() if not each.filename.endswith("/")
        }

    def import_roots(self) -> list[str]:
        """Return the folders of the wheel that hold importable packages."""
        matches = (_LIBRARY.match(each.filename) for each in self.members.values())
        return ["", *sorted({match[0] for match in matches if match})]

    def folder_of(self, path: str) -> zipfile.Path:
        return zipfile.Path(self._zip, f"{parent(self.members[path].filename)}/")

    @contextmanager
    def open(self, path: str) -> Iterator[IO[bytes]]:
        self._require_streamable(path)
        with reading(path), self._zip.open(self.members[path]) as stream:
            yield stream

    def core_metadata(self) -> str:
        for path in filter(_METADATA.fullmatch, self.members):
            self.require_safe([path], ())
            with self.open(path) as stream:
                return stream.read(limits.METADATA_BYTES).decode("utf-8", "replace")
        return ""

    def unpack(self, paths: Iterable[str], to: Path) -> None:
        for path in sorted(paths):
            with self.open(path) as stream:
                _write(stream, to / path, self.members[path].external_attr >> 16)

    def require_safe(self, paths: Collection[str], skill_folders: Collection[str]) -> None:
        """Raise if a member that is about to be read is a link or exceeds the limits."""
        by_skill: defaultdict[str, list[int]] = defaultdict(list)
        for path in sorted(paths):
            self._require_safe_member(path)
            if folder := next((each for each in ancestors(path) if each in skill_folders), None):
                by_skill[folder].append(self.members[path].file_size)
        for folder, sizes in by_skill.items():
            if len(sizes) > limits.SKILL_FILES:
                raise over_limit(folder, f"{limits.SKILL_FILES:,} files")
            if sum(sizes) > limits.SKILL_BYTES:
                raise over_limit(folder, f"{limits.SKILL_BYTES >> 30} GiB")
        _require_within_total(len(paths), sum(self.members[path].file_size for path in paths))

    def require_intact(self) -> None:
        """Test the checksum of each file, as far as the limit on an archive's size allows."""
        size = 0
        for path, member in sorted(self.members.items(), key=lambda each: each[1].file_size):
            size += member.file_size
            if size <= limits.ARCHIVE_BYTES and member.compress_type in STREAMABLE:
                with self.open(path) as stream:
                    while stream.read(_CHUNK_BYTES):
                        pass

    def _require_safe_member(self, path: str) -> None:
        member, name = self.members[path], basename(path)
        if stat.S_ISLNK(member.external_attr >> 16):
            raise link_error(path)
        self._require_streamable(path)
        most = _MAX_MANIFEST_BYTES if name == MANIFEST_NAME else limits.SKILL_BYTES
        most = limits.MARKDOWN_BYTES if is_skill_file(name) else most
        if member.file_size > most:
            raise over_limit(path, f"{most >> 20:,} MiB")

    def _require_streamable(self, path: str) -> None:
        if self.members[path].compress_type not in STREAMABLE:
            raise _bad(path, "it is compressed in a way that wheels do not use")


def unpack_sdist(sdist: Path, to: Path) -> tuple[set[str], list[str]]:
    """Unpack an sdist's top folder into `to`. Return the paths of its files and of its links."""
    sizes: dict[str, int] = {}
    links, total = [], 0
    with (
        reading(sdist.name),
        gzip.open(sdist) as packed,
        tarfile.open(fileobj=packed, mode="r:", tarinfo=_BoundedHeader) as archive,
    ):
        for count, member in enumerate(archive, 1):
            path = _below_top(member.name)
            # A hard link is how tar stores the second name of a file that it already has.
            original = member.linkname.partition("/")[2] if member.islnk() else ""
            size = sizes.get(original, max(member.size, 0))
            if size > limits.SKILL_BYTES:
                raise over_limit(path, f"{limits.SKILL_BYTES >> 30} GiB")
            _require_within_total(count, total := total + size)
            if path and member.isfile() and (stream := archive.extractfile(member)):
                with reading(path):
                    _write(stream, to / path, member.mode)
                sizes[path] = size
            elif path and original in sizes and original != path:
                with reading(path), open(to / original, "rb") as stream:
                    _write(stream, to / path, member.mode)
                sizes[path] = size
            elif not member.isdir():
                links.append(path)
        # gzip compares its checksum only at the very end, which `tarfile` never reaches.
        while chunk := packed.read(_CHUNK_BYTES):
            _require_within_total(0, total := total + len(chunk))
    return set(sizes), links


def _below_top(name: str) -> str:
    return safe_path(name).partition("/")[2]


def link_error(path: str) -> FatalProblemError:
    cause = "this file of a skill is a link, or is no regular file"
    return FatalProblemError(
        Code.BAD_ARCHIVE(path, cause, "replace it with a copy, and build again")
    )


class _BoundedHeader(tarfile.TarInfo):
    """A `TarInfo` that refuses huge extended headers, which `tarfile` would read into memory."""

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        if self.type in _TAR_HEADERS and self.size > _MAX_TAR_HEADER_BYTES:
            raise over_limit(self.name, f"{_MAX_TAR_HEADER_BYTES >> 20} MiB for a header")
        return super()._proc_member(archive)  # type: ignore[misc]


def safe_path(name: str, fix: str = _BUILD_AGAIN) -> str:
    path = posixpath.normpath(name)
    if len(name) > _MAX_PATH:
        raise over_limit(name[:100], f"{_MAX_PATH:,} characters for a path")
    if _ESCAPES_ARCHIVE.search(name) or not (path == "." or is_relative_path(path)):
        raise _bad(name, "this path leads out of the archive", fix)
    return path


def _write(stream: IO[bytes], path: Path, mode: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as copy:
        shutil.copyfileobj(stream, copy)
    if mode & stat.S_IXUSR:
        path.chmod(0o755)


@contextmanager
def reading(path: str, fix: str = _BUILD_AGAIN) -> Iterator[None]:
    try:
        yield
    except FatalProblemError:
        raise
    # Archives and their decompressors share no narrower base class.
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        if getattr(error, "errno", None) in _OUT_OF_SPACE:
            fix = "free some space in the temporary folder, or set TMPDIR"
        raise _bad(path, f"it cannot be unpacked: {cause}", fix) from None


def _require_within_total(files: int, size: int) -> None:
    if files > limits.ARCHIVE_FILES:
        raise over_limit(".", f"{limits.ARCHIVE_FILES:,} files to read in one archive")
    if size > limits.ARCHIVE_BYTES:
        raise over_limit(".", f"{limits.ARCHIVE_BYTES >> 30} GiB to read in one archive")


def _bad(path: str, cause: str, fix: str = _BUILD_AGAIN) -> FatalProblemError:
    return FatalProblemError(Code.BAD_ARCHIVE(path, cause, fix))


def over_limit(path: str, limit: str) -> FatalProblemError:
    cause, fix = f"it is over the limit of {limit}", "leave out what the model does not need"
    return FatalProblemError(Code.LIMIT(path, cause, fix))
