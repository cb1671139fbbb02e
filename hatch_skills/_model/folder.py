"""What surrounds a skill: its package, its siblings and the files that they share."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from hatch_skills._model.files import File, FileSource, MemoryFiles, files_in, in_memory
from hatch_skills._model.locks import importing
from hatch_skills._model.names import SKILL_FILE, is_skill_file, join, portable_path, to_os


class SkillsFolder:
    """A package's skills in the wheel's layout. This base class holds no siblings.

    Paths start from `target`, which is empty where the layout is kept.
    """

    roots: Sequence[str] = ("",)
    """The skills folders."""
    kept_paths: Mapping[str, str] = {}
    """Where a kept layout has the main file of each skill, by name."""

    unpickler: Callable[[str], Any] | None = None
    """Finds a skill of this folder by name, in another process."""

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

    def link_base(self, name: str) -> str:
        """Return the folder that a skill's relative links start from."""
        if name in self.kept_paths:
            return self.kept_paths[name].rpartition("/")[0]
        return join(*self.roots[:1], name)

    def shared_and_module_files(self) -> FileSource:
        """Return what `verify` covers beside the skills: shared files and modules."""
        return self._shared

    def indexed_skills(self) -> Mapping[str, Any]:
        """Return the skills that are worth one search index together, by name."""
        return {}

    def stored_index(self) -> bytes | None:
        """Return the search index that the build wrote, if it is there and intact."""
        return None

    def directory(self, name: str, files: FileSource, lease: ExitStack | None = None) -> Path:
        """Return a real folder for the skill that has this name and these files.

        With a `lease`, a copy need only last until that is closed.
        """
        place = self.link_base(name)
        if name in self.kept_paths and not self.has_own_folder(name):
            place = f"{place}/{name}"
        return self._private_copy(self._contents() | {place: files}, place, lease)

    @cached_property
    def detached(self) -> "SkillsFolder":
        """A copy in memory, for skills that pickle by value."""
        copy = SkillsFolder(self.package, self.target, in_memory(self.shared_files()))
        copy.roots, copy.kept_paths = self.roots, self.kept_paths
        return copy

    def has_own_folder(self, name: str) -> bool:
        """All Markdown skills have one, but for a flat skill in a kept layout."""
        return is_skill_file(self.kept_paths.get(name, SKILL_FILE).rpartition("/")[2])

    def _contents(self) -> dict[str, FileSource]:
        """Return all that the folder holds, by subfolder."""
        return {"": self._shared}

    def _private_copy(
        self, contents: dict[str, FileSource], place: str, lease: ExitStack | None
    ) -> Path:
        with importing():
            from hatch_skills._model.copies import private_copy

        # The whole path, for scripts that count their way up to the package.
        root = join(*(self.package or "").split("."), self.target)
        return private_copy(root, contents, str(self), lease) / to_os(place)
