"""A `FileSource` over the author's files on disk."""

import io
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import IO

from hatch_skills._discovery.results import MarkdownSkill, SourceFile
from hatch_skills._model.files import FileInfo, FileSource, digest_of
from hatch_skills._model.names import SKILL_FILE


class FolderFiles(FileSource):
    """Files on disk. `replaced` gives other content for some of the paths."""

    def __init__(
        self, files: dict[str, SourceFile], replaced: Mapping[str, bytes] | None = None
    ) -> None:
        self.on_disk = files
        self._replaced = replaced = replaced or {}
        self._listing = {
            path: FileInfo(len(replaced[path]) if path in replaced else file.size, file.executable)
            for path, file in files.items()
        }

    @classmethod
    def of_skill(cls, skill: MarkdownSkill) -> "FolderFiles":
        return cls({SKILL_FILE: skill.file} | skill.resources, {SKILL_FILE: skill.content})

    def listing(self) -> Mapping[str, FileInfo]:
        return self._listing

    def open(self, path: str) -> IO[bytes]:
        if path in self._replaced:
            return io.BytesIO(self._replaced[path])
        return open(self.on_disk[path].path, "rb")

    def fingerprint(self) -> Hashable:
        return self._digest

    @cached_property
    def _digest(self) -> bytes:
        return digest_of(
            (path, (), self._replaced[path])
            if path in self._replaced
            else (path, file._replace(content=None), file.content or b"")
            for path, file in self.on_disk.items()
        )
