"""`check` and `verify`."""

import sys
from argparse import Namespace
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from hatch_skills._cli.sources import Source, open_source
from hatch_skills._cli.terminal import GOOD, PROBLEMS, WrongCallError, say, say_json, say_problem
from hatch_skills._model.names import to_os
from hatch_skills._model.problems import Problem, counted
from hatch_skills._model.skill import listing_of
from hatch_skills._model.text import decode_leniently
from hatch_skills._runtime.verify import Difference, differences

_MOST_BYTES_READ = 5 << 20


def check(options: Namespace) -> int:
    source = open_source(options.source, run_modules=False)
    if source.report is None:
        # A wheel has passed its build. What can still go wrong is what `verify` finds.
        return _verify(source, options.json)
    report = source.report._replace(strict=source.report.strict or options.strict)
    if options.json:
        problems = [problem._asdict() for problem in report.problems]
        say_json({"ok": not report.fails, "skills": len(source.items), "problems": problems})
    else:
        show_problems(report.root, report.problems, sys.stdout)
        say(report.summary())
    return PROBLEMS if report.fails else GOOD


def verify(options: Namespace) -> int:
    source = open_source(options.source, run_modules=False)
    if not source.built:
        raise WrongCallError(
            f"{source.label} has no manifest to verify against. Give a wheel or an installed "
            "package; for sources, use `hatch-skills check`."
        )
    return _verify(source, options.json)


def show_problems(root: Path, problems: list[Problem], stream: TextIO) -> None:
    for problem in problems:
        lines = _lines(root / to_os(problem.path)) if problem.line else []
        text = lines[problem.line - 1] if problem.line and problem.line <= len(lines) else None
        say_problem(problem, text, stream)


def _verify(source: Source, as_json: bool) -> int:
    skills = [item.skill for item in source.items if item.skill]
    found = [difference for skill in skills for difference in differences(skill)]
    found += (
        Difference("", f"{entry['module']}.py", "is missing", entry["source"])
        for bundle in source.built
        for entry in bundle.module_entries
        if not bundle.locate(f"{entry['module']}.py").is_file()
    )
    files = sum(len(listing_of(skill)) for skill in skills)
    if as_json:
        say_json({"ok": not found, "files": files, "differences": [d._asdict() for d in found]})
    else:
        for difference in found:
            say(str(difference))
        say(f"{counted(files, 'file')} in the manifest, {counted(len(found), 'difference')}")
    return PROBLEMS if found else GOOD


@lru_cache(maxsize=1)
def _lines(path: Path) -> list[str]:
    try:
        with open(path, "rb") as stream:
            data = stream.read(_MOST_BYTES_READ)
    except OSError:
        return []
    return decode_leniently(data).split("\n")
