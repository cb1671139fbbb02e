"""Recognises junk by name: caches, backups, version control and virtual environments."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hatch_skills._discovery.scan.links import has_skill_below, is_link
from hatch_skills._model.names import from_os, is_skill_file, join

ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
_ENVIRONMENT_ENTRIES = ENVIRONMENT_MARKS | {
    ".gitignore", ".lock", "bin", "cachedir.tag", "etc", "include", "lib", "lib64", "scripts",
    "share",
}  # fmt: skip

_CODE = r"node_modules|.*\.py[co]"
_GENERATED = rf"""
      __pycache__ | {_CODE}
    | \.(?: venv | hatch | tox | nox | pixi ) | \.(?: ruff | pytest | mypy )_cache
    | \.DS_Store | Icon\r | __MACOSX | \._.* | Thumbs\.db | desktop\.ini | .*:Zone\.Identifier
    | \.\#.* | ~\$.* | \.~lock\..*\#
"""
_HISTORY_AND_BACKUPS = r"""
      \.(?: git | hg | svn | ipynb_checkpoints )
    | .*~ | .*\.bak | \..*\.sw[a-p] | .*\.sw[op] | \#.*\#
"""
_JUNK = re.compile(
    f"(?P<generated>{_GENERATED})|{_HISTORY_AND_BACKUPS}", re.VERBOSE | re.IGNORECASE
)


def is_junk(name: str) -> bool:
    return _JUNK.fullmatch(name) is not None


def is_generated(name: str) -> bool:
    """Whether a name is junk that a tool can make again, unlike a backup or a repository."""
    match = _JUNK.fullmatch(name)
    return match is not None and match["generated"] is not None


def is_generated_code(name: str) -> bool:
    """Whether a name is junk that a script can import, so that an author may want to ship it."""
    return re.fullmatch(_CODE, name, re.IGNORECASE) is not None


def is_environment(directory: str) -> bool:
    """Whether this is a virtual environment, whatever its name."""
    return any(os.path.exists(f"{directory}/{mark}") for mark in ENVIRONMENT_MARKS)


def outside_environment(directory: str, names: list[str]) -> list[str]:
    """Return a folder's entries without those that belong to a virtual environment in it."""
    if ENVIRONMENT_MARKS.isdisjoint(names) or any(map(is_skill_file, names)):
        return names
    others = [name for name in names if name.lower() not in _ENVIRONMENT_ENTRIES]
    has_skill = any(has_skill_below(os.path.join(directory, name)) for name in others)
    return others if has_skill else []


def files_below(root: Path) -> Iterator[str]:
    """Yield the path of each file below a folder, skipping junk folders and environments.

    A link to a folder, and a folder that cannot be listed, count as files.
    """
    for folder, below, names in os.walk(root):
        kept = [n for n in below if not is_junk(n) and not is_environment(f"{folder}/{n}")]
        closed = [
            n for n in kept if is_link(f"{folder}/{n}") or not os.access(f"{folder}/{n}", os.R_OK)
        ]
        below[:] = [name for name in kept if name not in closed]
        inner = from_os(Path(folder).relative_to(root).as_posix())
        yield from (join("" if inner == "." else inner, from_os(name)) for name in names + closed)
