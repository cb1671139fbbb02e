"""`hatch-skills check`."""

import sys
from argparse import Namespace

from hatch_skills._cli.github import annotation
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

FORMATS = ("text", "json", "github")


def run(options: Namespace) -> int:
    source = open_source(options.source)
    output_format = "json" if options.json else options.output_format
    if source.report is None:
        # A wheel has passed its build. What can still go wrong is what `verify` finds.
        return verify_source(source, output_format == "json")
    report = source.report._replace(strict=source.report.strict or options.strict)
    notes = report.find_notes()
    problems = sorted_problems([*report.problems, *notes])
    if output_format == "json":
        print_json({"ok": not report.fails, "skills": len(source.skills), **as_json(problems)})
    elif output_format == "github":
        annotations = (annotation(report.root, problem) for problem in problems)
        print_text("\n".join([*annotations, report.summary(notes)]))
    else:
        print_problems(report.root, problems, sys.stdout)
        print_text(report.summary(notes))
    return FAILURE if report.fails else SUCCESS
