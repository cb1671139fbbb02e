"""The skills that a manifest describes, in a folder or a zip."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib.resources.abc import Traversable
from typing import IO

from hatch_skills._model import manifest
from hatch_skills._model.files import FileInfo, FileSource
from hatch_skills._model.names import from_os, to_os
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.bundle import Bundle


class BuiltBundle(Bundle):
    """Reads the manifest of a package, and nothing else until it is asked for."""

    package: str

    def __init__(
        self, package: str, directory: Traversable, unpickler: Callable[[str], Skill] | None = None
    ) -> None:
        super().__init__(package, unpickler)
        try:
            data = directory.joinpath(manifest.MANIFEST_NAME).read_bytes()
        # Folders, zips and their decompressors share no narrower base class.
        except Exception as error:
            raise manifest.damaged(package, f"it cannot be read ({error})") from error
        self._directory = directory
        self._root, entries = manifest.parse(data, package)
        self.folders = [self.locate()]
        for entry in entries:
            frontmatter, kind, source = entry["frontmatter"], entry["kind"], entry["source"]
            if kind == "module":
                self._add_module(entry["module"], frontmatter, source)
            else:
                files = _PackageFiles(self, entry)
                self.markdown_skills[entry["name"]] = self._skill(frontmatter, files, kind, source)
        if len(self) < len(entries):
            raise manifest.damaged(package, "two skills have the same name")

    def locate(self, path: str = "") -> Traversable:
        """A path below the folder where the skills landed."""
        inner = f"{self._root}/{path}".rstrip("/")
        is_on_disk = isinstance(self._directory, os.PathLike)
        return self._directory.joinpath(to_os(inner) if is_on_disk else inner)

    def files_of(self, name: str) -> list[str]:
        """The files that really are in a skill's folder."""
        folder = self.locate(name)
        if not isinstance(folder, os.PathLike):
            return self._zipped_files.get(name, [])
        return [
            from_os(os.path.relpath(os.path.join(parent, file), folder)).replace(os.sep, "/")
            for parent, _, files in os.walk(str(folder))
            for file in files
        ]

    @cached_property
    def _zipped_files(self) -> dict[str, list[str]]:
        # Listing one folder of a zip scans all of it, so do that once.
        import zipfile

        files: dict[str, list[str]] = {}
        if isinstance(root := self.locate(), zipfile.Path):
            for member in root.root.namelist():
                if member.startswith(root.at) and not member.endswith("/"):
                    name, _, path = member[len(root.at) :].partition("/")
                    files.setdefault(name, []).append(path)
        return files


class _PackageFiles(FileSource):
    __slots__ = ("_bundle", "_entry", "_listing")

    def __init__(self, bundle: BuiltBundle, entry: manifest.Entry) -> None:
        self._bundle = bundle
        self._entry = entry
        self._listing: Mapping[str, FileInfo] | None = None

    def listing(self) -> Mapping[str, FileInfo]:
        if self._listing is None:
            self._listing = manifest.listing(self._entry, self._bundle.package)
        return self._listing

    def open(self, path: str) -> IO[bytes]:
        return self._bundle.locate(f"{self._entry['name']}/{path}").open("rb")

    def unlisted(self) -> list[str]:
        return sorted(
            path
            for path in self._bundle.files_of(self._entry["name"])
            # Installers compile a skill's scripts.
            if path not in self.listing() and "__pycache__" not in path.split("/")
        )
