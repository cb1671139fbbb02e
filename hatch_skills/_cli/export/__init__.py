"""`hatch-skills export`."""

import os
from argparse import Namespace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from hatch_skills._cli.export.about import about
from hatch_skills._cli.export.compare import Changes, plain_changes
from hatch_skills._cli.export.formats import FORMATS, FormatInput
from hatch_skills._cli.export.losses import losses, refused
from hatch_skills._cli.export.owners import open_to_sync
from hatch_skills._cli.export.selection import selected
from hatch_skills._cli.export.sync import sync_changes
from hatch_skills._cli.export.write import refuse_obstacles, write
from hatch_skills._cli.skills import open_skills, skill_set, warnings_of
from hatch_skills._cli.terminal import (
    FAILURE,
    SUCCESS,
    UsageError,
    print_error,
    print_json,
    print_text,
)
from hatch_skills._model.problems import counted
from hatch_skills._runtime.directory import shared_files


def run(options: Namespace) -> int:
    folder, chosen = Path(options.to), FORMATS[options.format]
    if options.check and not options.sync:
        raise UsageError("--check compares with the record that --sync keeps, so pass both.")
    if os.path.lexists(folder) and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    if options.sync:
        source = open_to_sync(options)
    else:
        source = open_skills(options, allow_errors=False, verbose=True)
    wanted = selected(source.skills, options.only)
    rendered = skill_set(source, wanted)
    rendered.verify()
    skills = [s for s in rendered.values() if s.name.isascii() or not chosen.is_site]
    left_out = sorted(rendered.keys() - {skill.name for skill in skills})
    warnings = [
        f"{name}: it is left out, because a site takes only ASCII names." for name in left_out
    ]
    warnings += losses(skills, not chosen.has_shared_files)

    with TemporaryDirectory(prefix="hatch-skills-", ignore_cleanup_errors=True) as scratch:
        entries = chosen.entries(FormatInput(skills, lambda: about(source), Path(scratch)))
        warnings += refused(entries, chosen)
        for warning in warnings:
            print_error(warning, "warning")
        refuse_obstacles(source, folder, entries)
        compare = (
            partial(sync_changes, source, wanted, folder, entries, options.format, options.force)
            if options.sync
            else partial(plain_changes, folder, entries)
        )
        changes = compare() if options.check else write(source, folder, compare, options.force)

    if changes.lost and not options.check:
        lost = "".join(f"\n  {path}" for path in changes.lost)
        print_error(f"These files of {folder} were replaced or removed:{lost}", "warning")
    for path in changes.abandoned:
        warnings.append(
            f"{path} is no longer wanted, but a link puts it outside {folder}. Delete it."
        )
        print_error(warnings[-1], "warning")
    unrendered = [skill.name for skill in wanted if not source.is_rendered(skill)]
    is_stale = options.check and changes.is_stale
    shared = list(shared_files(skills)) if chosen.has_shared_files else []
    if options.json:
        warnings = [*map(str, warnings_of(source)), *warnings]
        names = {"exported": [s.name for s in skills], "shared": shared, "not_rendered": unrendered}
        done = {"changed": changes.changed, "removed": changes.removed}
        print_json({"to": str(folder), **names, **done, "stale": is_stale, "warnings": warnings})
    elif options.sync:
        _print_sync(folder, changes, options.check)
    else:
        also = f" and {counted(len(shared), 'shared file')}" if shared else ""
        print_text(f"{counted(len(skills), 'skill')}{also} written to {folder}")
    return FAILURE if is_stale or unrendered or left_out else SUCCESS


def _print_sync(folder: Path, changes: Changes, is_check: bool) -> None:
    labels = ("differs", "is no longer wanted") if is_check else ("written", "removed")
    lines = [f"{path} {labels[0]}" for path in changes.changed]
    lines += (f"{path} {labels[1]}" for path in changes.removed)
    is_stale = is_check and changes.is_stale
    verdict = "is stale: run this without --check." if is_stale else "is up to date."
    print_text("\n".join([*lines, f"{folder} {verdict}"]))
