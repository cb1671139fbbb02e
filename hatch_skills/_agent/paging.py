"""Cuts a skill's file into pages that fit a model's context."""

import io
from collections.abc import Generator
from contextlib import closing
from itertools import islice

from hatch_skills._model.files import File
from hatch_skills._model.text import encoding_of

PAGE_CHARACTERS = 16_000


def page(file: File, path: str, start: int, end: int | None) -> str:
    """Return lines `start` to `end`, as far as they fit, with a note if the file goes on."""
    if not file.is_text():
        size = file.info.size
        return f"{path} is a binary file of {size:,} bytes, so it cannot be shown as text."
    taken: list[str] = []
    room, last = PAGE_CHARACTERS, start - 1
    with closing(_lines(file)) as lines:
        skipped = sum(1 for _ in islice(lines, start - 1))
        for line in lines:
            if len(line) > room or last == end:
                note = f"[Lines {start}-{last} of {path}. To go on, use start_line={last + 1}.]"
                return "".join(taken).removesuffix("\n") + f"\n\n{note}"
            taken.append(line)
            room -= len(line)
            last += 1
    if taken:
        return "".join(taken)
    if not skipped:
        return f"{path} is empty."
    return f"{path} ends at line {skipped}, so use a start_line from 1 to {skipped}."


def _lines(file: File) -> Generator[str, None, None]:
    """Yield a file's lines. A line longer than a page is split, so that all of it can be read."""
    encoding = encoding_of(file.read(2))
    with file.open() as stream, io.TextIOWrapper(stream, encoding) as text:
        while line := text.readline(PAGE_CHARACTERS):
            yield line
