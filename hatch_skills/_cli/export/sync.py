"""Finds the changes that bring a source's export up to date, from the record of earlier runs."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hatch_skills._cli.export.compare import (
    Changes,
    Digests,
    acceptable_digests,
    differing,
    digests_at,
    is_current,
)
from hatch_skills._cli.export.formats import FORMATS, Entries, ExportEntry, Format, json_entry
from hatch_skills._cli.export.line_ends import conversions
from hatch_skills._cli.export.owners import owners_of
from hatch_skills._cli.export.selection import has_unknown_name
from hatch_skills._model.export_record import RECORD, ExportRecord, Written, read_record
from hatch_skills._model.names import to_os
from hatch_skills._model.skill import Skill
from hatch_skills._sources.source import Source
from hatch_skills.exceptions import SkillError


def sync_changes(
    source: Source,
    skills: list[Skill],
    folder: Path,
    entries: Entries,
    format_name: str,
    force: bool,
) -> Changes:
    """Compare a source's entries with the folder and its record. Write nothing."""
    record, chosen = read_record(folder), FORMATS[format_name]
    owners = owners_of(source, skills, folder, record, chosen)
    before = owners.reassign_shared(record.formats.get(format_name, {}))
    synced = set(owners.chosen)
    if chosen.has_one_source and (others := [n for n in before if before[n] and n not in synced]):
        if not force:
            raise SkillError(
                f"{folder} holds the export of {others[0]}, and this format has one source, so "
                "nothing was written. Choose another folder, or pass --force to replace it."
            )
        synced.update(others)
    ours = _merged(before[name] for name in before if name in synced)
    theirs = _merged(before[name] for name in before if name not in synced)

    # Keep the earlier export of a module skill that cannot be rendered, with its shared files.
    stand_ins = [skill for skill in skills if not source.is_rendered(skill)]
    absent = sorted(ours.keys() - entries.keys())
    kept = [
        path
        for path in absent
        if _may_come_from_module(ours[path], stand_ins) or owners.sharing(path)
    ]
    refusal = f"The index would lose {kept[0]}, a module skill" if kept and chosen.is_site else ""
    changes = Changes({}, [], [], [], [], refusal)
    for path in absent:
        if path not in kept and path not in theirs:
            _remove(folder, path, ours[path], changes)

    after = {
        name: {p: each for p, each in written.items() if name not in synced or p in kept}
        for name, written in before.items()
    }
    for path, entry in entries.items():
        described = _update(folder, path, entry, ours.get(path), theirs.get(path), chosen, changes)
        for written in after.values() if path in changes.written else ():
            written.pop(path, None)
        if described:
            for name in owners.of_entry(path, entry):
                after.setdefault(name, {})[path] = described

    # A change of ownership alone is not stale, so that a record from an earlier release passes.
    is_stale = not changes.is_empty or _merged(after.values()) != _merged(before.values())
    projects = {name: owners.project for name in owners.chosen & after.keys() if owners.project}
    updated = ExportRecord(record.formats | {format_name: after}, record.projects | projects)
    if updated != record:
        changes.written.update(json_entry(RECORD, updated.as_json()))
    return changes._replace(is_stale=is_stale)


def _merged(writings: Iterable[Written]) -> Written:
    return {path: described for each in writings for path, described in each.items()}


def _may_come_from_module(described: dict[str, Any], stand_ins: list[Skill]) -> bool:
    """Whether a recorded entry may be the export of a module skill that was not imported.

    If a module computes its skill's name, its stand-in has only the file's name.
    """
    names = [skill.name for skill in stand_ins]
    is_unnamed = described.get("kind") == "module" and any(map(has_unknown_name, stand_ins))
    return is_unnamed or described.get("name") in names


def _remove(folder: Path, path: str, recorded: dict[str, Any], changes: Changes) -> None:
    target = folder / to_os(path)
    if not os.path.lexists(target):
        return
    # A record may come from an untrusted clone, so never delete outside the folder. The entry
    # itself may be a link, which is removed and not followed.
    if target.parent.resolve().is_relative_to(folder.resolve()):
        changes.removed.append(path)
        changes.lost.extend(
            differing(folder, digests_at(folder, path), *_recorded_digests(recorded))
        )
    else:
        changes.abandoned.append(path)


def _update(
    folder: Path,
    path: str,
    entry: ExportEntry,
    ours: dict[str, Any] | None,
    theirs: dict[str, Any] | None,
    export_format: Format,
    changes: Changes,
) -> dict[str, Any] | None:
    """Add an entry to `changes` if it is out of date, and return what to record for it.

    `ours` is this source's record for the path, and `theirs` is any other source's.
    """
    present, recorded = digests_at(folder, path), ours or theirs
    # A site's index has the digest of each file, so even line ends must match.
    wanted = (
        entry.digests
        if export_format.is_site
        else acceptable_digests(folder, entry, present, recorded["files"] if recorded else {})
    )
    # Several sources may share a file, and so may the user, as long as they agree on it.
    if (ours or entry.skill is None) and is_current(folder, entry, present, wanted):
        # Keep a record that still matches, so that it is the same in every clone.
        return (
            recorded
            if not recorded or _record_matches(folder, recorded, entry, wanted)
            else _described(entry)
        )
    changes.written[path] = entry
    only_ours = None if theirs else ours
    if present and not only_ours:
        changes.taken.append(path)
    known = _recorded_digests(only_ours) if only_ours else []
    changes.lost.extend(differing(folder, present, entry.digests, *known))
    return _described(entry)


def _record_matches(
    folder: Path, recorded: dict[str, Any], entry: ExportEntry, present: Digests
) -> bool:
    return (
        recorded.get("kind") == (entry.skill.kind if entry.skill else None)
        and recorded["files"].keys() == present.keys()
        and not differing(folder, present, *_recorded_digests(recorded))
    )


def _recorded_digests(recorded: dict[str, Any]) -> list[Digests]:
    return [recorded["files"], recorded.get("with_lf", {})]


def _described(entry: ExportEntry) -> dict[str, Any]:
    skill = {"name": entry.skill.name, "kind": entry.skill.kind} if entry.skill else {}
    # Git makes mixed line ends uniform, and no conversion restores the digest, so record both.
    mixed = {
        path: converted.lf
        for path, digest in entry.digests.items()
        if (converted := conversions(entry.files[path].chunks())) and digest not in converted
    }
    return skill | {"files": entry.digests} | ({"with_lf": mixed} if mixed else {})
