"""Applies a plan to the destination, unless that would harm the source or a user's files."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hatch_skills._model.export_record import EXPORT_RECORD
from hatch_skills._model.files import File
from hatch_skills._model.names import ancestors
from hatch_skills._sources.source import UsageError
from hatch_skills._tasks.export.formats import Entries, json_entry
from hatch_skills._tasks.export.plan import Action, Export, Plan
from hatch_skills._tasks.replace import Replace
from hatch_skills.exceptions import SkillError


def refuse_obstacles(export: Export, entries: Entries) -> None:
    """Raise if an entry would replace the source, or a file would replace a folder."""
    _refuse_overlap(export, entries)
    for path, entry in entries.items():
        target = export.folder / path
        if path in entry.files and target.is_dir():
            raise SkillError(f"{target} is a folder, where the export has a file. Move it away.")


def apply(export: Export, plan: Plan, replace: Replace) -> None:
    removed = plan.paths(Action.REMOVE)
    _refuse_overlap(export, removed)
    _refuse_losses(export, plan)

    written: Entries = {}
    for decision in plan.decisions:
        if decision.entry and decision.action is Action.WRITE:
            written[decision.path] = decision.entry
    if plan.record:
        written |= json_entry(EXPORT_RECORD, plan.record.as_json())
    files: dict[str, File] = {}
    for entry in written.values():
        files.update(entry.files)
    if removed or written:
        replace([*removed, *written], files)

    for path in removed:
        for above in ancestors(path):
            with suppress(OSError):  # It is not empty.
                (export.folder / above).rmdir()


def _refuse_losses(export: Export, plan: Plan) -> None:
    preserved = plan.paths(Action.PRESERVE)
    if preserved and export.format.is_site:
        cause = f"The index would lose {preserved[0]}, a module skill"
        raise SkillError(f"{cause}, so nothing was written.")
    taken = [decision.path for decision in plan.decisions if decision.is_taken]
    if (taken or plan.lost) and not export.force:
        what = f"already has {', '.join(taken)}" if taken else "has been edited"
        cost = "\n  ".join([" These files would be lost:", *plan.lost]) if plan.lost else ""
        raise SkillError(
            f"{export.folder} {what}, so nothing was written. Pass --force to replace them.{cost}"
        )


def _refuse_overlap(export: Export, paths: Iterable[str]) -> None:
    """Raise if a path lies in a folder that the skills are read from, or holds such a folder."""
    origins, holders = set(), {}
    for bundle in export.source.bundles:
        for folder in bundle.folders:
            origin = Path(str(folder)).resolve()
            origins.add(origin)
            holders.update(dict.fromkeys([origin, *origin.parents], origin))
    for path in paths:
        entry = export.folder / path
        # The entry itself may be a link, which is replaced and not followed.
        # Before Python 3.13, `Path.resolve` raises on a link loop.
        target = Path(os.path.realpath(entry.parent), entry.name)
        overlap = holders.get(target) or min(origins.intersection(target.parents), default=None)
        if overlap:
            raise UsageError(f"{export.folder} overlaps {overlap}, where the skills come from.")
