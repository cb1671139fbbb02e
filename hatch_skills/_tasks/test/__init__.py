"""Tests whether skills work in this environment, and get found."""

import sys
from collections import Counter
from contextlib import redirect_stdout
from typing import NamedTuple

from hatch_skills._model.problems import Problem
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills._sources.source import Source, UsageError
from hatch_skills._tasks.importing import import_modules, importable, resolve_reference
from hatch_skills._tasks.test.queries import Query, read_queries
from hatch_skills._tasks.test.scripts import check_scripts, unchecked_scripts


class AgentOptions(NamedTuple):
    reference: str
    """The function to ask, as MODULE:FUNCTION."""
    runs: int
    jobs: int


class CodeResults(NamedTuple):
    modules: int
    scripts: int
    unchecked_scripts: list[str]
    problems: list[Problem]


class QueryResults(NamedTuple):
    outcomes: Counter[str]
    """The number of queries that passed, failed, were skipped or ended in an error."""
    skills_without_queries: list[str]
    problems: list[Problem]


def run_tests(
    source: Source, queries_folder: str | None, agent: AgentOptions | None
) -> tuple[CodeResults, QueryResults]:
    """Check the code of a source's skills, and put their queries to `agent` or else to search."""
    # Whatever the project's code prints must not mix with the results.
    with importable(source), redirect_stdout(sys.stderr):
        skills, module_problems = import_modules(source)
        code = _test_code(source, skills, module_problems)
        is_complete = source.package is None and not (source.errors or module_problems)
        queries, problems = read_queries(source, skills, queries_folder, is_complete)
        outcomes: Counter[str] = Counter()
        if queries or agent:
            outcomes, failures = _run_queries(queries, skills, agent)
            problems += failures
    return code, QueryResults(outcomes, _without_queries(skills, queries), problems)


def _test_code(source: Source, skills: list[Skill], module_problems: list[Problem]) -> CodeResults:
    scripts, problems = check_scripts(source, skills)
    if source.report:
        problems = [each for each in problems if not source.report.is_silenced(each)]
    modules = len(module_problems) + sum(skill.kind == "module" for skill in skills)
    return CodeResults(modules, scripts, unchecked_scripts(skills), module_problems + problems)


def _run_queries(
    queries: list[Query], skills: list[Skill], agent: AgentOptions | None
) -> tuple[Counter[str], list[Problem]]:
    # Imported here, so that other commands need neither asyncio nor sqlite3.
    from hatch_skills._tasks.test.triggers import ask_agent, ask_search

    by_package: dict[str | None, list[Skill]] = {}
    for skill in skills:
        by_package.setdefault(skill.package, []).append(skill)
    sets = {package: SkillSet(members) for package, members in by_package.items()}
    if agent is None:
        results = list(ask_search(queries, sets))
    elif callable(function := resolve_reference("--agent", agent.reference)):
        results = ask_agent(queries, sets, function, agent.runs, agent.jobs)
    else:
        raise UsageError(f"--agent {agent.reference} is not a function of (query, skills).")
    failures = [result.problem for result in results if result.problem]
    return Counter(result.outcome for result in results), failures


def _without_queries(skills: list[Skill], queries: list[Query]) -> list[str]:
    covered = {(query.skill.package, query.skill.name) for query in queries}
    visible = (skill for skill in skills if skill.model_invocable)
    return sorted(skill.name for skill in visible if (skill.package, skill.name) not in covered)
