"""Finds git submodules that were never fetched, which a checkout has as empty folders."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hatch_skills._discovery.scan.git import read_git_file
from hatch_skills._model.problems import Code, Problem

FETCH_SUBMODULES = "run `git submodule update --init --recursive`, in CI too"

_PATH = re.compile(r'(?m)^\s*path\s*=\s*"?(.*?)"?\s*$')


def is_unfetched(folder: str | Path) -> bool:
    if not _is_missing_or_empty(folder):
        return False
    real = Path(os.path.realpath(folder))
    return any(real in _unfetched_of(repository) for repository in real.parents)


def unfetched_below(root: Path) -> Iterator[Path]:
    """Yield the unfetched submodules inside a project, of its repository or of one around it."""
    for repository in (root, *root.parents):
        yield from (each for each in _unfetched_of(repository) if root in each.parents)


def unfetched_problem(display_path: str) -> Problem:
    cause = "this git submodule was never fetched, so nothing of it ships"
    fix = f"{FETCH_SUBMODULES}; if it has nothing to ship, add its path to the hook's `exclude`"
    return Code.UNFETCHED_SUBMODULE(display_path, cause, fix)


def _unfetched_of(repository: Path) -> Iterator[Path]:
    for path in _PATH.findall(read_git_file(repository / ".gitmodules")):
        folder = Path(os.path.normpath(repository / path))
        if _is_missing_or_empty(folder):
            yield folder


def _is_missing_or_empty(folder: str | Path) -> bool:
    if not os.path.lexists(folder):
        return True
    return os.path.isdir(folder) and os.access(folder, os.R_OK) and not os.listdir(folder)
