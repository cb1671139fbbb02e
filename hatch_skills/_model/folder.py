"""What surrounds a skill: its package, its siblings and the files that they share."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from hatch_skills._model.files import File, FileSource, MemoryFiles, files_in, in_memory


class SkillsFolder:
    """A skills folder in the wheel's layout. This base class holds no siblings."""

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

    def loose_files(self) -> FileSource:
        """Return what `verify` covers beside the skills: shared files and modules."""
        return self._shared

    def indexed_skills(self) -> Mapping[str, Any]:
        """Return the skills that are worth one search index together, by name."""
        return {}

    def stored_index(self) -> bytes | None:
        """Return the search index that the build wrote, if it is there and intact."""
        return None

    def directory(self, name: str, files: FileSource) -> Path:
        """Return a real folder for the skill that has this name and these files."""
        return self._private_copy(self._contents() | {name: files}, name)

    @cached_property
    def detached(self) -> "SkillsFolder":
        """A copy in memory, for skills that pickle by value."""
        return SkillsFolder(self.package, self.target, in_memory(self.shared_files()))

    def _contents(self) -> dict[str, FileSource]:
        """Return all that the folder holds, by subfolder."""
        return {"": self._shared}

    def _private_copy(self, contents: dict[str, FileSource], name: str) -> Path:
        from hatch_skills._model.copies import private_copy

        # The whole path, for scripts that count their way up to the package.
        root = "/".join([*(self.package or "").split("."), self.target]).lstrip("/")
        return private_copy(root, contents, name, str(self))
