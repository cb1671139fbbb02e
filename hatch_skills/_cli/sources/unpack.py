"""Reads a wheel or an sdist that anyone may have made, in bounded memory and on bounded disk."""

import posixpath
import re
import shutil
import stat
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from hatch_skills._model import limits
from hatch_skills._model.manifest import MANIFEST_NAME
from hatch_skills._model.names import ancestors, is_relative_path, is_skill_file, to_os
from hatch_skills._model.problems import Code, FatalProblemError

_MAX_PATH = 4096
_MAX_TAR_HEADER_BYTES = 1 << 20
_MAX_MANIFEST_BYTES = 64 << 20
_LEAVES = re.compile(r"\A[/\\]|\A[A-Za-z]:|(?:\A|[/\\])\.\.(?:[/\\]|\Z)")
_TAR_HEADERS = (
    *(tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.SOLARIS_XHDTYPE),
    *(tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK),
)


def wheel_members(wheel: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Return the files by path. Of two at one path the later counts, as for an installer."""
    members = {_inside(each.filename): each for each in wheel.infolist()}
    return {path: each for path, each in members.items() if not each.filename.endswith("/")}


def require_safe(members: Mapping[str, zipfile.ZipInfo], skill_folders: Collection[str]) -> None:
    """Refuse the members that are about to be read, if one is a link or is past the limits."""
    by_skill: defaultdict[str, list[int]] = defaultdict(list)
    for path, member in members.items():
        if stat.S_ISLNK(member.external_attr >> 16):
            raise link_error(path)
        # Only these can be unpacked piece by piece.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _bad(path, "it is compressed in a way that wheels do not use")
        name = posixpath.basename(path)
        own_limit = _MAX_MANIFEST_BYTES if name == MANIFEST_NAME else limits.SKILL_BYTES
        if member.file_size > (most := limits.MARKDOWN_BYTES if is_skill_file(name) else own_limit):
            raise _over_limit(path, f"{most >> 20:,} MiB")
        if folder := next((each for each in ancestors(path) if each in skill_folders), None):
            by_skill[folder].append(member.file_size)
    for folder, sizes in by_skill.items():
        if len(sizes) > limits.SKILL_FILES:
            raise _over_limit(folder, f"{limits.SKILL_FILES:,} files")
        if sum(sizes) > limits.SKILL_BYTES:
            raise _over_limit(folder, f"{limits.SKILL_BYTES >> 30} GiB")
    _require_within_total(len(members), sum(each.file_size for each in members.values()))


def unpack_wheel(wheel: zipfile.ZipFile, members: Mapping[str, zipfile.ZipInfo], to: Path) -> None:
    for path, member in members.items():
        with _reading(path), wheel.open(member) as stream:
            _write(stream, to / to_os(path), member.external_attr >> 16)


def core_metadata(wheel: zipfile.ZipFile, members: Mapping[str, zipfile.ZipInfo]) -> str:
    for path in (each for each in members if re.fullmatch(r"[^/]+\.dist-info/METADATA", each)):
        require_safe({path: members[path]}, ())
        with _reading(path), wheel.open(members[path]) as stream:
            return stream.read(limits.METADATA_BYTES).decode("utf-8", "replace")
    return ""


def unpack_sdist(sdist: Path, to: Path) -> list[str]:
    """Write the regular files below the sdist's top folder. Return the paths of its links."""
    links, size = [], 0
    with _reading(sdist.name), tarfile.open(sdist, "r:gz", tarinfo=_BoundedHeader) as archive:
        for count, member in enumerate(archive, 1):
            path = _inside(member.name).partition("/")[2]
            size += max(member.size, 0)
            if member.size > limits.SKILL_BYTES:
                raise _over_limit(path, f"{limits.SKILL_BYTES >> 30} GiB")
            _require_within_total(count, size)
            if path and member.isfile() and (stream := archive.extractfile(member)):
                with _reading(path):
                    _write(stream, to / to_os(path), member.mode)
            elif not member.isdir():
                links.append(path)
    return links


def link_error(path: str) -> FatalProblemError:
    cause = "this file of a skill is a link, or is no regular file"
    return FatalProblemError(
        Code.BAD_ARCHIVE(path, cause, "replace it with a copy, and build again")
    )


class _BoundedHeader(tarfile.TarInfo):
    """`tarfile` reads an extended header into memory, however large it claims to be."""

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        if self.type in _TAR_HEADERS and self.size > _MAX_TAR_HEADER_BYTES:
            raise _over_limit(self.name, f"{_MAX_TAR_HEADER_BYTES >> 20} MiB for a header")
        return super()._proc_member(archive)  # type: ignore[misc]


def _inside(name: str) -> str:
    path = posixpath.normpath(name)
    if len(name) > _MAX_PATH:
        raise _over_limit(name[:100], f"{_MAX_PATH:,} characters for a path")
    if _LEAVES.search(name) or not (path == "." or is_relative_path(path)):
        raise _bad(name, "this path leads out of the archive")
    return path


def _write(stream: IO[bytes], path: Path, mode: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as copy:
        shutil.copyfileobj(stream, copy)
    if mode & stat.S_IXUSR:
        path.chmod(0o755)


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except FatalProblemError:
        raise
    # Archives and their decompressors share no narrower base class.
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise _bad(path, f"it cannot be unpacked: {cause}") from None


def _require_within_total(files: int, size: int) -> None:
    if files > limits.ARCHIVE_FILES:
        raise _over_limit(".", f"{limits.ARCHIVE_FILES:,} files to read in one archive")
    if size > limits.ARCHIVE_BYTES:
        raise _over_limit(".", f"{limits.ARCHIVE_BYTES >> 30} GiB to read in one archive")


def _bad(path: str, cause: str) -> FatalProblemError:
    return FatalProblemError(Code.BAD_ARCHIVE(path, cause, "do not install it; build it again"))


def _over_limit(path: str, limit: str) -> FatalProblemError:
    cause, fix = f"it is over the limit of {limit}", "leave out what the model does not need"
    return FatalProblemError(Code.LIMIT(path, cause, fix))
