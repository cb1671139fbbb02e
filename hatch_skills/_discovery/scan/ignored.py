"""Reports the files that git or Hatch's `exclude` leave out, without flooding the output."""

import json
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field

from hatch_skills._discovery.results import Directory, Location
from hatch_skills._discovery.scan.gitignore import escape
from hatch_skills._model.names import with_ancestors
from hatch_skills._model.problems import Code, Problem

_EXAMPLES_SHOWN = 5


@dataclass(slots=True)
class _Group:
    """Files that one problem reports."""

    count: int = 0
    examples: list[str] = field(default_factory=list)


class IgnoredFiles:
    """Collects files that are left out. Of a folder that has many, it keeps only a few names."""

    def __init__(self, are_tracked: bool) -> None:
        self._are_tracked = are_tracked
        self._names: dict[Directory, _Group] = {}

    def add(self, directory: Directory, name: str) -> None:
        group = self._names.setdefault(directory, _Group())
        group.count += 1
        if self._are_tracked or group.count <= _EXAMPLES_SHOWN:
            group.examples.append(name)

    def folders(self) -> set[str]:
        return {directory.display_path for directory in self._names}

    def problems(self, mixed_folders: set[str], table: str | None) -> Iterator[Problem]:
        """Yield a problem for each file, or one for a folder that holds only such files.

        `mixed_folders` has the display paths of the folders that hold other files.
        """
        for place, group in self._grouped(mixed_folders).items():
            if self._are_tracked:
                yield tracked_but_ignored(place, group.examples, table)
                continue
            what = summarize_paths(group.examples, count=group.count)
            cause = f"a .gitignore or Hatch's `exclude` leaves out {what}"
            yield Code.NOT_SELECTED(place.display_path, cause, _fix(place, table)).as_warning()

    def _grouped(self, mixed_folders: set[str]) -> dict[Location, _Group]:
        if not self._names:
            return {}
        mixed = with_ancestors(mixed_folders)
        groups: dict[Location, _Group] = {}
        for directory, names in self._names.items():
            files = [directory.locate(name) for name in names.examples]
            if directory.display_path in mixed and names.count == len(files):
                groups |= {file: _Group(1, [file.display_path]) for file in files}
                continue
            group = groups.setdefault(_outermost(directory, mixed), _Group())
            group.count += names.count
            if self._are_tracked or len(group.examples) < _EXAMPLES_SHOWN:
                group.examples += (file.display_path for file in files)
        return {_narrowed(place, group): group for place, group in groups.items()}


def _outermost(directory: Directory, mixed: set[str]) -> Location:
    """Return the highest folder around a directory, up to its skills folder, that is not mixed."""
    _, shown, source, inner = directory
    for _ in range(inner.count("/")):
        if posixpath.dirname(shown) in mixed:
            break
        shown, source = posixpath.dirname(shown), posixpath.dirname(source)
    return Location("", shown, source)


def _narrowed(folder: Location, group: _Group) -> Location:
    """Return the place of a group's only file, or else the folder."""
    if group.count > 1:
        return folder
    rest = group.examples[0].removeprefix(folder.display_path)
    return Location("", group.examples[0], folder.manifest_source + rest)


def tracked_but_ignored(
    place: Location, paths: list[str], table: str | None, archive: str = "wheel"
) -> Problem:
    cause = f"a .gitignore keeps {summarize_paths(paths)}, which git tracks, out of the {archive}"
    return Code.NOT_SELECTED(place.display_path, cause, _fix(place, table))


def _fix(place: Location, table: str | None) -> str:
    return f"{how_to_ship(place.manifest_source, table)}; if not, add it to the hook's `exclude`"


def how_to_ship(path: str, table: str | None) -> str:
    return f"to ship it, add {quoted_pattern(path)} to `artifacts` in {table}"


def quoted_pattern(path: str) -> str:
    """Return a TOML string with the pattern that matches just this path of the project."""
    return json.dumps(escape(path), ensure_ascii=False)


def summarize_paths(paths: list[str], single: str = "this file", count: int | None = None) -> str:
    """Name some files in a message.

    `single` stands for the file if there is only one. `count` says of how many `paths` is a sample.
    """
    count = count or len(paths)
    if count == 1:
        return single
    more = ", ..." if count > _EXAMPLES_SHOWN else ""
    return f"{count:,} files ({', '.join(paths[:_EXAMPLES_SHOWN])}{more})"
