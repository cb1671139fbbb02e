"""Writes files to disk, for programs that need a real folder."""

import os
import shutil
import tempfile
from collections.abc import Callable, Hashable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.util import Finalize
from pathlib import Path

from hatch_skills._model.files import File, FileSource, digest_of
from hatch_skills._model.locks import copying_lock
from hatch_skills._model.names import join
from hatch_skills.exceptions import SkillError

_MAX_LEASED = 64


@dataclass
class _TemporaryFolder:
    top: Path
    remove: Callable[[], object]
    users: int = 0
    process: int = field(default_factory=os.getpid)


# Callers hold paths into these copies, so they stay until the process ends.
_permanent: dict[Hashable, _TemporaryFolder] = {}
# Copies that only scripts needed, least recently used first.
_leased: dict[Hashable, _TemporaryFolder] = {}


def private_copy(
    root: str, sources: Mapping[str, FileSource], owner: str, lease: ExitStack | None
) -> Path:
    """Copy the sources into `root` of a temporary folder, and return the path of `root`.

    Equal sources share a copy. The copy lasts until the process ends or, with a `lease`, at least
    until the lease is closed.
    """
    key = root, tuple((folder, source.fingerprint()) for folder, source in sources.items())
    with copying_lock:
        copy = _find_or_make(key, is_permanent=lease is None or key in _permanent)
        _write_missing(copy.top / root, sources, owner)
        if lease is not None:
            copy.users += 1
            lease.callback(_release, copy)
        return copy.top / root


def lasting_copy(root: str, files: Mapping[str, File]) -> Path:
    """Like `private_copy` without a lease, for files that come from many sources."""
    facts = [(path, (file.digest(), file.info.executable), b"") for path, file in files.items()]
    key = root, digest_of(sorted(facts))
    with copying_lock:
        folder = _find_or_make(key, is_permanent=True).top / root
        folder.mkdir(exist_ok=True)
        for path, file in files.items():
            if not os.path.lexists(destination := folder / path):
                write_file(file, destination)
        return folder


def write_file(file: File, destination: Path) -> None:
    """Copy a file to a new path, in constant memory. A failure leaves no partial file."""
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        destination.touch(exist_ok=False)
        try:
            with open(destination, "wb") as stream:
                stream.writelines(file.chunks())
        except BaseException:
            destination.unlink()
            raise
        if file.info.executable:
            mode = destination.stat().st_mode
            os.chmod(destination, mode | (mode & 0o444) >> 2)
    except OSError as error:
        cause = error.strerror or error
        raise SkillError(f"Cannot write {file} to {destination}: {cause}.") from error


def temporary_folder() -> Path:
    try:
        return Path(tempfile.mkdtemp(prefix="hatch-skills-")).resolve()
    except OSError as error:
        raise SkillError(f"Cannot make a temporary folder: {error}. Set TMPDIR.") from error


def _find_or_make(key: Hashable, is_permanent: bool) -> _TemporaryFolder:
    leased = _leased.pop(key, None)
    # A parent process may remove its leased copies at any time.
    copy = _permanent.get(key) or (leased if leased and leased.process == os.getpid() else None)
    if copy is None or not copy.top.is_dir():
        copy = _new_copy()
    (_permanent if is_permanent else _leased)[key] = copy
    return copy


def _new_copy() -> _TemporaryFolder:
    top = temporary_folder()
    # Unlike `atexit`, this also runs in a pool's workers, and only in the process that made it.
    remove = Finalize(None, partial(shutil.rmtree, top, ignore_errors=True), exitpriority=-100)
    return _TemporaryFolder(top, remove)


def _write_missing(top: Path, sources: Mapping[str, FileSource], owner: str) -> None:
    # Where two sources have the same path, the later source wins.
    for folder, source in reversed(list(sources.items())):
        for path in source.listing():
            if not os.path.lexists(destination := os.path.join(top, join(folder, path))):
                write_file(File(source, path, owner), Path(destination))


def _release(copy: _TemporaryFolder) -> None:
    with copying_lock:
        copy.users -= 1
        idle = [key for key, each in _leased.items() if not each.users]
        for key in idle[: max(len(_leased) - _MAX_LEASED, 0)]:
            _leased.pop(key).remove()
