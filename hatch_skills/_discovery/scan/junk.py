"""Files that never ship, known by their names."""

import os
import re

ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})

_JUNK = re.compile(
    r"""
      __pycache__ | .*\.py[co] | node_modules
    | \.(?: git | hg | svn | venv | hatch | tox | nox | pixi | ipynb_checkpoints )
    | \.(?: ruff | pytest | mypy )_cache
    | \.DS_Store | __MACOSX | \._.* | Thumbs\.db | desktop\.ini | .*:Zone\.Identifier
    | .*~ | .*\.bak | \..*\.sw[a-p] | .*\.sw[op] | \#.*\# | \.\#.* | ~\$.* | \.~lock\..*\#
    """,
    re.VERBOSE | re.IGNORECASE,
)


def is_junk(name: str) -> bool:
    return _JUNK.fullmatch(name) is not None


def is_environment(directory: str) -> bool:
    """Whether this is a virtual environment, whatever its name."""
    return any(os.path.exists(f"{directory}/{mark}") for mark in ENVIRONMENT_MARKS)


def is_secret(name: str) -> bool:
    name = name.lower()
    return (name == ".env" or name.startswith(".env.")) and not name.endswith(
        (".example", ".sample", ".template")
    )
