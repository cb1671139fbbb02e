"""Lists files that are held in memory, such as those of an upload."""

import stat
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hatch_skills._discovery.results import Directory, Location, SourceFile
from hatch_skills._discovery.scan.mapped import names_by_folder
from hatch_skills._discovery.scan.secrets import is_dotenv
from hatch_skills._discovery.scan.walk import Walker, secret_problem
from hatch_skills._model.limits import NAME_BYTES
from hatch_skills._model.problems import Code


class MemoryFile(NamedTuple):
    content: bytes
    mode: int = stat.S_IFREG
    """The type and the permissions, as in `st_mode`."""

    def at(self, location: Location) -> SourceFile:
        is_executable = bool(self.mode & stat.S_IXUSR)
        return SourceFile(*location, len(self.content), 0, is_executable, self.content)


class MemoryWalker(Walker):
    """A walker over `files`, by their paths inside the folder. It never looks at the disk."""

    def __init__(self, files: Mapping[str, MemoryFile]) -> None:
        super().__init__()
        self._files = files
        self._names = names_by_folder(files)

    def _names_in(self, directory: Directory) -> Iterable[str]:
        return sorted(self._names[directory.inner])

    def _entry(self, parent: Directory, name: str) -> SourceFile | Directory | None:
        location, inner = parent.locate(name), parent.inner + name
        file, is_folder = self._files.get(inner), f"{inner}/" in self._names
        if is_dotenv(name):
            self._problems.append(secret_problem(location.display_path))
        elif len(name.encode(errors="replace")) > NAME_BYTES:
            cause = f"its name has over {NAME_BYTES} bytes in UTF-8, too many for Linux"
            self._problems.append(Code.FILE_NAME(location.display_path, cause, "shorten it"))
        elif file is None:
            return Directory(*location, f"{inner}/")
        elif is_folder:
            cause = "it is both a file and a folder"
            self._problems.append(Code.PATH_CLASH(location.display_path, cause, "rename one"))
        elif not stat.S_ISREG(file.mode):
            code = Code.SYMLINK if stat.S_ISLNK(file.mode) else Code.SPECIAL_FILE
            cause = "it is a link, or is no regular file, so it is left out"
            self._problems.append(code(location.display_path, cause, "replace it with a copy"))
        elif self._passes_secret_check(source := file.at(location)):
            return source
        self.withheld.append(location.path)
        return None
