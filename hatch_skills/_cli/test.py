"""`hatch-skills test`."""

from argparse import Namespace

from hatch_skills._cli.reporting import Reporting
from hatch_skills._cli.terminal import FAILURE, SUCCESS, as_json, print_json, print_text
from hatch_skills._model.problems import counted, errors_in
from hatch_skills._sources.opening import open_source
from hatch_skills._tasks.test import AgentOptions, CodeResults, QueryResults, run_tests

_MAX_NAMED = 10
_OUTCOMES = ("passed", "failed", "skipped", "error")


def run(options: Namespace) -> int:
    reporting = Reporting(options)
    source = open_source(options.source).limited_to(options.package)
    agent = AgentOptions(options.agent, options.runs, options.jobs) if options.agent else None
    code, queries = run_tests(source, options.queries, agent)
    problems = reporting.judged([*source.errors, *code.problems, *queries.problems])
    is_ok = not errors_in(problems)
    if reporting.is_json:
        summary = {
            "ok": is_ok,
            "skills": len(source.skills),
            "modules": code.modules,
            "scripts": code.scripts,
            "unchecked_scripts": code.unchecked_scripts,
            "mode": "agent" if agent else "search",
            "queries": {outcome: queries.outcomes[outcome] for outcome in _OUTCOMES},
            "without_queries": queries.skills_without_queries,
        }
        print_json(summary | as_json(problems))
    else:
        reporting.print(source, problems)
        _print_code(code, errors=len(errors_in(reporting.judged(code.problems))))
        _print_queries(queries, with_agent=agent is not None)
        _print_gaps(code, queries, is_ok)
    return SUCCESS if is_ok else FAILURE


def _print_code(code: CodeResults, errors: int) -> None:
    checked = f"{counted(code.modules, 'module')} and {counted(code.scripts, 'script')}"
    print_text(f"Code: {checked}, {counted(errors, 'error')}")


def _print_queries(queries: QueryResults, with_agent: bool) -> None:
    passed, failed, skipped, errors = (queries.outcomes[outcome] for outcome in _OUTCOMES)
    also = f", {counted(errors, 'error')}" if errors else ""
    print_text(f"Queries: {passed} passed, {failed} failed, {skipped} skipped{also}")
    if queries.outcomes and not with_agent:
        print_text("This tests search, not a model. With --agent, near misses are tested too.")
    if names := queries.skills_without_queries:
        print_text(f"{counted(len(names), 'skill')} without queries: {_some_of(names)}")


def _print_gaps(code: CodeResults, queries: QueryResults, is_ok: bool) -> None:
    print_text(
        "Not checked: what the instructions' commands need, programs that a script starts, "
        "and guarded or late imports"
    )
    if scripts := code.unchecked_scripts:
        count = counted(len(scripts), "script")
        print_text(f"Not checked: {count} without the suffix .py: {_some_of(scripts)}")
    has_run_a_query = queries.outcomes.total() > queries.outcomes["skipped"]
    if not (code.modules or code.scripts or has_run_a_query):
        advice = " Add queries, as eval_queries.json in a skill."
        print_text(f"Nothing was tested.{advice if is_ok and not queries.outcomes else ''}")


def _some_of(names: list[str]) -> str:
    return ", ".join([*names[:_MAX_NAMED], "..."] if len(names) > _MAX_NAMED else names)
