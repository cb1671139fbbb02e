"""Reports the files that Hatch's own selection leaves out, without flooding the output."""

import posixpath
from collections.abc import Iterator
from itertools import islice

from hatch_skills._model.problems import Code, Problem

_EXAMPLES_SHOWN = 5


def not_selected(files: dict[str, str], shipping_directories: set[str]) -> Iterator[Problem]:
    """One warning for each file, or for a whole folder of which nothing is left.

    `files` gives each file's path inside its skills folder, by the path that is shown.
    """
    if not files:
        return
    shipping = {above for each in shipping_directories for above in _ancestors(each)}
    groups: dict[str, list[str]] = {}
    for display_path, inner in files.items():
        up_to_skills_folder = islice(_ancestors(display_path), inner.count("/") + 2)
        *_, outermost = (each for each in up_to_skills_folder if each not in shipping)
        groups.setdefault(outermost, []).append(display_path)
    for top, members in groups.items():
        place, what = (members[0], "this file") if len(members) == 1 else (top, _some(members))
        yield Code.NOT_SELECTED(
            place,
            f"Hatch's file selection (.gitignore or `exclude`) leaves out {what}",
            f'to ship it, add "/{place}" to `artifacts` in [tool.hatch.build]; '
            "if not, add it to the hook's `exclude`",
        )


def _ancestors(display_path: str) -> Iterator[str]:
    while display_path.strip("/"):
        yield display_path
        display_path = posixpath.dirname(display_path)


def _some(paths: list[str]) -> str:
    more = ", ..." if len(paths) > _EXAMPLES_SHOWN else ""
    return f"all {len(paths):,} files here ({', '.join(paths[:_EXAMPLES_SHOWN])}{more})"
