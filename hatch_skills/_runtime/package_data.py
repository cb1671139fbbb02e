"""Reads the data files of a built package, in a folder or a zip."""

import os
import stat
from collections.abc import Mapping
from functools import cached_property
from typing import IO, Any

from hatch_skills._model import manifest
from hatch_skills._model.files import FileInfo
from hatch_skills._model.names import from_os, is_relative_path, to_os
from hatch_skills._runtime.compat import Traversable
from hatch_skills.exceptions import SkillError


class PackageData:
    """The data files of a built package. Reading fails once its manifest has been replaced."""

    def __init__(self, package: str, directory: Traversable) -> None:
        self.package = package
        self.is_on_disk = isinstance(directory, os.PathLike)
        self._directory = directory
        self._process = os.getpid()
        self._stamp = self._current_stamp()
        data = self._read_manifest()
        self._manifest_hash = hash(data)
        self.manifest = manifest.parse(data, package)

    def locate(self, path: str) -> Traversable:
        return self._directory.joinpath(to_os(path) if self.is_on_disk else path)

    def open(self, path: str) -> IO[bytes]:
        self.require_current()
        return self.locate(path).open("rb")

    def require_current(self) -> None:
        """Raise if the package was upgraded or removed since its manifest was read."""
        stamp, process = self._current_stamp(), os.getpid()
        if (stamp, process) == (self._stamp, self._process):
            return
        try:
            if archive := self._archive():
                # Forked processes share a file's position, so each needs a handle of its own.
                zipped: Any = self._directory
                self._directory = type(zipped)(archive, zipped.at)
            is_same = hash(self._read_manifest()) == self._manifest_hash
        except Exception:
            is_same = False
        if not is_same:
            raise SkillError(
                f"Package {self.package!r} was upgraded or removed after this process loaded its "
                "skills. Restart the process."
            )
        self._stamp, self._process = stamp, process

    def scan(self, folder: str) -> dict[str, FileInfo]:
        """Return the files that exist below a folder, listed or not, except for `__pycache__`."""
        files = self._walk(folder) if self.is_on_disk else self._zipped.get(folder, {})
        return {path: info for path, info in files.items() if "__pycache__" not in path.split("/")}

    def _walk(self, folder: str) -> Mapping[str, FileInfo]:
        top, files = str(self.locate(folder)), {}
        for parent, _, names in os.walk(top):
            for path in (os.path.join(parent, name) for name in names):
                inner = from_os(os.path.relpath(path, top)).replace(os.sep, "/")
                files[inner] = _info((status := os.lstat(path)).st_size, status.st_mode)
        return files

    @cached_property
    def _zipped(self) -> dict[str, dict[str, FileInfo]]:
        """The zip's files by folder. Cached, because listing any folder scans the whole zip."""
        zipped: Any = self._directory
        folders: dict[str, dict[str, FileInfo]] = {}
        for member in zipped.root.infolist() if hasattr(zipped, "root") else []:
            folder = path = member.filename[len(zipped.at) :]
            if member.filename.startswith(zipped.at) and is_relative_path(path):
                info = _info(member.file_size, member.external_attr >> 16)
                while folder := folder.rpartition("/")[0]:
                    folders.setdefault(folder, {})[path[len(folder) + 1 :]] = info
        return folders

    def _archive(self) -> str | None:
        root = None if self.is_on_disk else getattr(self._directory, "root", None)
        return getattr(root, "filename", None)

    def _current_stamp(self) -> tuple[int, ...] | None:
        try:
            path = self.locate(manifest.MANIFEST_NAME) if self.is_on_disk else self._archive() or ""
            status = os.stat(str(path))
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _read_manifest(self) -> bytes:
        try:
            return self.locate(manifest.MANIFEST_NAME).read_bytes()
        # Folders, zips and their decompressors share no narrower base class.
        except Exception as error:
            raise manifest.damaged(self.package, f"it cannot be read ({error})") from error


def _info(size: int, mode: int) -> FileInfo:
    return FileInfo(size, bool(mode & stat.S_IXUSR))
