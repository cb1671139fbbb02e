"""The author's files, as the source of a `Skill`."""

import io
from collections.abc import Hashable, Mapping
from typing import IO

from hatch_skills._discovery.results import MarkdownSkill, SourceFile
from hatch_skills._model.files import FileInfo, FileSource
from hatch_skills._model.names import SKILL_FILE


class FolderFiles(FileSource):
    """The author's files and, for a skill, the `SKILL.md` that would ship."""

    def __init__(self, files: dict[str, SourceFile], skill: MarkdownSkill | None = None) -> None:
        self.on_disk = files
        self._skill_file = skill.content if skill else b""
        main = {SKILL_FILE: FileInfo(len(skill.content), skill.file.executable)} if skill else {}
        self._listing = main | {
            path: FileInfo(file.size, file.executable) for path, file in files.items()
        }

    def listing(self) -> Mapping[str, FileInfo]:
        return self._listing

    def open(self, path: str) -> IO[bytes]:
        if path in self.on_disk:
            return open(self.on_disk[path].path, "rb")
        return io.BytesIO(self._skill_file)

    def fingerprint(self) -> Hashable:
        return self._skill_file, tuple(self.on_disk.items())
