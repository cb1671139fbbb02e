"""`hatch-skills export`. Only this module of the package reads options and prints."""

import os
from argparse import Namespace
from pathlib import Path

from hatch_skills._cli.export.exporter import carry_out
from hatch_skills._cli.export.owners import open_to_sync
from hatch_skills._cli.export.plan import Action, Export, Plan
from hatch_skills._cli.export.selection import selected
from hatch_skills._cli.export.write import OverlapError
from hatch_skills._cli.skills import open_skills, print_warnings, skill_set, warnings_of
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
from hatch_skills._sources.source import Source


def run(options: Namespace) -> int:
    folder = Path(options.to)
    if options.check and not options.sync:
        raise UsageError("--check compares with the record that --sync keeps, so pass both.")
    if os.path.lexists(folder) and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    source = _open(options, folder)
    wanted = selected(source.skills, options.only)
    export = Export(source, wanted, folder, options.format, options.force)
    rendered = skill_set(source, wanted)
    warnings = list(map(str, warnings_of(source)))

    def warn(text: str) -> None:
        warnings.append(text)
        print_error(text, "warning")

    try:
        plan, exported = carry_out(export, rendered, options.sync, options.check, warn)
    except OverlapError as error:
        raise UsageError(str(error)) from None
    if plan.lost and not options.check:
        heading = f"These files of {folder} were replaced or removed:"
        print_error("\n  ".join([heading, *plan.lost]), "warning")

    is_stale = options.check and plan.is_stale
    shared = list(shared_files(exported)) if export.format.has_shared_files else []
    if options.json:
        print_json(
            {
                "to": str(folder),
                "exported": [skill.name for skill in exported],
                "shared": shared,
                "not_rendered": [skill.name for skill in export.stand_ins],
                "changed": plan.paths(Action.WRITE),
                "removed": plan.paths(Action.REMOVE),
                "stale": is_stale,
                "warnings": warnings,
            }
        )
    elif options.sync:
        _print_sync(folder, plan, options.check)
    else:
        also = f" and {counted(len(shared), 'shared file')}" if shared else ""
        print_text(f"{counted(len(exported), 'skill')}{also} written to {folder}")
    return FAILURE if is_stale or export.stand_ins or len(exported) < len(rendered) else SUCCESS


def _open(options: Namespace, folder: Path) -> Source:
    if options.sync:
        source = open_to_sync(
            options.source, options.package, folder, options.format, options.force
        )
        if source:
            print_warnings(source, verbose=True)
            return source
    return open_skills(options, allow_errors=False, verbose=True)


def _print_sync(folder: Path, plan: Plan, is_check: bool) -> None:
    for path in plan.paths(Action.WRITE):
        print_text(f"{path} differs" if is_check else f"{path} written")
    for path in plan.paths(Action.REMOVE):
        print_text(f"{path} is no longer wanted" if is_check else f"{path} removed")
    if is_check and plan.is_stale:
        print_text(f"{folder} is stale: run this without --check.")
    else:
        print_text(f"{folder} is up to date.")
