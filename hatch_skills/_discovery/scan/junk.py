"""Files that never ship, known by their names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hatch_skills._model.names import from_os, is_skill_file, join

ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
_ENVIRONMENT_ENTRIES = ENVIRONMENT_MARKS | {
    ".gitignore", ".lock", "bin", "cachedir.tag", "etc", "include", "lib", "lib64", "scripts",
    "share",
}  # fmt: skip

_JUNK = re.compile(
    r"""
      __pycache__ | .*\.py[co] | node_modules
    | \.(?: git | hg | svn | venv | hatch | tox | nox | pixi | ipynb_checkpoints )
    | \.(?: ruff | pytest | mypy )_cache
    | \.DS_Store | Icon\r | __MACOSX | \._.* | Thumbs\.db | desktop\.ini | .*:Zone\.Identifier
    | .*~ | .*\.bak | \..*\.sw[a-p] | .*\.sw[op] | \#.*\# | \.\#.* | ~\$.* | \.~lock\..*\#
    """,
    re.VERBOSE | re.IGNORECASE,
)


def is_junk(name: str) -> bool:
    return _JUNK.fullmatch(name) is not None


def is_environment(directory: str) -> bool:
    """Whether this is a virtual environment, whatever its name."""
    return any(os.path.exists(f"{directory}/{mark}") for mark in ENVIRONMENT_MARKS)


def outside_environment(directory: str, names: list[str]) -> list[str]:
    """Return the entries of a folder, less those of a virtual environment that was made in it."""
    if ENVIRONMENT_MARKS.isdisjoint(names) or any(map(is_skill_file, names)):
        return names
    others = [name for name in names if name.lower() not in _ENVIRONMENT_ENTRIES]
    trees = (os.walk(os.path.join(directory, name)) for name in others)
    has_skill = any(is_skill_file(name) for tree in trees for _, _, files in tree for name in files)
    return others if has_skill else []


def files_below(root: Path) -> Iterator[str]:
    """Yield the path of each file inside a folder, but for those in junk and environments."""
    for folder, below, names in os.walk(root):
        below[:] = [n for n in below if not is_junk(n) and not is_environment(f"{folder}/{n}")]
        inner = from_os(Path(folder).relative_to(root).as_posix())
        yield from (join("" if inner == "." else inner, from_os(name)) for name in names)
