"""The arguments that every integration takes, and how a run starts from them."""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeVar

from hatch_skills import AsyncRunner, Runner, Skill, SkillSet, ToolCall
from hatch_skills.exceptions import InvalidValueError, MissingExtraError

T = TypeVar("T")

Skills: TypeAlias = SkillSet | Callable[[Any], SkillSet | Awaitable[SkillSet]]
Values: TypeAlias = Mapping[str, object] | Callable[[Any], Any] | None
NeedsApproval: TypeAlias = bool | Callable[[Skill, str, list[str]], bool | Awaitable[bool]]
AnyRunner: TypeAlias = Runner | AsyncRunner | None

_MAX_WARNINGS = 1000


class RunInputs(NamedTuple):
    """What the application's context gives for one run."""

    skills: SkillSet
    values: Mapping[str, object] | None
    catalog: str


@dataclass
class Setup:
    """It holds nothing of any conversation, so one agent can serve many at once."""

    skills: Skills
    tool_names: Collection[str]
    runner: AnyRunner
    needs_approval: NeedsApproval
    values: Values
    preload: Iterable[str]
    commands: bool
    budget: int | None
    _latest: RunInputs | None = field(default=None, init=False)
    _warnings: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        if isinstance(self.preload, str):
            raise InvalidValueError(f"`preload` is a list of names, such as [{self.preload!r}].")
        self.preload = tuple(self.preload)
        # Whatever can be wrong before the first run is reported now.
        SkillSet().conversation(self.runner, None if callable(self.values) else self.values)
        if not callable(self.skills):
            self._inputs(self.skills, None).skills.select(*self.preload)

    @property
    def depends_on_context(self) -> bool:
        return callable(self.skills) or callable(self.values)

    def inputs_for(self, context: object) -> RunInputs:
        skills, values = (_of(context, each) for each in (self.skills, self.values))
        return self._inputs(_waited_for(skills), _waited_for(values))

    async def ainputs_for(self, context: object) -> RunInputs:
        skills = await _awaited(_of(context, self.skills))
        return self._inputs(skills, await _awaited(_of(context, self.values)))

    def must_ask(self, call: ToolCall) -> bool:
        return bool(_waited_for(self._verdict(call)))

    async def amust_ask(self, call: ToolCall) -> bool:
        return bool(await _awaited(self._verdict(call)))

    def _verdict(self, call: ToolCall) -> bool | Awaitable[bool]:
        if call.skill is None or call.path is None or call.args is None:
            return False
        if callable(self.needs_approval):
            return self.needs_approval(call.skill, call.path, list(call.args))
        return self.needs_approval

    def _inputs(self, skills: object, values: Any) -> RunInputs:
        if not isinstance(skills, SkillSet):
            raise InvalidValueError(
                f"Expected a SkillSet, such as load_skills() returns, not {type(skills).__name__}."
            )
        # A set never changes, so one that comes again needs no second look.
        if (latest := self._latest) is None or latest.skills is not skills:
            self._warn_of_unmatched_tools(skills)
            self._latest = latest = RunInputs(skills, None, skills.catalog(self.budget))
        return latest._replace(values=values)

    def _warn_of_unmatched_tools(self, skills: SkillSet) -> None:
        named = {tool: skill.name for skill in skills.values() for tool in skill.bound_tools}
        messages = [
            f"No skill names the tool {tool!r} in `metadata.include_tools`, so it stays hidden."
            for tool in self.tool_names
            if tool not in named
        ]
        messages += (
            f"The skill {skill!r} names the tool {tool!r}, which is not among `tools`."
            for tool, skill in named.items()
            if tool not in self.tool_names
        )
        for message in messages:
            if message not in self._warnings and len(self._warnings) < _MAX_WARNINGS:
                self._warnings.add(message)
                logging.getLogger("hatch_skills").warning("%s", message)


def missing_extra(extra: str, distribution: str) -> MissingExtraError:
    return MissingExtraError(
        f"This integration needs the extra `{extra}` of hatch-skills. "
        f"Install what it adds with: pip install --upgrade {distribution}"
    )


def _of(context: object, option: Any) -> Any:
    return option(context) if callable(option) else option


async def _awaited(value: T | Awaitable[T]) -> T:
    return await value if isinstance(value, Awaitable) else value


def _waited_for(value: T | Awaitable[T]) -> T:
    """A sync run may be given an async function. Its thread may already have an event loop."""
    if not isinstance(value, Awaitable):
        return value
    with ThreadPoolExecutor(1) as thread:
        context = contextvars.copy_context()
        return thread.submit(lambda: context.run(asyncio.run, _awaited(value))).result()
