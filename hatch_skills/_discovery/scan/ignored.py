"""Reports the files that Hatch's own selection leaves out, without flooding the output."""

import json
import posixpath
from collections.abc import Iterator
from itertools import islice

from hatch_skills._discovery.results import SourceFile
from hatch_skills._discovery.scan.gitignore import escape
from hatch_skills._model.problems import Code, Problem

_EXAMPLES_SHOWN = 5


def not_selected(
    files: dict[SourceFile, str], shipping_directories: set[str], table: str | None
) -> Iterator[Problem]:
    """Yield a warning for each unselected file, or one for a folder of which nothing ships.

    `files` gives each file's path inside its skills folder.
    """
    if not files:
        return
    shipping = {above for each in shipping_directories for above in _ancestors(each)}
    groups: dict[str, list[SourceFile]] = {}
    for file, inner in files.items():
        up_to_skills_folder = islice(_ancestors(file.display_path), inner.count("/") + 2)
        *_, outermost = (each for each in up_to_skills_folder if each not in shipping)
        groups.setdefault(outermost, []).append(file)
    for top, members in groups.items():
        paths = [file.display_path for file in members]
        place, what = paths[0] if len(paths) == 1 else top, summarize_paths(paths)
        source = members[0].manifest_source.removesuffix(paths[0][len(place) :])
        yield Code.NOT_SELECTED(
            place,
            f"a .gitignore or Hatch's `exclude` leaves out {what}",
            f"{how_to_ship(source, table)}; if not, add it to the hook's `exclude`",
        )


def how_to_ship(path: str, table: str | None) -> str:
    pattern = json.dumps(escape(path), ensure_ascii=False)
    return f"to ship it, add {pattern} to `artifacts` in {table}"


def _ancestors(display_path: str) -> Iterator[str]:
    while display_path.strip("/"):
        yield display_path
        display_path = posixpath.dirname(display_path)


def summarize_paths(paths: list[str], single: str = "this file") -> str:
    """Name some files in a message. `single` stands for the file if there is only one."""
    if len(paths) == 1:
        return single
    more = ", ..." if len(paths) > _EXAMPLES_SHOWN else ""
    return f"{len(paths):,} files ({', '.join(paths[:_EXAMPLES_SHOWN])}{more})"
