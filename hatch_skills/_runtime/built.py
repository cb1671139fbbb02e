"""The skills that a manifest describes."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from hatch_skills._model import manifest
from hatch_skills._model.files import File, FileInfo, FileSource, files_in
from hatch_skills._model.names import SKILL_FILE, ancestors, filter_shared, join
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.built_files import PortableFiles, RootFiles, SkillFiles, scan_roots
from hatch_skills._runtime.bundle import Bundle
from hatch_skills._runtime.compat import Traversable
from hatch_skills._runtime.package_data import PackageData


class BuiltBundle(Bundle):
    """The skills of a built package. Only the manifest is read up front."""

    def __init__(
        self, package: str, directory: Traversable, unpickler: Callable[[str], Skill] | None = None
    ) -> None:
        self._data = data = PackageData(package, directory)
        document = data.manifest
        self._keep_layout = document["format"] == manifest.KEEP_LAYOUT_FORMAT
        super().__init__(package, "" if self._keep_layout else document["root"])
        self.unpickler = unpickler
        self.distribution: object = document.get("distribution")
        files_class = SkillFiles
        if self._keep_layout:
            files_class = PortableFiles
            self.roots = document["roots"]
            markdown = (each for each in document["skills"] if each["kind"] != "module")
            self.kept_paths = {entry["name"]: entry["path"] for entry in markdown}
        self.folders = [data.locate(folder) for folder in self.skills_folders()]
        for entry in document["skills"]:
            frontmatter, kind, source = entry["frontmatter"], entry["kind"], entry["source"]
            if kind == "module":
                bundle_path = self._module_path(entry)
                folder = data.locate(join(self.target, bundle_path.rpartition("/")[0]))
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
        folders = [*self.roots, *(path.rpartition("/")[0] for path in alone)]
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
        files = scan_roots(self._data, self.target, self.roots)
        for name, skill in self.markdown_skills.items():
            # Not every zip keeps the executable bits.
            for path, info in skill._record.source.stored().listing().items():
                is_main = path == SKILL_FILE
                files[self.main_file(name) if is_main else f"{self.link_base(name)}/{path}"] = info
        return RootFiles(self._data, self.target, self.roots, files)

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
        return RootFiles(data, self.target, self.roots, files)
