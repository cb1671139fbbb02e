"""`hatch-skills check`."""

import sys
from argparse import Namespace

from hatch_skills._cli.source import open_source
from hatch_skills._cli.terminal import (
    FAILURE,
    SUCCESS,
    as_json,
    print_json,
    print_problems,
    print_text,
)
from hatch_skills._cli.verify import verify_source
from hatch_skills._model.problems import sorted_problems


def run(options: Namespace) -> int:
    source = open_source(options.source)
    if source.report is None:
        # A wheel has passed its build. What can still go wrong is what `verify` finds.
        return verify_source(source, options.json)
    report = source.report._replace(strict=source.report.strict or options.strict)
    notes = report.find_notes()
    if options.json:
        lists = as_json([*report.problems, *notes])
        print_json({"ok": not report.fails, "skills": len(source.skills), **lists})
    else:
        print_problems(report.root, sorted_problems([*report.problems, *notes]), sys.stdout)
        print_text(report.summary(notes))
    return FAILURE if report.fails else SUCCESS
