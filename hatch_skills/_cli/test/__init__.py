"""`hatch-skills test`."""

import sys
from argparse import Namespace
from collections import Counter
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from hatch_skills._cli.importing import import_modules, importable, resolve_reference
from hatch_skills._cli.reporting import Reporting
from hatch_skills._cli.terminal import (
    FAILURE,
    SUCCESS,
    UsageError,
    as_json,
    print_json,
    print_text,
)
from hatch_skills._cli.test.queries import Query, read_queries
from hatch_skills._cli.test.scripts import check_scripts, unchecked_scripts
from hatch_skills._model.problems import counted, errors_in
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills._sources.opening import open_source

if TYPE_CHECKING:
    from hatch_skills._cli.test.triggers import Result

_MAX_NAMED = 10


def run(options: Namespace) -> int:
    reporting = Reporting(options)
    source = open_source(options.source).limited_to(options.package)
    # Whatever the project's code prints must not mix with the results.
    with importable(source), redirect_stdout(sys.stderr):
        skills, module_problems = import_modules(source)
        scripts, script_problems = check_scripts(source, skills)
        is_complete = options.package is None and not (source.errors or module_problems)
        queries, query_problems = read_queries(source, skills, options.queries, is_complete)
        results = _run_queries(queries, skills, options) if queries or options.agent else []
    if source.report:
        script_problems = [each for each in script_problems if not source.report.is_silenced(each)]
    failures = [result.problem for result in results if result.problem]
    problems = reporting.judged(
        [*source.errors, *module_problems, *script_problems, *query_problems, *failures]
    )
    modules = len(module_problems) + sum(skill.kind == "module" for skill in skills)
    tally: Counter[str] = Counter(result.outcome for result in results)
    covered = {(query.skill.package, query.skill.name) for query in queries}
    bare = sorted(
        s.name for s in skills if s.model_invocable and (s.package, s.name) not in covered
    )
    errors, unchecked = errors_in(problems), unchecked_scripts(skills)
    if reporting.is_json:
        counts = {"skills": len(source.skills), "modules": modules, "scripts": scripts}
        gaps = {"unchecked_scripts": unchecked}
        outcomes = {key: tally[key] for key in ("passed", "failed", "skipped", "error")}
        triggers = {
            "mode": "agent" if options.agent else "search",
            "queries": outcomes,
            "without_queries": bare,
        }
        print_json({"ok": not errors, **counts, **gaps, **triggers, **as_json(problems)})
    else:
        reporting.print(source, problems)
        code_errors = counted(
            len(errors_in(reporting.judged([*module_problems, *script_problems]))), "error"
        )
        print_text(
            f"Code: {counted(modules, 'module')} and {counted(scripts, 'script')}, {code_errors}"
        )
        print_text(_summary(tally, bare, with_agent=bool(options.agent)))
        print_text(_not_checked(unchecked))
        if not modules and not scripts and tally.total() == tally["skipped"]:
            advice = "" if errors or queries else " Add queries, as eval_queries.json in a skill."
            print_text(f"Nothing was tested.{advice}")
    return FAILURE if errors else SUCCESS


def _run_queries(queries: list[Query], skills: list[Skill], options: Namespace) -> "list[Result]":
    # Imported here, so that other commands need neither asyncio nor sqlite3.
    from hatch_skills._cli.test.triggers import ask_agent, ask_search

    packages = {skill.package for skill in skills}
    sets = {package: SkillSet(s for s in skills if s.package == package) for package in packages}
    if options.agent is None:
        return list(ask_search(queries, sets))
    if not callable(agent := resolve_reference("--agent", options.agent)):
        raise UsageError(f"--agent {options.agent} is not a function of (query, skills).")
    return ask_agent(queries, sets, agent, options.runs, options.jobs)


def _summary(tally: Counter[str], bare: list[str], with_agent: bool) -> str:
    lines = [
        f"Queries: {tally['passed']} passed, {tally['failed']} failed, {tally['skipped']} skipped"
    ]
    if tally["error"]:
        lines[0] += f", {counted(tally['error'], 'error')}"
    if tally and not with_agent:
        lines.append("This tests search, not a model. With --agent, near misses are tested too.")
    if bare:
        lines.append(f"{counted(len(bare), 'skill')} without queries: {_some_of(bare)}")
    return "\n".join(lines)


def _not_checked(scripts: list[str]) -> str:
    lines = [
        "Not checked: what the instructions' own commands need, and programs that a script starts"
    ]
    if scripts:
        count = counted(len(scripts), "script")
        lines.append(f"Not checked: {count} in other languages than Python: {_some_of(scripts)}")
    return "\n".join(lines)


def _some_of(names: list[str]) -> str:
    return ", ".join([*names[:_MAX_NAMED], "..."] if len(names) > _MAX_NAMED else names)
