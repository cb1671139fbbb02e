"""`FileSource`s over the files that a manifest lists."""

import posixpath
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import IO

from hatch_skills._model import limits, manifest
from hatch_skills._model.files import FileInfo, FileSource
from hatch_skills._model.names import SKILL_FILE, filter_shared, join
from hatch_skills._model.text import decode, with_lf
from hatch_skills._runtime.package_data import PackageData


class SkillFiles(FileSource):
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
        # The catalog calls this for every skill, so avoid building the whole listing.
        return path in self._entry["files"]

    def open(self, path: str) -> IO[bytes]:
        return self.data.open(f"{self._folder}/{path}")

    def unlisted(self) -> list[str]:
        return sorted(self.data.scan(self._folder).keys() - self.listing().keys())


class _StoredFiles(SkillFiles):
    """The files of a skill that was built with `keep-layout`, as its author wrote them."""

    __slots__ = ()

    @property
    def _folder(self) -> str:
        return posixpath.dirname(str(self._entry["path"]))

    def open(self, path: str) -> IO[bytes]:
        return self.data.open(self._entry["path"]) if path == SKILL_FILE else super().open(path)

    def unlisted(self) -> list[str]:
        found = [] if self._entry["kind"] == "flat" else super().unlisted()
        return [path for path in found if f"{self._folder}/{path}" != self._entry["path"]]


class PortableFiles(_StoredFiles):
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
        # The body is located from the file's end, so after an edit it would start in the wrong
        # place.
        if len(data) != self.stored().listing()[path].size:
            raise ValueError("it has changed since the build")
        text = with_lf(decode(data))
        return BytesIO((portable["head"] + text[len(text) - portable["body_length"] :]).encode())

    def stored(self) -> FileSource:
        return _StoredFiles(self.data, self._entry)


class RootFiles(FileSource):
    """Files of the skills folders `roots`, by their path below `base`."""

    def __init__(
        self, data: PackageData, base: str, roots: Sequence[str], listing: Mapping[str, FileInfo]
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
        found = filter_shared(scan_roots(self._data, self._base, self._roots), self._roots)
        return sorted(set(found) - self._listing.keys())


def scan_roots(data: PackageData, base: str, roots: Sequence[str]) -> dict[str, FileInfo]:
    return {
        join(root, path): info
        for root in roots
        for path, info in data.scan(join(base, root)).items()
    }
