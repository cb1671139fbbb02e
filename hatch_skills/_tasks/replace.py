"""Replaces entries of a folder: all of them or none, whatever signal arrives."""

import os
import shutil
import signal
import stat
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from hatch_skills._model.copies import write_file
from hatch_skills._model.files import File
from hatch_skills._model.log import warn_once
from hatch_skills.exceptions import SkillError

_SCRATCH = ".hatch-skills-export"
_WAIT_SECONDS = 10
_FATAL_SIGNALS = "SIGINT SIGTERM SIGHUP SIGQUIT SIGUSR1 SIGUSR2 SIGALRM SIGXCPU SIGBREAK"

Replace = Callable[[list[str], Mapping[str, File]], None]


def replace_all(folder: Path, entries: list[str], files: Mapping[str, File]) -> None:
    """Replace the files and folders that `entries` names with `files`, all or nothing.

    An entry that gets no file is removed.
    """
    with locked(folder, warn_once) as replace:
        replace(entries, files)


@contextmanager
def locked(folder: Path, warn: Callable[[str], None]) -> Iterator[Replace]:
    """Lock a folder against other runs, and yield a `replace_all` for it, to call at most once."""
    # The scratch folder is inside the folder, so that each move is a rename on one file system. It
    # is also the lock, because on every system only one process can create it.
    scratch = folder / _SCRATCH
    moves: list[tuple[Path, Path]] = []
    unwritable: SkillError | None = None

    def replace(entries: list[str], files: Mapping[str, File]) -> None:
        if unwritable:
            raise unwritable
        try:
            _stage(files, scratch / "new", received)
            if not received:
                for entry in entries:
                    _move(folder / entry, scratch / "old" / entry, folder / entry, moves)
                    _move(scratch / "new" / entry, folder / entry, folder / entry, moves)
        except BaseException:
            for origin, destination in reversed(moves):
                destination.rename(origin)
            moves.clear()
            raise
        moves.clear()

    with _signals_deferred() as received:
        try:
            _make_when_free(scratch, received)
        except OSError as error:
            # A read-only folder is an error only if something in it must change.
            unwritable = _cannot_write(folder, error)
        try:
            yield replace
        finally:
            # Moves that could not be undone leave the old files in the scratch folder.
            if not (unwritable or moves):
                _discard(scratch, warn)


def _stage(files: Mapping[str, File], folder: Path, signals: list[int]) -> None:
    for path, file in files.items():
        if signals:
            return
        write_file(file, folder / path)


def _make_when_free(scratch: Path, signals: list[int]) -> None:
    scratch.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + _WAIT_SECONDS
    while not signals:
        with suppress(FileExistsError):
            return scratch.mkdir()
        if time.monotonic() > deadline:
            raise SkillError(
                f"{scratch} exists, so another export is running or was killed. What it replaced "
                "is under old/ in there: move back what you need, then delete the folder."
            )
        time.sleep(0.05)
    raise KeyboardInterrupt


def _discard(scratch: Path, warn: Callable[[str], None]) -> None:
    """Delete the scratch folder or, failing that, rename it, so that it blocks no later run."""
    # Remove the scratch folder itself last, because that releases the lock.
    for part in (scratch / "new", scratch / "old"):
        shutil.rmtree(part, ignore_errors=True)
        if part.exists():
            _make_deletable(part)
            shutil.rmtree(part, ignore_errors=True)
    try:
        scratch.rmdir()
    except OSError:
        rest = scratch.rename(scratch.with_name(f".hatch-skills-trash-{os.urandom(4).hex()}"))
        cause = "they are in use, or another user's"
        warn(f"Replaced files remain in {rest}: {cause}. Delete that folder.")


def _make_deletable(top: Path) -> None:
    for above, folders, files in os.walk(top):
        # Only on Windows does a file's own mode keep it from being deleted.
        names = folders + files if os.name == "nt" else folders
        for name in names:
            if not os.path.islink(path := os.path.join(above, name)):
                with suppress(OSError):
                    os.chmod(path, stat.S_IRWXU)


def _move(origin: Path, destination: Path, entry: Path, moves: list[tuple[Path, Path]]) -> None:
    if os.path.lexists(origin):
        try:
            destination.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise _cannot_write(destination.parent, error) from None
        try:
            origin.rename(destination)
        except OSError as error:
            raise SkillError(
                f"Cannot replace {entry}: {error.strerror or error}. Nothing was written. It and "
                "its folder must be writable, not in use, and on the destination's file system."
            ) from None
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
