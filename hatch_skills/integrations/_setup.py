"""The arguments that every integration takes, and how a run starts from them."""

import inspect
import logging
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

from hatch_skills import AsyncRunner, Conversation, Runner, Skill, SkillSet, ToolCall
from hatch_skills._runner.threads import call_sync
from hatch_skills.exceptions import InvalidValueError, MissingExtraError
from hatch_skills.integrations._answers import framed

T = TypeVar("T")

Skills: TypeAlias = SkillSet | Callable[[Any], SkillSet | Awaitable[SkillSet]]
Values: TypeAlias = Mapping[str, object] | Callable[[Any], Any] | None
ApprovalRule: TypeAlias = bool | Callable[[Skill, str, list[str]], bool | Awaitable[bool]]
NeedsApproval: TypeAlias = ApprovalRule | Callable[[Any], ApprovalRule | Awaitable[ApprovalRule]]
OneRunner: TypeAlias = Runner | AsyncRunner | None
AnyRunner: TypeAlias = OneRunner | Callable[[Any], OneRunner | Awaitable[OneRunner]]

CATALOG, PRELOADED = "catalog", "skill-"
"""The name of the system prompt's first part, and the start of the name of each other part."""

_MAX_WARNINGS = 1000


def _takes_only_context(value: object) -> bool:
    """Whether this is a function of the context. A runner or a rule takes three arguments."""
    if not callable(value) or isinstance(value, type):
        return False
    return _takes(value, 1) and not _takes(value, 3)


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except (TypeError, ValueError):
        return False
    return True


# The arguments that may differ from run to run, each with the test for a function of the context.
_PER_RUN: dict[str, Callable[[object], bool]] = {
    "skills": callable,
    "values": callable,
    "runner": _takes_only_context,
    "needs_approval": _takes_only_context,
}


class RunInputs(NamedTuple):
    """An integration's arguments for one run, with those that depend on the context resolved."""

    skills: SkillSet
    catalog: str
    preloaded: tuple[str, ...]
    tool_names: Collection[str]
    commands: bool
    has_workspace: bool
    values: Mapping[str, object] | None = None
    runner: OneRunner = None
    needs_approval: ApprovalRule = False

    def conversation(self, loaded: Iterable[str] = ()) -> Conversation:
        return self.skills.conversation(
            self.runner, self.values, loaded, workspace=self.has_workspace
        )

    def prompt(self) -> dict[str, str]:
        """Return the parts of our system prompt by name: the catalog and each preloaded skill."""
        parts = {CATALOG: self.catalog} if self.catalog else {}
        for name in self.preloaded:
            parts[PRELOADED + name] = framed(name, self.conversation().load(name))
        return parts

    def commanded(self, message: str) -> str | None:
        """Return the skill that a user's message loads, if it is a command."""
        if not self.commands or not message.lstrip().startswith("/"):
            return None
        chat = self.skills.conversation()
        return chat.loaded[0] if chat.command(message, log=False) else None

    def commands_in(self, messages: Iterable[str]) -> list[tuple[str, str]]:
        """Return (skill's name, message) for each user's message that is a command."""
        return [(name, text) for text in messages if (name := self.commanded(text))]

    def command_text(self, command: str, loaded: Iterable[str] = ()) -> str:
        return self.conversation(loaded).command(command, log=False) or ""

    def log_command(self, command: str) -> None:
        if self.commands:
            self.skills.conversation().command(command)

    def must_ask(self, call: ToolCall) -> bool:
        return bool(call_sync(self._verdict, call))

    async def amust_ask(self, call: ToolCall) -> bool:
        return bool(await awaited(self._verdict(call)))

    def _verdict(self, call: ToolCall) -> bool | Awaitable[bool]:
        if call.skill is None or call.path is None or call.args is None:
            return False
        if callable(self.needs_approval):
            return self.needs_approval(call.skill, call.path, list(call.args))
        return self.needs_approval


@dataclass
class Setup:
    """An integration's arguments. It holds nothing of any conversation, so it can serve many."""

    skills: Skills
    tool_names: Collection[str]
    runner: AnyRunner
    needs_approval: NeedsApproval
    values: Values
    preload: Iterable[str]
    commands: bool
    budget: int | None
    has_workspace: bool
    _functions: dict[str, Callable[[Any], Any]] = field(init=False)
    """The arguments that are functions of the context, by name."""
    _latest: RunInputs | None = field(default=None, init=False)
    _warnings: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        if isinstance(self.preload, str):
            raise InvalidValueError(f"`preload` is a list of names, such as [{self.preload!r}].")
        self.preload = tuple(self.preload)
        self._functions = functions = {
            name: getattr(self, name)
            for name, is_function_of_context in _PER_RUN.items()
            if is_function_of_context(getattr(self, name))
        }
        # Make a throwaway conversation, so that a bad argument raises now and not in a run.
        values = None if "values" in functions else cast(Any, self.values)
        SkillSet().conversation(cast(Any, self.runner), values, workspace=self.has_workspace)
        if self.has_workspace and self.needs_approval:
            logging.getLogger("hatch_skills").warning(
                "`needs_approval` does nothing with `workspace`. Ask for approval of the shell."
            )
        if "skills" not in functions:
            self._for_set(self.skills).skills.select(*self.preload)

    @property
    def depends_on_context(self) -> bool:
        return bool(self._functions)

    def inputs_for(self, context: object) -> RunInputs:
        return self._inputs({name: call_sync(f, context) for name, f in self._functions.items()})

    async def ainputs_for(self, context: object) -> RunInputs:
        return self._inputs(
            {name: await awaited(f(context)) for name, f in self._functions.items()}
        )

    def _inputs(self, from_context: dict[str, Any]) -> RunInputs:
        given = {name: getattr(self, name) for name in _PER_RUN} | from_context
        return self._for_set(given["skills"])._replace(**given)

    def _for_set(self, skills: object) -> RunInputs:
        if not isinstance(skills, SkillSet):
            raise InvalidValueError(
                f"Expected a SkillSet, such as load_skills() returns, not {type(skills).__name__}."
            )
        # A set is immutable, so reuse the latest result if the set is the same.
        if (latest := self._latest) is None or latest.skills is not skills:
            self._warn_of_unmatched_tools(skills)
            preloaded, catalog = _matching(skills, self.preload), skills.catalog(self.budget)
            latest = RunInputs(
                skills, catalog, preloaded, self.tool_names, self.commands, self.has_workspace
            )
            self._latest = latest
        return latest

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


def checked_tools(tools: Iterable[T], tool_type: type) -> list[T]:
    """Return the argument `tools` as a list, or raise if an item is no tool and no function."""
    items = list(tools) if isinstance(tools, Iterable) else [tools]
    for each in items:
        if not (isinstance(each, tool_type) or callable(each)):
            raise InvalidValueError(
                f"`tools` takes functions and {tool_type.__name__} objects, and no "
                f"{type(each).__name__}. Pass the tools of a toolset one by one."
            )
    return items


def missing_extra(extra: str, distribution: str) -> MissingExtraError:
    return MissingExtraError(
        f"This integration needs the extra `{extra}` of hatch-skills. "
        f"Install what it adds with: pip install --upgrade {distribution}"
    )


def _matching(skills: SkillSet, patterns: Iterable[str]) -> tuple[str, ...]:
    """Return the matching names in the patterns' order. Unlike in `select`, none need match.

    A skill that is hidden from the model matches only its own name.
    """
    names = (
        name
        for pattern in patterns
        for name in sorted(skills)
        if name == pattern or (skills[name].model_invocable and fnmatchcase(name, pattern))
    )
    return tuple(dict.fromkeys(names))


async def awaited(value: T | Awaitable[T]) -> T:
    return await value if isinstance(value, Awaitable) else value
