"""`hatch-skills export`."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from hatch_skills._cli.skills import open_skills, print_warnings, skill_set, warnings_of
from hatch_skills._cli.terminal import FAILURE, SUCCESS, print_error, print_json, print_text
from hatch_skills._model.problems import counted
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.directory import shared_files
from hatch_skills._sources.source import UsageError
from hatch_skills._tasks.export.exporter import carry_out
from hatch_skills._tasks.export.owners import open_to_sync
from hatch_skills._tasks.export.plan import Action, Export, Plan
from hatch_skills._tasks.export.selection import selected


def run(options: Namespace) -> int:
    export = _export_of(options)
    rendered = skill_set(export.source, export.skills)
    warnings = list(map(str, warnings_of(export.source)))

    def warn(text: str) -> None:
        warnings.append(text)
        print_error(text, "warning")

    plan, exported = carry_out(export, rendered, options.sync, options.check, warn)
    if plan.lost and not options.check:
        heading = f"These files of {export.folder} were replaced or removed:"
        print_error("\n  ".join([heading, *plan.lost]), "warning")

    is_stale = options.check and plan.is_stale
    summary = _summary(export, plan, exported)
    if options.json:
        print_json(summary | {"stale": is_stale, "warnings": warnings})
    elif options.sync:
        _print_sync(export.folder, plan, options.check)
    else:
        _print_counts(export.folder, len(exported), len(summary["shared"]))
    return FAILURE if is_stale or export.stand_ins or len(exported) < len(rendered) else SUCCESS


def _export_of(options: Namespace) -> Export:
    folder, source = Path(options.to), None
    if options.check and not options.sync:
        raise UsageError("--check compares with the record that --sync keeps, so pass both.")
    if os.path.lexists(folder) and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    if options.sync:
        source = open_to_sync(
            options.source, options.package, folder, options.format, options.force
        )
    if source:
        print_warnings(source, verbose=True)
    else:  # For a source that cannot be synced, this says why.
        source = open_skills(options, allow_errors=False, verbose=True)
    skills = selected(source.skills, options.only)
    return Export(source, skills, folder, options.format, options.force)


def _summary(export: Export, plan: Plan, exported: list[Skill]) -> dict[str, Any]:
    return {
        "to": str(export.folder),
        "exported": [skill.name for skill in exported],
        "shared": list(shared_files(exported)) if export.format.has_shared_files else [],
        "not_rendered": [skill.name for skill in export.stand_ins],
        "changed": plan.paths(Action.WRITE),
        "removed": plan.paths(Action.REMOVE),
    }


def _print_counts(folder: Path, skills: int, shared: int) -> None:
    also = f" and {counted(shared, 'shared file')}" if shared else ""
    print_text(f"{counted(skills, 'skill')}{also} written to {folder}")


def _print_sync(folder: Path, plan: Plan, is_check: bool) -> None:
    for path in plan.paths(Action.WRITE):
        print_text(f"{path} differs" if is_check else f"{path} written")
    for path in plan.paths(Action.REMOVE):
        print_text(f"{path} is no longer wanted" if is_check else f"{path} removed")
    if is_check and plan.is_stale:
        print_text(f"{folder} is stale: run this without --check.")
    else:
        print_text(f"{folder} is up to date.")
