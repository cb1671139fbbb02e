"""`hatch-skills check`."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

from hatch_skills._cli.reporting import Reporting
from hatch_skills._cli.terminal import FAILURE, SUCCESS, as_json, print_json, print_text
from hatch_skills._cli.verify import Verification, verify_source
from hatch_skills._discovery.results import Report
from hatch_skills._model.problems import Code, Problem, errors_in
from hatch_skills._sources.against import compare, shipped_by
from hatch_skills._sources.archives import is_archive, open_archive
from hatch_skills._sources.opening import open_source
from hatch_skills._sources.projects import is_project, open_project
from hatch_skills._sources.source import Source, UsageError

_UNKNOWN_FILES = (Code.UNFETCHED_SUBMODULE.code, Code.GIT_REFUSED.code)


class _CheckResult(NamedTuple):
    source: Source
    report: Report | None
    """The report, with notes among its problems. None if there were only manifests to verify."""
    verification: Verification | None
    is_ok: bool


def run(options: Namespace) -> int:
    reporting = Reporting(options)
    project = None if options.against is None else _project_to_compare(options.against)
    sources = (_open(given, project) for given in options.source or [None])
    results = [_check(source, project, reporting, options.strict) for source in sources]
    if reporting.is_json:
        print_json(_as_json(results))
    else:
        for result in results:
            if len(results) > 1:
                print_text(f"{result.source.label}:")
            _print(result, reporting)
    return SUCCESS if all(result.is_ok for result in results) else FAILURE


def _project_to_compare(given: str) -> Source:
    if not os.path.isdir(given) or not is_project(Path(given)):
        raise UsageError(f"--against takes the folder of a project, and {given} is none.")
    return open_project(Path(given), for_check=True)


def _open(given: str | None, project: Source | None) -> Source:
    if given is not None and is_archive(Path(given)):
        is_artifact = shipped_by(project) if project else lambda file: False
        return open_archive(Path(given), for_check=True, is_artifact=is_artifact)
    if project:
        raise UsageError("--against compares a wheel or an sdist: check dist/* --against .")
    return open_source(given, for_check=True)


def _check(
    source: Source, project: Source | None, reporting: Reporting, strict: bool
) -> _CheckResult:
    verification = verify_source(source) if source.built else None
    is_intact = not (verification and verification.differences)
    if source.report is None and project is None:
        return _CheckResult(source, None, verification, is_intact)

    report = source.report or Report([], [])
    problems = [*report.problems, *report.find_notes()]
    if project and project.report:
        problems = _with_differences(problems, list(compare(project, source)), project.report)
    problems = reporting.judged(each for each in problems if not report.is_silenced(each))
    report = report._replace(problems=problems, strict=report.strict or strict)
    is_ok = is_intact and not report.fails
    return _CheckResult(source, report, verification, is_ok)


def _with_differences(
    problems: list[Problem], differences: list[Problem], project: Report
) -> list[Problem]:
    """Add to an archive's problems how it differs from its project, under the project's options."""
    if errors_in(differences):  # They explain more than `no-skills` does.
        problems = [each for each in problems if each.code != Code.NO_SKILLS.code]
    # What the project lacks or cannot read has not been compared.
    gaps = [each for each in project.problems if each.code in _UNKNOWN_FILES]
    found = [*problems, *project.errors, *gaps, *differences]
    return [each for each in found if not project.is_silenced(each)]


def _as_json(results: list[_CheckResult]) -> dict[str, Any]:
    """Merge the results into one JSON document. With several sources, each row names its own."""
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


def _print(result: _CheckResult, reporting: Reporting) -> None:
    source, report, verification, _ = result
    if verification:
        print_text(str(verification))
    if report is None:
        return
    reporting.print(source, report.problems)
    print_text(report.summary(len(source.skills)))
