"""The skills that a manifest describes."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import IO

from hatch_skills._model import manifest
from hatch_skills._model.files import File, FileInfo, FileSource, files_in
from hatch_skills._model.names import is_shared
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.bundle import Bundle
from hatch_skills._runtime.compat import Traversable
from hatch_skills._runtime.package_data import PackageData


class BuiltBundle(Bundle):
    """Reads the manifest of a package, and nothing else until it is asked for."""

    def __init__(
        self, package: str, directory: Traversable, unpickler: Callable[[str], Skill] | None = None
    ) -> None:
        self._data = data = PackageData(package, directory)
        super().__init__(package, data.manifest["root"])
        self.unpickler = unpickler
        self.folders = [data.locate(self.target)]
        for entry in data.manifest["skills"]:
            frontmatter, kind, source = entry["frontmatter"], entry["kind"], entry["source"]
            if kind == "module":
                self._add_module(entry["module"], frontmatter, source)
            else:
                files = _SkillFiles(data, entry)
                self.markdown_skills[entry["name"]] = self._skill(frontmatter, files, kind, source)
        if len(self) < len(data.manifest["skills"]):
            raise manifest.damaged(package, "two skills have the same name")

    def shared_files(self) -> dict[str, File]:
        files = files_in(self._loose, str(self))
        return {path: file for path, file in files.items() if is_shared(path)}

    def loose_files(self) -> FileSource:
        return self._loose

    def stored_index(self) -> bytes | None:
        described = self._data.manifest.get("search_index")
        if not isinstance(described, dict):
            return None
        # SHA-256 would take three times as long, and only damage is to be caught.
        from zlib import crc32

        try:
            with self._data.open(manifest.INDEX_NAME) as stream:
                data = stream.read()
        # Whatever went wrong, the index can be built instead.
        except Exception:
            return None
        return data if crc32(data) == described.get("crc32") else None

    def directory(self, name: str, files: FileSource) -> Path:
        if not isinstance(files, _SkillFiles) or files.data is not self._data:
            return super().directory(name, files)
        if self._data.is_on_disk:
            self._data.require_current()
            return Path(str(self._data.locate(f"{self.target}/{name}"))).absolute()
        return self._private_copy(self._contents(), name)

    def _contents(self) -> dict[str, FileSource]:
        return {"": self._whole}

    @cached_property
    def _whole(self) -> FileSource:
        files = self._data.scan(self.target)
        for name, skill in self.markdown_skills.items():
            # Not every zip keeps the executable bits.
            files |= {
                f"{name}/{path}": info for path, info in skill._record.source.listing().items()
            }
        return _RootFiles(self._data, files)

    @cached_property
    def _loose(self) -> FileSource:
        data, document = self._data, self._data.manifest
        # Manifests of the first release list no shared files, and no digests of modules.
        if "shared" in document:
            files = manifest.listing(document["shared"], "the shared files", data.package)
        else:
            files = {path: info for path, info in data.scan(self.target).items() if is_shared(path)}
        modules = {f"{e['module']}.py": e for e in document["skills"] if e["kind"] == "module"}
        digested = {path: entry for path, entry in modules.items() if "sha256" in entry}
        files |= dict.fromkeys(modules, FileInfo(0))
        return _RootFiles(data, files | manifest.listing(digested, "the modules", data.package))


class _SkillFiles(FileSource):
    __slots__ = ("_entry", "_listing", "data")

    def __init__(self, data: PackageData, entry: manifest.Entry) -> None:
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
        # The catalog asks this of every skill, so it must not wait for the whole listing.
        return path in self._entry["files"]

    def open(self, path: str) -> IO[bytes]:
        return self.data.open(f"{self._folder}/{path}")

    def unlisted(self) -> list[str]:
        return sorted(self.data.scan(self._folder).keys() - self.listing().keys())


class _RootFiles(FileSource):
    """Files by their path inside the skills folder."""

    def __init__(self, data: PackageData, listing: Mapping[str, FileInfo]) -> None:
        self._data = data
        self._root = data.manifest["root"]
        self._listing = listing

    def listing(self) -> Mapping[str, FileInfo]:
        return self._listing

    def open(self, path: str) -> IO[bytes]:
        return self._data.open(f"{self._root}/{path}")

    def unlisted(self) -> list[str]:
        return sorted(filter(is_shared, self._data.scan(self._root).keys() - self._listing.keys()))
