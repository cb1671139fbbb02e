"""Lists a folder that exists only as a map of paths, such as a folder of a wheel to be built."""

from collections.abc import Iterable, Mapping

from hatch_skills._discovery.results import Directory, FileRules, Location, SourceFile
from hatch_skills._discovery.scan.junk import ENVIRONMENT_MARKS
from hatch_skills._discovery.scan.secrets import is_dotenv
from hatch_skills._discovery.scan.walk import Walker, secret_problem


def names_by_folder(paths: Iterable[str]) -> dict[str, set[str]]:
    """Return the entries of each folder that the paths imply, by `Directory.inner`."""
    names: dict[str, set[str]] = {"": set()}
    for path in paths:
        folder = ""
        for name in path.split("/"):
            names.setdefault(folder, set()).add(name)
            folder += f"{name}/"
    return names


class MappedWalker(Walker):
    """A walker over `files`, which maps each path inside the folder to its location on disk."""

    def __init__(self, files: Mapping[str, Location], rules: FileRules) -> None:
        super().__init__(rules)
        self._files = files
        self._names = names_by_folder(files)

    def _names_in(self, directory: Directory) -> Iterable[str]:
        if directory.inner not in self._names:  # The map names a real folder.
            return super()._names_in(directory)
        return self._without_junk(directory, sorted(self._names[directory.inner]))

    def _withhold_as_one(self, directory: Directory, withheld_before: int) -> None:
        pass  # The files of a mapped folder need not share a folder on disk.

    def _location(self, parent: Directory, name: str) -> Location:
        return self._files.get(parent.inner + name) or parent.locate(name)

    def _entry(self, parent: Directory, name: str) -> SourceFile | Directory | None:
        if (inner := f"{parent.inner}{name}/") not in self._names:
            return super()._entry(parent, name)
        directory = Directory(*parent.locate(name), inner)
        if not is_dotenv(name):
            return directory
        if ENVIRONMENT_MARKS.isdisjoint(self._names[inner]):
            self._problems.append(secret_problem(directory.display_path))
        self.withheld += (file.path for path, file in self._files.items() if path.startswith(inner))
        return None


class ForcedWalker(MappedWalker):
    """A walker over `force-include` files. Like Hatch it follows links; junk is already gone."""

    _follows_links = True

    def _without_junk(self, directory: Directory, names: list[str]) -> Iterable[str]:
        return names

    def _selects(self, file: SourceFile) -> bool:
        return True  # Hatch ships forced files whatever git says.
