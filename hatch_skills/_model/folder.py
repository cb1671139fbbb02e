"""What surrounds a skill: its package, its siblings and the files that they share."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from hatch_skills._model.files import File, FileSource, MemoryFiles, files_in, in_memory
from hatch_skills._model.names import (
    SKILL_FILE,
    basename,
    is_skill_file,
    join,
    parent,
    portable_path,
)


class SkillsFolder:
    """The surroundings of a package's skills, arranged as in the wheel.

    This base class knows only the shared files; `Bundle` adds the skills. Paths are relative to
    `target`, which is empty with `keep-layout`.
    """

    roots: Sequence[str] = ("",)
    """The paths of the skills folders."""
    kept_paths: Mapping[str, str] = {}
    """With `keep-layout`, the path of each skill's main file, by skill name. Otherwise empty.

    Stored pickles use this name.
    """

    unpickler: Callable[[str], Any] | None = None
    """A picklable function that finds a skill of this folder by name in another process."""

    def __init__(
        self, package: str | None = None, target: str = "skills", shared: FileSource | None = None
    ) -> None:
        self.package = package
        self.target = target
        self._shared = shared or MemoryFiles({})

    def __str__(self) -> str:
        return f"package {self.package}" if self.package else "the skills folder"

    def shared_files(self) -> dict[str, File]:
        return files_in(self._shared, str(self))

    def portable_path(self, shared: str) -> str:
        return portable_path(shared, self.roots)

    def portable_shared_files(self) -> dict[str, File]:
        """Return the shared files by their path beside a skill's folder, as `_name/...`."""
        return {self.portable_path(path): file for path, file in self.shared_files().items()}

    def link_base(self, name: str) -> str:
        """Return the folder that a skill's relative links start from."""
        if name in self.kept_paths:
            return parent(self.kept_paths[name])
        return join(*self.roots[:1], name)

    def main_file(self, name: str) -> str:
        """Return the path of a Markdown skill's main file."""
        return self.kept_paths.get(name, join(self.link_base(name), SKILL_FILE))

    def wheel_path(self, path: str = "") -> str:
        """Return the full path in the wheel for a path relative to `target`."""
        return join(*(self.package or "").split("."), self.target, path)

    def shared_and_module_files(self) -> FileSource:
        """Return the shared files and module skills, which `verify` checks besides the skills."""
        return self._shared

    def indexed_skills(self) -> Mapping[str, Any]:
        """Return the skills to put into this folder's search index, by name."""
        return {}

    def stored_index(self) -> bytes | None:
        """Return the search index that the build wrote, if it is there and intact."""
        return None

    def directory(self, name: str, files: FileSource, lease: ExitStack | None = None) -> Path:
        """Return a real folder for the skill that has this name and these files.

        If the folder is a temporary copy, it may be removed once `lease` is closed.
        """
        place = self._directory_path(name)
        return self._private_copy(self._contents() | {place: files}, place, lease)

    def shared_folders(self, name: str, directory: Path) -> list[Path]:
        """Return the real `_name` folders that stand around a skill's `directory`.

        A shared file outside such a folder is listed by itself, since its folder may hold skills.
        """
        path = self._directory_path(name)
        top = directory.parents[path.count("/")] if path else directory
        folders = set()
        for shared in self.shared_files():
            first, _, below = self.portable_path(shared).partition("/")
            folders.add(shared.removesuffix(f"/{below}") if first.startswith("_") else shared)
        return [top / each for each in sorted(folders)]

    @cached_property
    def detached(self) -> "SkillsFolder":
        """A copy of this folder in memory, for skills that are pickled by value."""
        copy = SkillsFolder(self.package, self.target, in_memory(self.shared_files()))
        copy.roots, copy.kept_paths = self.roots, self.kept_paths
        return copy

    def has_own_folder(self, name: str) -> bool:
        """Whether a Markdown skill has a folder. Only flat skills with `keep-layout` do not."""
        return is_skill_file(basename(self.main_file(name)))

    def _directory_path(self, name: str) -> str:
        return (
            self.link_base(name) if self.has_own_folder(name) else join(self.link_base(name), name)
        )

    def _contents(self) -> dict[str, FileSource]:
        """Return every file of the folder, as file sources keyed by subfolder."""
        return {"": self._shared}

    def _private_copy(
        self, contents: dict[str, FileSource], place: str, lease: ExitStack | None
    ) -> Path:
        from hatch_skills._model.copies import private_copy

        # Reproduce the package's whole path, because scripts may find the package through `../..`.
        root = self.wheel_path()
        return private_copy(root, contents, str(self), lease) / place
