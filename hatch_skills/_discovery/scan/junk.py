"""Recognises junk by name: caches, backups, version control and virtual environments."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from hatch_skills._discovery.scan.links import has_skill_below, is_link
from hatch_skills._model import limits
from hatch_skills._model.names import basename, is_skill_file, join, parent

ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
_ENVIRONMENT_ENTRIES = ENVIRONMENT_MARKS | {
    ".gitignore", ".lock", "bin", "cachedir.tag", "etc", "include", "lib", "lib64", "man",
    "pip-selfcheck.json", "scripts", "share",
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


def without_leftovers(directory: str, names: list[str], is_top: bool = False) -> list[str]:
    """Return a folder's entries without an environment in it, and without what pip left behind."""
    names = [name for name in names if not _is_left_by_pip(directory, name, names)]
    if is_top or ENVIRONMENT_MARKS.isdisjoint(names) or any(map(is_skill_file, names)):
        return names
    return _beside_environment(directory, names)


def _beside_environment(directory: str, names: list[str]) -> list[str]:
    """Return the author's own entries of a folder that is also a virtual environment."""
    others = [name for name in names if name.lower() not in _ENVIRONMENT_ENTRIES]
    if "pyvenv.cfg" in names or os.path.basename(directory) == "scripts":
        return others
    # A conda environment has entries of any name.
    has_skill = any(has_skill_below(os.path.join(directory, name)) for name in others)
    return others if has_skill else []


def _is_left_by_pip(directory: str, name: str, siblings: list[str]) -> bool:
    """pip renames a folder from `name` to `~ame` before it deletes it, and may fail to do that."""
    if not name.startswith("~") or not os.path.isdir(os.path.join(directory, name)):
        return False
    has_successor = any(each != name and each[1:] == name[1:] for each in siblings)
    return has_successor or not {"site-packages", "dist-packages"}.isdisjoint(Path(directory).parts)


def without_junk_paths(paths: Collection[str]) -> list[str]:
    """Return the paths that lie in no junk and no virtual environment."""
    environments = {parent(path) for path in paths if basename(path) == "pyvenv.cfg"}
    environments -= {parent(path) for path in paths if is_skill_file(basename(path))}
    kept = [path for path in paths if not any(map(is_junk, path.split("/")))]
    if not environments:
        return kept
    return [path for path in kept if not _is_in_environment(path, environments)]


def _is_in_environment(path: str, environments: set[str]) -> bool:
    folder = ""
    for name in path.split("/")[: limits.FOLDER_LEVELS]:
        if folder in environments and name.lower() in _ENVIRONMENT_ENTRIES:
            return True
        folder = join(folder, name)
    return False


def files_below(root: Path) -> Iterator[str]:
    """Yield the path of each file below a folder, skipping junk folders and environments.

    A link to a folder, and a folder that cannot be listed, count as files.
    """
    for folder, below, names in os.walk(root):
        inner = "/".join(Path(folder).relative_to(root).parts)
        entries = [name for name in below if not is_junk(name)] + names
        if inner:
            kept = set(without_leftovers(folder, [*below, *names]))
            entries = [name for name in entries if name in kept]
        subfolders = set(below)
        below.clear()
        for name in entries:
            if name in subfolders and not _is_closed(os.path.join(folder, name)):
                below.append(name)
            else:
                yield join(inner, name)


def _is_closed(folder: str) -> bool:
    return is_link(folder) or not os.access(folder, os.R_OK)
