"""Skills for an agent of the OpenAI Agents SDK. Needs the extra `openai-agents`."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import chain
from operator import is_
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from hatch_skills import ToolCall, ToolResult
from hatch_skills.integrations._run import LOAD, RUN, SCHEMAS, Message, Run
from hatch_skills.integrations._setup import (
    AnyRunner,
    NeedsApproval,
    Setup,
    Skills,
    Values,
    missing_extra,
)

try:
    from agents import (
        Agent,
        AgentsException,
        FunctionTool,
        RunContextWrapper,
        ToolOutputFileContent,
        ToolOutputImage,
        function_tool,
    )
except ImportError as error:
    raise missing_extra("openai-agents", "openai-agents") from error

__all__ = ["with_skills"]

_Context = RunContextWrapper[Any]
_T = TypeVar("_T")
# `turn_input` lacks what a run has added, so its loads are noted on its context. They then follow
# it through a handoff, and through a pause for approval.
_OWN_LOADS = "_hatch_skills_loads"


def with_skills(
    agent: Agent[_T],
    skills: Skills,
    *,
    tools: Sequence[FunctionTool | Callable[..., Any]] = (),
    runner: AnyRunner = None,
    needs_approval: NeedsApproval = False,
    values: Values = None,
    preload: Iterable[str] = (),
    commands: bool = False,
    budget: int | None = None,
) -> Agent[_T]:
    """Return a copy of the agent that has skills.

    `skills` and `values` may be functions of the run's `context`. Each of `tools` is hidden until a
    loaded skill names it. docs/recipes.md explains every argument.
    """
    bound = [each if isinstance(each, FunctionTool) else function_tool(each) for each in tools]
    names = [each.name for each in bound]
    runs = _Runs(Setup(skills, names, runner, needs_approval, values, preload, commands, budget))

    async def instructions(context: _Context, current: Agent[_T]) -> str:
        own = (
            agent.instructions(context, current)
            if callable(agent.instructions)
            else agent.instructions
        )
        own = await own if isinstance(own, Awaitable) else own
        run = await runs.of(context)
        # The SDK lets an agent add to no other part of a request.
        reminders = (each.text for each in run.reminders(_history(context)))
        parts = [own, run.instructions(), *reminders]
        return "\n\n".join(filter(None, parts))

    managed = [*(_own_tool(runs, schema) for schema in SCHEMAS), *bound]
    offered = [_only_when_offered(runs, tool) for tool in managed]
    return agent.clone(instructions=instructions, tools=[*agent.tools, *offered])


class _Runs:
    """Each run's conversation, for as long as the SDK keeps that run's context."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._runs: WeakKeyDictionary[_Context, asyncio.Future[Run]] = WeakKeyDictionary()
        self._by_usage: WeakValueDictionary[int, _Context] = WeakValueDictionary()

    async def of(self, context: _Context) -> Run:
        # A future, because the SDK asks about all tools at once.
        if context not in self._runs:
            self._runs[context] = asyncio.ensure_future(self._start(context.context))
            self._by_usage[id(context.usage)] = context
        run = await self._runs[context]
        run.observe(_history(context))
        return run

    def context_of_run(self, tool: _Context) -> _Context:
        """A tool gets a context of its own, with the `usage` and the input items of its run's."""
        # An agent that is called as a tool shares the usage, so that alone does not tell.
        for each in chain([self._by_usage.get(id(tool.usage))], self._runs):
            if (
                each
                and each.usage is tool.usage
                and all(map(is_, each.turn_input, tool.turn_input))
            ):
                return each
        return tool

    async def _start(self, context: object) -> Run:
        return Run(self.setup, await self.setup.ainputs_for(context))


def _own_tool(runs: _Runs, schema: dict[str, Any]) -> FunctionTool:
    name = schema["name"]

    async def invoke(tool_context: _Context, arguments: str) -> object:
        context = runs.context_of_run(tool_context)
        run = await runs.of(context)
        call = run.chat.resolve(name, arguments)
        result = await call.arun((AgentsException,))
        if result.media_type:
            return _media(call, result)
        text = run.answer(result)
        if result.loaded:
            setattr(context, _OWN_LOADS, (*getattr(context, _OWN_LOADS, ()), text))
        return text

    async def must_ask(context: _Context, arguments: dict[str, Any], call_id: str) -> bool:
        run = await runs.of(runs.context_of_run(context))
        return await runs.setup.amust_ask(run.chat.resolve(name, arguments))

    return FunctionTool(
        name,
        schema["description"],
        schema["parameters"],
        invoke,
        strict_json_schema=False,
        needs_approval=must_ask if name == RUN and runs.setup.needs_approval else False,
    )


def _only_when_offered(runs: _Runs, tool: FunctionTool) -> FunctionTool:
    async def is_enabled(context: _Context, agent: Any) -> bool:
        if not (await runs.of(context)).offers(tool.name):
            return False
        own = tool.is_enabled(context, agent) if callable(tool.is_enabled) else tool.is_enabled
        return bool(await own if isinstance(own, Awaitable) else own)

    gated = copy(tool)
    gated.is_enabled = is_enabled
    return gated


def _media(call: ToolCall, result: ToolResult) -> ToolOutputImage | ToolOutputFileContent:
    url = f"data:{result.media_type};base64,{base64.b64encode(result.data).decode()}"
    if result.media_type == "application/pdf":
        return ToolOutputFileContent(file_data=url, filename=str(call.path).rpartition("/")[2])
    return ToolOutputImage(image_url=url)


def _history(context: _Context) -> Iterator[Message]:
    history: list[Any] = context.turn_input
    tools: dict[str, str] = {}
    for position, item in enumerate(each if isinstance(each, dict) else {} for each in history):
        if item.get("role") == "user":
            yield Message("user", _text(item.get("content")), position)
        elif item.get("type") == "function_call":
            tools[item["call_id"]] = item["name"]
        elif item.get("type") == "function_call_output" and tools.get(item["call_id"]) == LOAD:
            yield Message("load_skill", _text(item.get("output")), position)
    for text in getattr(context, _OWN_LOADS, ()):
        yield Message("load_skill", text, len(history))


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if "text" in part)
    return str(content)
