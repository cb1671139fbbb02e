"""Cuts a skill's file into pages that fit a model's context."""

import io
import re
from collections.abc import Generator
from contextlib import closing
from itertools import islice

from hatch_skills._model.files import File
from hatch_skills._model.text import encoding_of

PAGE_CHARACTERS = 16_000

_MAX_MEDIA_BYTES = 5 << 20
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "application/pdf": rb"%PDF-\d",
}


def page(file: File, path: str, start: int, end: int | None) -> str:
    """Lines `start` to `end`, as far as they fit, with a note if the file goes on."""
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


def media_type_of(file: File) -> str | None:
    """Return the type of an image or a PDF that a model can take whole. Its name may lie."""
    if file.info.size > _MAX_MEDIA_BYTES:
        return None
    start = file.read(12)
    return next(
        (name for name, mark in _SIGNATURES.items() if re.match(mark, start, re.DOTALL)), None
    )


def _lines(file: File) -> Generator[str, None, None]:
    """A line longer than a page counts as several, so that all of it can be reached."""
    encoding = encoding_of(file.read(2))
    with file.open() as stream, io.TextIOWrapper(stream, encoding) as text:
        while line := text.readline(PAGE_CHARACTERS):
            yield line
