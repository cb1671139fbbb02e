"""The skills that a manifest describes, and their files in a folder or a zip."""

import os
import stat
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from hatch_skills._model import limits, manifest
from hatch_skills._model.files import File, FileInfo, FileSource, files_in
from hatch_skills._model.names import (
    SKILL_FILE,
    ancestors,
    filter_shared,
    is_relative_path,
    join,
    parent,
)
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._model.text import decode, with_lf
from hatch_skills._runtime.bundle import Bundle
from hatch_skills._runtime.compat import Traversable
from hatch_skills.exceptions import SkillError


class _PackageData:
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
        return self._directory.joinpath(path)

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
        for below, _, names in os.walk(top):
            for name in names:
                status = os.lstat(path := os.path.join(below, name))
                inner = os.path.relpath(path, top).replace(os.sep, "/")
                files[inner] = _info(status.st_size, status.st_mode)
        return files

    @cached_property
    def _zipped(self) -> dict[str, dict[str, FileInfo]]:
        """The zip's files by folder. Cached, because listing any folder scans the whole zip."""
        zipped: Any = self._directory
        folders: dict[str, dict[str, FileInfo]] = {}
        if not hasattr(zipped, "root"):
            return folders
        for member in zipped.root.infolist():
            path = member.filename[len(zipped.at) :]
            if member.filename.startswith(zipped.at) and is_relative_path(path):
                info = _info(member.file_size, member.external_attr >> 16)
                for folder in ancestors(path):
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


class _SkillFiles(FileSource):
    __slots__ = ("_entry", "_listing", "data")

    def __init__(self, data: _PackageData, entry: manifest.Entry) -> None:
        self.data = data
        self._entry = entry
        self._listing: Mapping[str, FileInfo] | None = None

    @property
    def _folder(self) -> str:
        return f"{self.data.manifest['root']}/{self._entry['name']}"

    def listing(self) -> Mapping[str, FileInfo]:
        if self._listing is None:
            owner = f"skill {self._entry['name']!r}"
            self._listing = manifest.listing(self._entry["files"], owner, self.data.package)
        return self._listing

    def __contains__(self, path: str) -> bool:
        # The catalog calls this for every skill, so avoid building the whole listing.
        return path in self._entry["files"]

    def open(self, path: str) -> IO[bytes]:
        return self.data.open(f"{self._folder}/{path}")

    def unlisted(self) -> list[str]:
        return sorted(self.data.scan(self._folder).keys() - self.listing().keys())


class _StoredFiles(_SkillFiles):
    """The files of a skill that was built with `keep-layout`, as its author wrote them."""

    __slots__ = ()

    @property
    def _folder(self) -> str:
        return parent(self._entry["path"])

    def open(self, path: str) -> IO[bytes]:
        return self.data.open(self._entry["path"]) if path == SKILL_FILE else super().open(path)

    def unlisted(self) -> list[str]:
        found = [] if self._entry["kind"] == "flat" else super().unlisted()
        return [path for path in found if f"{self._folder}/{path}" != self._entry["path"]]


class _PortableFiles(_StoredFiles):
    """The files of a `keep-layout` skill, with `SKILL.md` made portable as it is read."""

    __slots__ = ()

    def listing(self) -> Mapping[str, FileInfo]:
        if self._listing is None:
            files = dict(self.stored().listing())
            if portable := self._entry.get("portable"):
                size, digest = portable["size"], portable["sha256"]
                files[SKILL_FILE] = files[SKILL_FILE]._replace(size=size, sha256=digest)
            self._listing = files
        return self._listing

    def open(self, path: str) -> IO[bytes]:
        if path != SKILL_FILE or not (portable := self._entry.get("portable")):
            return super().open(path)
        with super().open(path) as stream:
            data = stream.read(limits.MARKDOWN_BYTES)
        # The body is found from the file's end, so an edit would make it start in the wrong place.
        if len(data) != self.stored().listing()[path].size:
            raise ValueError("it has changed since the build")
        text = with_lf(decode(data))
        return BytesIO((portable["head"] + text[len(text) - portable["body_length"] :]).encode())

    def stored(self) -> FileSource:
        return _StoredFiles(self.data, self._entry)


class _RootFiles(FileSource):
    """Files of the skills folders `roots`, by their path below `base`."""

    def __init__(
        self, data: _PackageData, base: str, roots: Sequence[str], listing: Mapping[str, FileInfo]
    ) -> None:
        self._data = data
        self._base = base
        self._roots = roots
        self._listing = listing

    def listing(self) -> Mapping[str, FileInfo]:
        return self._listing

    def open(self, path: str) -> IO[bytes]:
        return self._data.open(join(self._base, path))

    def unlisted(self) -> list[str]:
        found = filter_shared(_scan_roots(self._data, self._base, self._roots), self._roots)
        return sorted(set(found) - self._listing.keys())


def _scan_roots(data: _PackageData, base: str, roots: Sequence[str]) -> dict[str, FileInfo]:
    return {
        join(root, path): info
        for root in roots
        for path, info in data.scan(join(base, root)).items()
    }


class BuiltBundle(Bundle):
    """The skills of a built package. Only the manifest is read up front."""

    def __init__(
        self, package: str, directory: Traversable, unpickler: Callable[[str], Skill] | None = None
    ) -> None:
        self._data = data = _PackageData(package, directory)
        document = data.manifest
        self._keep_layout = document["format"] == manifest.KEEP_LAYOUT_FORMAT
        super().__init__(package, "" if self._keep_layout else document["root"])
        self.unpickler = unpickler
        self.distribution: object = document.get("distribution")
        files_class = _SkillFiles
        if self._keep_layout:
            files_class = _PortableFiles
            self.roots = document["roots"]
            markdown = (each for each in document["skills"] if each["kind"] != "module")
            self.kept_paths = {entry["name"]: entry["path"] for entry in markdown}
        self.folders = [data.locate(folder) for folder in self.skills_folders()]
        for entry in document["skills"]:
            frontmatter, kind, source = entry["frontmatter"], entry["kind"], entry["source"]
            if kind == "module":
                bundle_path = self._module_path(entry)
                folder = data.locate(join(self.target, parent(bundle_path)))
                self._add_module(bundle_path, frontmatter, source, [folder])
            else:
                files = files_class(data, entry)
                self.markdown_skills[entry["name"]] = self._skill(frontmatter, files, kind, source)
        if len(self) < len(document["skills"]):
            raise manifest.damaged(package, "two skills have the same name")

    def skills_folders(self) -> list[str]:
        """Return the package's skills folders, and the folder of any skill outside them."""
        roots = set(self.roots)
        alone = (path for path in self.kept_paths.values() if roots.isdisjoint(ancestors(path)))
        folders = [*self.roots, *map(parent, alone)]
        return [join(self.target, folder) for folder in folders]

    def shared_files(self) -> dict[str, File]:
        files = files_in(self._shared_and_modules, str(self))
        return {path: files[path] for path in filter_shared(files, self.roots)}

    def shared_and_module_files(self) -> FileSource:
        return self._shared_and_modules

    def stored_index(self) -> bytes | None:
        described = self._data.manifest.get("search_index")
        if not isinstance(described, dict):
            return None
        # Mapping the file would save a copy, but needs a second path for zips, and a file that is
        # truncated meanwhile would kill the process.
        # CRC-32 is enough to catch damage, and SHA-256 would take three times as long.
        from zlib import crc32

        try:
            with self._data.open(manifest.INDEX_NAME) as stream:
                data = stream.read()
        # Whatever went wrong, the index can be built instead.
        except Exception:
            return None
        return data if crc32(data) == described.get("crc32") else None

    def directory(self, name: str, files: FileSource, lease: ExitStack | None = None) -> Path:
        if not (self._data.is_on_disk and self._holds_folder(name, files)):
            return super().directory(name, files, lease)
        self._data.require_current()
        return Path(str(self._data.locate(join(self.target, self.link_base(name))))).absolute()

    def _module_path(self, entry: manifest.Entry) -> str:
        return entry["path"] if self._keep_layout else f"{entry['module']}.py"

    def _contents(self) -> dict[str, FileSource]:
        return {"": self._all_files}

    @cached_property
    def _all_files(self) -> FileSource:
        files = _scan_roots(self._data, self.target, self.roots)
        for name, skill in self.markdown_skills.items():
            # Not every zip keeps the executable bits.
            for path, info in content_of(skill).source.stored().listing().items():
                is_main = path == SKILL_FILE
                files[self.main_file(name) if is_main else f"{self.link_base(name)}/{path}"] = info
        return _RootFiles(self._data, self.target, self.roots, files)

    @cached_property
    def _shared_and_modules(self) -> FileSource:
        data, document = self._data, self._data.manifest
        # Manifests of the first release list no shared files, and no digests of modules.
        if "shared" in document or self._keep_layout:
            files = manifest.listing(document.get("shared", {}), "the shared files", data.package)
        else:
            found = data.scan(self.target)
            files = {path: found[path] for path in filter_shared(found, self.roots)}
        modules = {self._module_path(e): e for e in document["skills"] if e["kind"] == "module"}
        digested = {path: entry for path, entry in modules.items() if "sha256" in entry}
        files |= dict.fromkeys(modules, FileInfo(0))
        files |= manifest.listing(digested, "the modules", data.package)
        return _RootFiles(data, self.target, self.roots, files)
