"""Tells whether an author's code imports hatch_skills."""

import os
import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress

from hatch_skills._discovery.results import SourceFile
from hatch_skills._discovery.scan.junk import is_junk
from hatch_skills._model import limits

_READER_IMPORT = re.compile(rb"\b(?:from|import)[ \t]+(?:[\w.]+, *)*hatch_skills\b")


def imports_reader(folders: Iterable[str], skipped: Container[str] = ()) -> bool:
    """Whether any Python file in `folders`, outside the `skipped` folders, imports hatch_skills."""
    for folder in folders:
        for path in _python_files(folder, skipped):
            if _READER_IMPORT.search(_start_of(path)):
                return True
    return False


def _python_files(top: str, skipped: Container[str]) -> Iterator[str]:
    for folder, below, names in os.walk(top):
        below[:] = [n for n in below if not is_junk(n) and os.path.join(folder, n) not in skipped]
        for name in names:
            if name.endswith(".py") and os.path.isfile(path := os.path.join(folder, name)):
                yield path


def _start_of(path: str) -> bytes:
    with suppress(OSError), open(path, "rb") as stream:
        return stream.read(min(os.path.getsize(path), limits.CODE_BYTES))
    return b""


def file_imports_reader(file: SourceFile) -> bool:
    return _READER_IMPORT.search(file.read(limits.CODE_BYTES)) is not None
