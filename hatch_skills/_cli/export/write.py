"""Changes the destination, unless that would harm the source or a user's files."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from hatch_skills._cli.export.compare import Changes
from hatch_skills._cli.export.formats import Entries
from hatch_skills._cli.replace import locked
from hatch_skills._cli.terminal import UsageError
from hatch_skills._model.names import ancestors, to_os
from hatch_skills._sources.source import Source
from hatch_skills.exceptions import SkillError


def refuse_obstacles(source: Source, folder: Path, entries: Entries) -> None:
    """Raise if an entry would replace the source, or a file would replace a folder."""
    _refuse_to_touch(source, folder, entries)
    for path in (folder / to_os(each) for each, entry in entries.items() if each in entry.files):
        if path.is_dir():
            raise SkillError(f"{path} is a folder, where the export has a file. Move it away.")


def write(source: Source, folder: Path, compare: Callable[[], Changes], force: bool) -> Changes:
    """Make the changes that `compare` finds, and return them."""
    # Lock before comparing, or another run could invalidate the comparison.
    with locked(folder) as replace:
        changes = compare()
        _refuse_to_touch(source, folder, changes.removed)
        _refuse_losses(folder, changes, force)
        if not changes.is_empty:
            files = {p: file for each in changes.written.values() for p, file in each.files.items()}
            replace([*changes.removed, *changes.written], files)
        for above in (each for path in changes.removed for each in ancestors(path)):
            with suppress(OSError):  # It is not empty.
                (folder / to_os(above)).rmdir()
    return changes


def _refuse_losses(folder: Path, changes: Changes, force: bool) -> None:
    if changes.refusal:
        raise SkillError(f"{changes.refusal}, so nothing was written.")
    if (changes.taken or changes.lost) and not force:
        what = f"already has {', '.join(changes.taken)}" if changes.taken else "has been edited"
        lost = "".join(f"\n  {path}" for path in changes.lost)
        cost = f" These files would be lost:{lost}" if lost else ""
        raise SkillError(
            f"{folder} {what}, so nothing was written. Pass --force to replace them.{cost}"
        )


def _refuse_to_touch(source: Source, folder: Path, entries: Iterable[str]) -> None:
    """Raise if an entry overlaps a folder that the skills are read from, even with --force."""
    origins = [Path(str(each)).resolve() for bundle in source.bundles for each in bundle.folders]
    for entry in (folder / to_os(each) for each in entries):
        # The entry itself may be a link, which is replaced and not followed.
        # Before Python 3.13, `Path.resolve` raises on a link loop.
        target = Path(os.path.realpath(entry.parent), entry.name)
        for origin in origins:
            if target.is_relative_to(origin) or origin.is_relative_to(target):
                raise UsageError(f"{folder} overlaps {origin}, where the skills come from.")
