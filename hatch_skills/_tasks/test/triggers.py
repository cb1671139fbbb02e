"""Judges trigger queries: by search, or by what an author's agent loads."""

import asyncio
import contextvars
import inspect
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Literal, NamedTuple

from hatch_skills._agent.toolbox import observed_loads
from hatch_skills._model.limits import SEARCH_HITS
from hatch_skills._model.problems import Code, Problem
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills._search.searcher import Searcher
from hatch_skills._tasks.test.queries import Query

Agent = Callable[[str, SkillSet], object]
Sets = Mapping[str | None, SkillSet]
"""The skills of each package. A query is tested against its own skill's package alone."""

_REWORD = "put the user's words for this task into the description"


class Result(NamedTuple):
    query: Query
    outcome: Literal["passed", "failed", "skipped", "error"]
    problem: Problem | None = None


def ask_search(queries: list[Query], sets: Sets) -> Iterator[Result]:
    searchers = {
        package: Searcher(each._model_invocable().values()) for package, each in sets.items()
    }
    for query in queries:
        # Word matching cannot judge a near miss.
        if not (query.should_trigger and query.skill.model_invocable):
            yield Result(query, "skipped")
            continue
        name, ranking = query.skill.name, searchers[query.skill.package].ranking(query.text)
        if name in (listed := ranking[:SEARCH_HITS]):
            yield Result(query, "passed")
            continue
        rank = f"it ranks {ranking.index(name) + 1}" if name in ranking else "no word matches it"
        instead = ", ".join(listed) or "nothing"
        cause = f"search does not list {name} for {query.text!r}: {rank}. It lists {instead}"
        yield Result(
            query, "failed", Code.NOT_TRIGGERED(query.filename, cause, _REWORD, query.line)
        )


def ask_agent(queries: list[Query], sets: Sets, agent: Agent, runs: int, jobs: int) -> list[Result]:
    asked = [query for query in queries if query.skill.model_invocable]
    calls = [partial(agent, q.text, sets[q.skill.package]) for q in asked for _ in range(runs)]
    observations = asyncio.run(_observe_all(calls, jobs))
    skipped = [Result(query, "skipped") for query in queries if not query.skill.model_invocable]
    return [
        _judge(q, observations[at * runs : (at + 1) * runs]) for at, q in enumerate(asked)
    ] + skipped


async def _observe_all(calls: list[partial[object]], jobs: int) -> list[list[str] | BaseException]:
    """Return the skills that each call loaded, or what it raised.

    Async agents share one event loop, because their clients are usually bound to one.
    """
    slots, done = asyncio.Semaphore(jobs), 0

    async def observe(call: partial[object]) -> list[str] | BaseException:
        nonlocal done
        loads: list[str] = []
        observed_loads.set(loads)  # Each task has a context of its own.
        async with slots:
            try:
                in_context = partial(contextvars.copy_context().run, call)
                result = await asyncio.get_running_loop().run_in_executor(threads, in_context)
                if inspect.isawaitable(result):
                    await result
            except (Exception, SystemExit) as error:
                return error
            finally:
                done += 1
                _show_progress(f"{done} of {len(calls)} runs")
        return loads

    _show_progress(f"0 of {len(calls)} runs")
    try:
        with ThreadPoolExecutor(jobs) as threads:
            return await asyncio.gather(*map(observe, calls))
    finally:
        _show_progress("")


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{text:40}\r", end="", file=sys.stderr, flush=True)


def _judge(query: Query, observations: list[list[str] | BaseException]) -> Result:
    name, runs = query.skill.name, len(observations)
    loads: Counter[str] = Counter()
    for observation in observations:
        if isinstance(observation, BaseException):
            frame = traceback.extract_tb(observation.__traceback__)[-1]
            place = f"{frame.filename}:{frame.lineno}"
            cause = f"for {query.text!r} the agent raised {observation!r}, at {place}"
            fix = f"correct the agent, or its keys; this says nothing about {name}"
            return Result(query, "error", Code.AGENT_ERROR(query.filename, cause, fix, query.line))
        loads.update(dict.fromkeys(observation, 1))
    count = loads.pop(name, 0)
    if (count > runs / 2) == query.should_trigger:
        return Result(query, "passed")
    others = (
        ", ".join(f"{other} ({times})" for other, times in loads.most_common()) or "no other skill"
    )
    cause = f"for {query.text!r} the agent loaded {name} in {count} of {runs} runs"
    if query.should_trigger:
        problem = Code.NOT_TRIGGERED(
            query.filename, f"{cause}. It loaded {others}", _REWORD, query.line
        )
    else:
        cause, fix = (
            f"{cause}, and should not. It loaded {others}",
            "say in the description what the skill is not for",
        )
        problem = Code.WRONGLY_TRIGGERED(query.filename, cause, fix, query.line)
    return Result(query, "failed", problem)
