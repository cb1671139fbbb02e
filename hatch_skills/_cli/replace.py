"""Replaces entries of a folder: all of them or none, whatever signal arrives."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hatch_skills._model.copies import write_file
from hatch_skills._model.files import File
from hatch_skills._model.names import to_os
from hatch_skills.exceptions import SkillError

_SCRATCH = ".hatch-skills-export"
_FATAL_SIGNALS = "SIGINT SIGTERM SIGHUP SIGQUIT SIGUSR1 SIGUSR2 SIGALRM SIGXCPU SIGBREAK"


def replace_all(folder: Path, entries: list[str], files: Mapping[str, File]) -> None:
    """Write `files`, which make up the files and folders that `entries` names.

    An entry that gets no file is removed.
    """
    # Inside the folder, so that each move is a rename on one file system.
    scratch = folder / _SCRATCH
    with _signals_deferred() as received:
        try:
            scratch.mkdir(parents=True)
        except OSError as error:
            if not scratch.is_dir():
                raise _cannot_write(folder, error) from None
            raise SkillError(
                f"{scratch} exists, so another export is running or was killed. What it replaced "
                "is under old/ in there: move back what you need, then delete the folder."
            ) from None
        moves: list[tuple[Path, Path]] = []
        try:
            for path, file in files.items():
                if received:
                    break
                write_file(file, scratch / "new" / to_os(path))
            for entry in [] if received else map(to_os, entries):
                _move(folder / entry, scratch / "old" / entry, moves)
                _move(scratch / "new" / entry, folder / entry, moves)
        except BaseException:
            # If this fails too, the scratch folder stays, with the old files in it.
            for origin, destination in reversed(moves):
                destination.rename(origin)
            shutil.rmtree(scratch, ignore_errors=True)
            raise
        shutil.rmtree(scratch)


def _move(origin: Path, destination: Path, moves: list[tuple[Path, Path]]) -> None:
    if os.path.lexists(origin):
        try:
            destination.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise _cannot_write(destination.parent, error) from None
        origin.rename(destination)
        moves.append((origin, destination))


def _cannot_write(folder: Path, error: OSError) -> SkillError:
    in_the_way = (p for p in (folder, *folder.parents) if os.path.lexists(p) and not p.is_dir())
    if path := next(in_the_way, None):
        return SkillError(
            f"{path} is not a folder, so nothing was written. Move it out of the way."
        )
    return SkillError(f"Cannot write to {folder}: {error.strerror or error}. Nothing was written.")


@contextmanager
def _signals_deferred() -> Iterator[list[int]]:
    """Collect the signals that would end the process, and deliver the first on exit."""
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for name, number in signal.Signals.__members__.items()
        if is_main
        and name in _FATAL_SIGNALS.split()
        and signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
            raise KeyboardInterrupt
