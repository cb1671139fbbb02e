"""Plans the changes that bring a source's export up to date, from the record of earlier runs."""

import os
from collections.abc import Collection

from hatch_skills._model.export_record import (
    ExportRecord,
    Holdings,
    RecordedEntry,
    read_export_record,
)
from hatch_skills._tasks.export.compare import ExportedFiles, exported_at
from hatch_skills._tasks.export.formats import Entries, ExportEntry
from hatch_skills._tasks.export.line_ends import conversions
from hatch_skills._tasks.export.owners import Owners, owners_of
from hatch_skills._tasks.export.plan import Action, Decision, Export, Plan
from hatch_skills._tasks.export.selection import may_be_among
from hatch_skills.exceptions import SkillError


def sync_plan(export: Export, entries: Entries) -> Plan:
    """Compare a source's entries with the destination and its record. Write nothing."""
    record = read_export_record(export.folder)
    owners = owners_of(export, record)
    before = owners.reassign_shared(record.formats.get(export.format_name, {}))
    synced = _owners_to_sync(export, owners, before)
    ours = _entries_of(before, synced)
    theirs = _entries_of(before, before.keys() - synced)

    decisions = []
    for path in sorted(ours.keys() - entries.keys()):
        # A shared file that is no entry belongs to a package in which no skill was rendered.
        if may_be_among(ours[path], export.stand_ins) or owners.sharing(path):
            decisions.append(Decision(path, Action.PRESERVE))
        else:
            decisions.append(_decide_unwanted(export, path, ours[path], theirs.get(path)))
    for path, entry in entries.items():
        decisions.append(_decide_wanted(export, path, entry, ours.get(path), theirs.get(path)))

    after = _holdings_after(decisions, before, owners, synced)
    projects = dict(record.projects)
    if owners.project:
        projects |= dict.fromkeys(owners.chosen & after.keys(), owners.project)
    updated = ExportRecord(record.formats | {export.format_name: after}, projects)
    changes_files = any(each.action in (Action.WRITE, Action.REMOVE) for each in decisions)
    # A change of ownership alone is not stale, so that a record from an earlier release passes.
    is_stale = changes_files or _entries_of(after, after) != _entries_of(before, before)
    return Plan(decisions, updated if updated != record else None, is_stale)


def _owners_to_sync(export: Export, owners: Owners, holdings: Holdings) -> set[str]:
    """Return the owners whose entries this run may replace and remove."""
    others = [name for name in holdings if holdings[name] and name not in owners.chosen]
    if not (others and export.format.has_one_source):
        return owners.chosen
    if not export.force:
        raise SkillError(
            f"{export.folder} holds the export of {others[0]}, and this format has one source, so "
            "nothing was written. Choose another folder, or pass --force to replace it."
        )
    return owners.chosen.union(others)


def _entries_of(holdings: Holdings, owners: Collection[str]) -> dict[str, RecordedEntry]:
    merged: dict[str, RecordedEntry] = {}
    for owner, entries in holdings.items():
        if owner in owners:
            merged |= entries
    return merged


def _decide_unwanted(
    export: Export, path: str, ours: RecordedEntry, theirs: RecordedEntry | None
) -> Decision:
    """`ours` is this source's record for the path, and `theirs` is any other source's."""
    target = export.folder / path
    if theirs or not os.path.lexists(target):
        return Decision(path, Action.LEAVE)
    # A record may come from an untrusted clone, so never delete outside the folder. The entry
    # itself may be a link, which is removed and not followed.
    if not target.parent.resolve().is_relative_to(export.folder.resolve()):
        return Decision(path, Action.ABANDON)
    edited = exported_at(export.folder, path).differing(ours.files, ours.with_lf)
    return Decision(path, Action.REMOVE, lost=edited)


def _decide_wanted(
    export: Export,
    path: str,
    entry: ExportEntry,
    ours: RecordedEntry | None,
    theirs: RecordedEntry | None,
) -> Decision:
    present, recorded = exported_at(export.folder, path), ours or theirs
    # A site's index has the digest of each file, so there even line ends must match.
    wanted = entry.digests if export.format.is_site else present.acceptable_digests(entry, recorded)

    # Several sources may share a file, and so may the user, as long as they agree on it.
    if (ours or entry.skill is None) and present.is_current(entry, wanted):
        # Keep a record that still matches, so that it is the same in every clone.
        if recorded and not _still_matches(recorded, entry, ExportedFiles(export.folder, wanted)):
            recorded = _record_of(entry)
        return Decision(path, Action.LEAVE, entry, recorded)
    if ours and not theirs:
        edited = present.differing(entry.digests, ours.files, ours.with_lf)
        return Decision(path, Action.WRITE, entry, _record_of(entry), lost=edited)
    lost = present.differing(entry.digests)
    return Decision(path, Action.WRITE, entry, _record_of(entry), bool(present.digests), lost)


def _still_matches(recorded: RecordedEntry, entry: ExportEntry, present: ExportedFiles) -> bool:
    return (
        recorded.kind == (entry.skill.kind if entry.skill else None)
        and recorded.files.keys() == present.digests.keys()
        and not present.differing(recorded.files, recorded.with_lf)
    )


def _record_of(entry: ExportEntry) -> RecordedEntry:
    # Git makes mixed line ends uniform, and no conversion restores the digest, so record both.
    with_lf = {}
    for path, digest in entry.digests.items():
        converted = conversions(entry.files[path].chunks())
        if converted and digest not in converted:
            with_lf[path] = converted.lf
    name, kind = (entry.skill.name, entry.skill.kind) if entry.skill else (None, None)
    return RecordedEntry(name, kind, entry.digests, with_lf, {})


def _holdings_after(
    decisions: list[Decision], before: Holdings, owners: Owners, synced: set[str]
) -> Holdings:
    after = {owner: dict(entries) for owner, entries in before.items()}
    for decision in decisions:
        if decision.action is Action.PRESERVE:
            continue
        # Other sources keep their claim to a path until it is written anew.
        for owner, entries in after.items():
            if owner in synced or decision.action is Action.WRITE:
                entries.pop(decision.path, None)
        if decision.entry and decision.recorded:
            for owner in owners.of_entry(decision.path, decision.entry):
                after.setdefault(owner, {})[decision.path] = decision.recorded
    return after
