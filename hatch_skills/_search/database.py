"""SQLite databases in memory, and as bytes."""

import os
import sys
import tempfile
from contextlib import closing

from hatch_skills.exceptions import SkillError

ADVICE = "Use a Python whose SQLite has it, such as those from python.org, uv or conda-forge."

try:
    import sqlite3
except ImportError as error:
    raise SkillError(f"Search needs sqlite3 with FTS5, which is missing. {ADVICE}") from error

__all__ = ["ADVICE", "connect", "dump", "load", "sqlite3"]


def connect() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", check_same_thread=False)


def dump(database: sqlite3.Connection) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        database.execute("VACUUM INTO ?", [path := os.path.join(folder, "index")])
        with open(path, "rb") as stream:
            return stream.read()


def load(database: sqlite3.Connection, data: bytes) -> None:
    if sys.version_info >= (3, 11) and hasattr(database, "deserialize"):
        database.deserialize(data)
        return
    with tempfile.TemporaryDirectory() as folder:
        with open(path := os.path.join(folder, "index"), "wb") as stream:
            stream.write(data)
        with closing(sqlite3.connect(path)) as stored:
            stored.backup(database)
