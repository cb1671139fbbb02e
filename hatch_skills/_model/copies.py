"""Writes files to disk, for programs that need a real folder."""

import os
import shutil
import tempfile
from collections.abc import Hashable, Mapping
from functools import partial
from multiprocessing.util import Finalize
from pathlib import Path

from hatch_skills._model.files import File, FileSource, files_in
from hatch_skills._model.locks import fork_safe_lock
from hatch_skills._model.names import to_os
from hatch_skills.exceptions import SkillError

_copies: dict[Hashable, Path] = {}
_copying = fork_safe_lock()


def private_copy(root: str, sources: Mapping[str, FileSource], name: str, owner: str) -> Path:
    """Return the folder `name` in a copy of the sources that lasts until the process ends."""
    key = root, tuple((folder, source.fingerprint()) for folder, source in sources.items())
    with _copying:
        # A parent process, or a cleaner of temporary files, may have removed it.
        if key not in _copies or not any((_copies[key] / to_os(name)).glob("*.[mM][dD]")):
            files = {
                f"{folder}/{path}".lstrip("/"): file
                for folder, source in sources.items()
                for path, file in files_in(source, owner).items()
            }
            _copies[key] = _copy(files, root)
        return _copies[key] / to_os(name)


def write_file(file: File, destination: Path) -> None:
    """Copy a file to a new path, in constant memory."""
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with open(destination, "xb") as stream:
            stream.writelines(file.chunks())
        if file.info.executable:
            mode = destination.stat().st_mode
            os.chmod(destination, mode | (mode & 0o444) >> 2)
    except OSError as error:
        cause = error.strerror or error
        raise SkillError(f"Cannot write {file} to {destination}: {cause}.") from error


def _copy(files: Mapping[str, File], root: str) -> Path:
    try:
        top = Path(tempfile.mkdtemp(prefix="hatch-skills-")).resolve()
    except OSError as error:
        raise SkillError(f"Cannot make a temporary folder: {error}. Set TMPDIR.") from error
    # Unlike `atexit`, this also runs in a pool's workers, and only in the process that made it.
    remove = Finalize(None, partial(shutil.rmtree, top, ignore_errors=True), exitpriority=-100)
    try:
        for path, file in files.items():
            write_file(file, top / to_os(root) / to_os(path))
    except BaseException:
        remove()
        raise
    return top / to_os(root)
