"""`hatch-skills export`."""

import os
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hatch_skills._cli.export.about import about
from hatch_skills._cli.export.folder import Changes, plain_changes
from hatch_skills._cli.export.formats import FORMATS, Entries, FormatInput
from hatch_skills._cli.export.losses import losses
from hatch_skills._cli.export.sync import RECORD, Record
from hatch_skills._cli.replace import replace_all
from hatch_skills._cli.skills import open_skills, skill_set
from hatch_skills._cli.terminal import (
    FAILURE,
    SUCCESS,
    UsageError,
    print_error,
    print_json,
    print_text,
)
from hatch_skills._model.names import ancestors, to_os
from hatch_skills._model.problems import counted
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.directory import shared_files
from hatch_skills._sources.source import Source
from hatch_skills.exceptions import SkillError


def run(options: Namespace) -> int:
    folder, chosen = Path(options.to), FORMATS[options.format]
    if options.check and not options.sync:
        raise UsageError("--check compares with the record that --sync keeps, so pass both.")
    if os.path.lexists(folder) and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    source = open_skills(options, allow_errors=False)
    rendered = skill_set(source)
    rendered.verify()
    skills = [s for s in rendered.values() if s.name.isascii() or not chosen.is_site]
    left_out = sorted(rendered.keys() - {skill.name for skill in skills})
    warnings = [
        f"{name}: it is left out, because a site takes only ASCII names." for name in left_out
    ]
    warnings += losses(skills, chosen.is_site)
    for warning in warnings:
        print_error(warning, "warning")

    with TemporaryDirectory(prefix="hatch-skills-", ignore_cleanup_errors=True) as scratch:
        entries = chosen.entries(FormatInput(skills, lambda: about(source), Path(scratch)))
        _refuse_to_touch(source, folder, entries)
        _refuse_folder_for_file(folder, entries)
        changes = (
            _synced(source, folder, entries, options)
            if options.sync
            else plain_changes(folder, entries)
        )
        if not options.check:
            _refuse_to_touch(source, folder, changes.removed)
            _write(folder, changes, options.force)

    unrendered = [skill.name for skill in source.skills if not source.is_rendered(skill)]
    is_stale = options.check and not changes.is_empty
    shared = [] if chosen.is_site else list(shared_files(skills))
    if options.json:
        names = {"exported": [s.name for s in skills], "shared": shared, "not_rendered": unrendered}
        done = {"changed": _without_record(changes.written), "removed": changes.removed}
        print_json({"to": str(folder), **names, **done, "stale": is_stale, "warnings": warnings})
    elif options.sync:
        _print_sync(folder, changes, options.check)
    else:
        also = f" and {counted(len(shared), 'shared file')}" if shared else ""
        print_text(f"{counted(len(skills), 'skill')}{also} written to {folder}")
    return FAILURE if is_stale or unrendered or left_out else SUCCESS


def _synced(source: Source, folder: Path, entries: Entries, options: Namespace) -> Changes:
    # Many bare folders are called skills, so one is known by its way from the destination.
    bare = _way_from(folder, source.label)
    packages = {b.package for b in source.bundles if options.package in (None, b.package)}
    wanted: dict[str, Entries] = {name: {} for name in sorted(each or bare for each in packages)}
    for path, entry in entries.items():
        owner = (entry.skill.package or bare) if entry.skill else next(iter(wanted))
        wanted.setdefault(owner, {})[path] = entry

    record, chosen = Record(folder, options.format), FORMATS[options.format]
    if chosen.has_one_source and (others := sorted(record.sources.keys() - wanted.keys())):
        if not options.force:
            raise SkillError(
                f"{folder} holds the export of {others[0]}, and this format has one source, so "
                "nothing was written. Choose another folder, or pass --force to replace it."
            )
        wanted |= {name: {} for name in others}
    stand_ins = [skill for skill in source.skills if not source.is_rendered(skill)]
    kept = [
        p
        for p, each in record.written_by(wanted).items()
        if p not in entries and _may_be_of(each, stand_ins)
    ]
    if kept and chosen.is_site and not options.check:
        raise SkillError(f"The index would lose {kept[0]}, a module skill, so nothing was written.")
    return record.changes(wanted, kept)


def _way_from(folder: Path, path: str) -> str:
    way = os.path.realpath(path)
    with suppress(ValueError):  # On Windows it may be on another drive.
        way = os.path.relpath(way, os.path.realpath(folder))
    return Path(way).as_posix()


def _may_be_of(written: dict[str, object], stand_ins: list[Skill]) -> bool:
    """A module that computes its skill's name is known only by its file's."""
    names = [skill.name for skill in stand_ins]
    is_unnamed = written.get("kind") == "module" and any(name.endswith(".py") for name in names)
    return is_unnamed or written.get("name") in names


def _write(folder: Path, changes: Changes, force: bool) -> None:
    lost = "".join(f"\n  {path}" for path in changes.lost)
    if (changes.taken or lost) and not force:
        what = f"already has {', '.join(changes.taken)}" if changes.taken else "has been edited"
        cost = f" These files would be lost:{lost}" if lost else ""
        raise SkillError(
            f"{folder} {what}, so nothing was written. Pass --force to replace them.{cost}"
        )
    if not changes.is_empty:
        files = {
            path: file for each in changes.written.values() for path, file in each.files.items()
        }
        replace_all(folder, [*changes.removed, *changes.written], files)
    if lost:
        print_error(f"These files of {folder} were replaced or removed:{lost}", "warning")
    for above in (each for path in changes.removed for each in ancestors(path)):
        with suppress(OSError):  # It is not empty.
            (folder / to_os(above)).rmdir()


def _print_sync(folder: Path, changes: Changes, is_check: bool) -> None:
    labels = ("differs", "is no longer wanted") if is_check else ("written", "removed")
    lines = [f"{path} {labels[0]}" for path in _without_record(changes.written)]
    lines += (f"{path} {labels[1]}" for path in changes.removed)
    is_stale = is_check and not changes.is_empty
    verdict = "is stale: run this without --check." if is_stale else "is up to date."
    print_text("\n".join([*lines, f"{folder} {verdict}"]))


def _without_record(entries: Entries) -> list[str]:
    return [path for path in entries if path != RECORD]


def _refuse_to_touch(source: Source, folder: Path, entries: Iterable[str]) -> None:
    """Not even --force may replace the files that the skills are read from."""
    origins = [Path(str(each)).resolve() for bundle in source.bundles for each in bundle.folders]
    for entry in (folder / to_os(each) for each in entries):
        # The entry itself may be a link, which is replaced and not followed.
        target = entry.parent.resolve() / entry.name
        for origin in origins:
            if target.is_relative_to(origin) or origin.is_relative_to(target):
                raise UsageError(f"{folder} overlaps {origin}, where the skills come from.")


def _refuse_folder_for_file(folder: Path, entries: Entries) -> None:
    for path in (folder / to_os(each) for each, entry in entries.items() if each in entry.files):
        if path.is_dir():
            raise SkillError(f"{path} is a folder, where the export has a file. Move it away.")
