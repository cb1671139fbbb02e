"""`hatch-skills init`."""

import difflib
import os
from argparse import Namespace
from pathlib import Path

from hatch_skills._cli.terminal import SUCCESS, print_json, print_text
from hatch_skills._sources.projects import current_project
from hatch_skills._tasks.init import plan_init, write_all


def run(options: Namespace) -> int:
    root = current_project()
    changes, advice = plan_init(root, options.url, options.build_only)
    if changes and not options.dry_run:
        write_all({path: text for path, (_, text) in changes.items()})

    names = {path: Path(os.path.relpath(path, root)).as_posix() for path in changes}
    diff = "\n".join(_diff(names[path], *texts) for path, texts in changes.items())
    if options.json:
        print_json({"changed": list(names.values()), "diff": diff, "advice": advice})
    elif changes:
        outcome = "Nothing was written." if options.dry_run else "Next, run `hatch-skills check`."
        print_text("\n".join([diff, "", *advice, outcome]))
    else:
        print_text("\n".join([*advice, "The project is ready: there is nothing to change."]))
    return SUCCESS


def _diff(name: str, before: str, after: str) -> str:
    old = f"a/{name}" if before else "/dev/null"
    lines = difflib.unified_diff(
        before.splitlines(), after.splitlines(), old, f"b/{name}", lineterm=""
    )
    return "\n".join(lines)
