"""`hatch-skills check`."""

import os
import sys
from argparse import Namespace
from pathlib import Path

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
from hatch_skills._model.names import from_os, to_os
from hatch_skills._model.problems import Problem, sorted_problems

FORMATS = ("text", "json", "github")

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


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
        annotations = (_annotation(report.root, problem) for problem in problems)
        print_text("\n".join([*annotations, report.summary(notes)]))
    else:
        print_problems(report.root, problems, sys.stdout)
        print_text(report.summary(notes))
    return FAILURE if report.fails else SUCCESS


def _annotation(root: Path, problem: Problem) -> str:
    """Return a workflow command, which GitHub Actions shows beside the line."""
    # GitHub looks for files from the top of the checkout, wherever the step runs.
    top = Path(os.environ.get("GITHUB_WORKSPACE", "")).absolute()
    path = Path(os.path.abspath(root / to_os(problem.path)))
    file = from_os((path.relative_to(top) if path.is_relative_to(top) else path).as_posix())
    properties = {"title": f"hatch-skills ({problem.code})", "file": file, "line": problem.line}
    listed = (
        f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items() if value
    )
    return (
        f"::{_LEVELS[problem.severity]} {','.join(listed)}::{str(problem).translate(_IN_MESSAGE)}"
    )
