"""All of the command's output goes through here, so that no skill can control the terminal."""

import errno
import io
import json
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from hatch_skills._model.problems import Problem
from hatch_skills._model.text import decode_leniently, one_line, printable, printable_lines

SUCCESS, FAILURE, USAGE_ERROR = 0, 1, 2

# None stands for an unknown number.
Cell = str | int | None

_MAX_BYTES_READ = 5 << 20
_COLOURS = {"error": "1;31", "warning": "1;33", "note": "1;36", "heading": "1"}


def prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # It was closed before the process started.
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            # Windows would write a legacy code page to a file or a pipe.
            is_legacy = os.name == "nt" and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if is_legacy else None, errors="backslashreplace")


def print_text(text: str) -> None:
    _write(sys.stdout, printable_lines(text))


def print_json(value: object) -> None:
    # ASCII escapes keep it exact under any locale, and free of raw control characters.
    _write(sys.stdout, json.dumps(value, indent=2, default=dict).replace("\x7f", "\\u007f"))


def print_bytes(chunks: Iterable[bytes]) -> None:
    with _ignoring_broken_pipe(sys.stdout):
        sys.stdout.buffer.writelines(chunks)


def print_table(headings: Sequence[str], rows: Sequence[Sequence[Cell]], width: int) -> None:
    """Print a table, with numbers aligned right. A nonzero `width` cuts the last column to fit."""
    cells = [list(headings), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)][:-1]
    numeric = [not isinstance(rows[0][index], str) for index in range(len(widths))]
    room = max(width - sum(widths) - 2 * len(widths), 20) if width else 0
    for number, row in enumerate(cells):
        last = shortened(row[-1], room) if room else row[-1]
        line = "  ".join([*map(_padded, row, widths, numeric), last])
        _write(sys.stdout, line if number else _paint(sys.stdout, "heading", line))


def print_problems(root: Path, problems: list[Problem], stream: TextIO) -> None:
    """Print each problem with the line that it points at. Paths are relative to `root`."""
    for problem in problems:
        label = _paint(stream, problem.severity, problem.label)
        lines = [f"{problem.place}: {label}: {printable(problem.cause)}"]
        number = problem.line
        if number and (text := "".join(_lines(root / problem.path)[number - 1 : number])):
            lines.append(f"  {number} | {shortened(printable(text), 160)}")
        _write(stream, "\n".join([*lines, problem.advice]))


def as_json(problems: list[Problem]) -> dict[str, list[dict[str, object]]]:
    return {
        "problems": [each._asdict() for each in problems if each.severity != "note"],
        "notes": [each._asdict() for each in problems if each.severity == "note"],
    }


def print_error(text: str, severity: str = "error") -> None:
    _write(sys.stderr, f"{_paint(sys.stderr, severity, severity)}: {printable_lines(text)}")


@lru_cache(maxsize=1)
def _lines(path: Path) -> list[str]:
    try:
        with open(path, "rb") as stream:
            return decode_leniently(stream.read(_MAX_BYTES_READ)).split("\n")
    except OSError:
        return []


def _write(stream: TextIO, text: str) -> None:
    with _ignoring_broken_pipe(stream):
        stream.write(text + "\n")


@contextmanager
def _ignoring_broken_pipe(stream: TextIO) -> Iterator[None]:
    """Ignore a closed pipe, as after `| head`, so that the exit status stays correct."""
    try:
        yield
        stream.flush()
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EBADF, errno.EINVAL):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _paint(stream: TextIO, role: str, text: str) -> str:
    wanted = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{_COLOURS[role]}m{text}\x1b[0m" if wanted else text


def _cell(value: Cell) -> str:
    if value is None:
        return "?"
    return f"{value:,}" if isinstance(value, int) else one_line(value)


def _padded(cell: str, width: int, aligns_right: bool) -> str:
    padding = " " * (width - _width(cell))
    return padding + cell if aligns_right else cell + padding


def _width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(char) in ("W", "F") for char in text)


def shortened(text: str, room: int) -> str:
    if _width(text[: room + 1]) <= room:
        return text
    text = text[:room]
    while _width(text) > room - 3:
        text = text[:-1]
    return text + "..."
