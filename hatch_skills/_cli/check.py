"""`hatch-skills check`."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

from hatch_skills._cli.against import not_shipped, ships_too
from hatch_skills._cli.sources.archives import is_archive, open_archive
from hatch_skills._cli.sources.opening import open_source
from hatch_skills._cli.sources.projects import is_project, open_project
from hatch_skills._cli.sources.skills import Source
from hatch_skills._cli.terminal import (
    FAILURE,
    SUCCESS,
    UsageError,
    as_json,
    print_json,
    print_problems,
    print_text,
)
from hatch_skills._cli.verify import Verification, verify_source
from hatch_skills._discovery.project.options import why_not_ignorable
from hatch_skills._discovery.results import Report
from hatch_skills._model.names import from_os, to_os
from hatch_skills._model.problems import Code, Problem, sorted_problems

FORMATS = ("text", "json", "github")

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


class _Result(NamedTuple):
    source: Source
    report: Report | None
    """With the notes among its problems. None if all there was to do was to verify."""
    verification: Verification | None
    is_ok: bool


def run(options: Namespace) -> int:
    for code in options.ignore:
        if refusal := why_not_ignorable(code):
            raise UsageError(f"--ignore {code}: {'; '.join(refusal)}")
    project = None if options.against is None else _project_to_compare(options.against)
    results = [_check(given, project, options) for given in options.source or [None]]
    output_format = "json" if options.json else options.output_format
    if output_format == "json":
        print_json(_as_json(results))
    else:
        for result in results:
            if len(results) > 1:
                print_text(f"{result.source.label}:")
            _print(result, as_annotations=output_format == "github")
    return SUCCESS if all(result.is_ok for result in results) else FAILURE


def _project_to_compare(given: str) -> Source:
    if not os.path.isdir(given) or not is_project(Path(given)):
        raise UsageError(f"--against takes the folder of a project, and {given} is none.")
    return open_project(Path(given))


def _check(given: str | None, project: Source | None, options: Namespace) -> _Result:
    if given is not None and is_archive(Path(given)):
        is_artifact = ships_too(project) if project else lambda file: False
        source = open_archive(Path(given), with_unlisted=True, is_artifact=is_artifact)
    elif project:
        raise UsageError("--against compares a wheel or an sdist: check dist/* --against .")
    else:
        source = open_source(given)
    verification = verify_source(source) if source.built else None
    is_intact = not (verification and verification.differences)
    if source.report is None and project is None:
        return _Result(source, None, verification, is_intact)

    report = source.report or Report([], [])
    problems, ignored = [*report.problems, *report.find_notes()], {*options.ignore, *report.ignored}
    if project and project.report:
        ignored.update(project.report.ignored)
        # A skill of the project that cannot be read cannot be compared.
        problems += project.errors
        if missing := [] if source.members is None else list(not_shipped(project, source)):
            problems = [each for each in problems if each.code != Code.NO_SKILLS.code] + missing
    problems = sorted_problems(each for each in problems if each.code not in ignored)
    report = report._replace(problems=problems, strict=report.strict or options.strict)
    is_ok = is_intact and not report.fails
    return _Result(source, report, verification, is_ok)


def _as_json(results: list[_Result]) -> dict[str, Any]:
    """Add the results up. Where there are several, each row names its source."""
    document: dict[str, Any] = {"ok": all(result.is_ok for result in results)}
    for source, report, verification, _ in results:
        part = verification.as_json() if verification else {}
        if report:
            part |= {"skills": len(source.skills), **as_json(report.problems)}
        label = {"source": source.label} if len(results) > 1 else {}
        for key, value in part.items():
            if isinstance(value, list):
                document.setdefault(key, []).extend(row | label for row in value)
            else:
                document[key] = document.get(key, 0) + value
    return document


def _print(result: _Result, as_annotations: bool) -> None:
    source, report, verification, _ = result
    if verification:
        print_text(str(verification))
    if report is None:
        return
    if as_annotations:
        # An archive's files are not in the checkout, so their paths stay as the archive has them.
        root = Path() if source.scratch else report.root
        for problem in report.problems:
            print_text(_annotation(root, problem))
    else:
        print_problems(report.root, report.problems, sys.stdout)
    print_text(report.summary(len(source.skills)))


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
