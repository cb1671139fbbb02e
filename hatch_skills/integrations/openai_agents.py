"""Skills for an agent of the OpenAI Agents SDK. Needs the extra `openai-agents`."""

import asyncio
import base64
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import chain
from operator import is_
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from hatch_skills import ToolCall, ToolResult, Workspace
from hatch_skills.integrations._history import History, Message, Role, already_loaded
from hatch_skills.integrations._loaded import (
    CHANGED_SINCE_ASKED,
    LOAD,
    RUN,
    SCHEMAS,
    has_changed,
    versions_of,
    with_note,
)
from hatch_skills.integrations._run import Run
from hatch_skills.integrations._setup import (
    AnyRunner,
    NeedsApproval,
    Setup,
    Skills,
    Values,
    awaited,
    checked_tools,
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
        ToolOutputText,
        function_tool,
    )

    from hatch_skills.integrations._openai_agents_sandbox import with_workspace
except ImportError as error:
    raise missing_extra("openai-agents", "openai-agents") from error

__all__ = ["with_skills"]

_Context = RunContextWrapper[Any]
_T = TypeVar("_T")
# `turn_input` lacks what a run has added, so its loads are noted on its context. They then follow
# it through a handoff, and through a pause for approval.
_OWN_LOADS = "_hatch_skills_loads"
# Likewise, for each call that waits for approval, the version of its skill.
_VERSIONS = "_hatch_skills_versions"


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
    workspace: bool = False,
) -> Agent[_T]:
    """Return a copy of the agent that has skills.

    `skills`, `values`, `runner` and `needs_approval` may be functions of the run's `context`. Each
    of `tools` is hidden until a loaded skill names it. With `workspace`, a loaded skill is copied
    into the sandbox of a `SandboxAgent`. docs/recipes.md explains every argument.
    """
    given = checked_tools(tools, FunctionTool)
    bound = [each if isinstance(each, FunctionTool) else function_tool(each) for each in given]
    names = [each.name for each in bound]
    setup = Setup(
        skills, names, runner, needs_approval, values, preload, commands, budget, workspace
    )
    runs = _Runs(setup)
    if workspace:
        agent = with_workspace(agent, runs.copy_skills)

    async def instructions(context: _Context, current: Agent[_T]) -> str:
        own = (
            agent.instructions(context, current)
            if callable(agent.instructions)
            else agent.instructions
        )
        own = await awaited(own)
        run = await runs.get(context)
        # The SDK lets an agent add to no other part of a request.
        additions = (each.text for _, each in run.additions(_history(context)))
        parts = [own, run.instructions(), *additions]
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
        self.workspaces: WeakKeyDictionary[Run, Workspace] = WeakKeyDictionary()
        self._last_input: WeakKeyDictionary[Run, object] = WeakKeyDictionary()

    async def get(self, context: _Context) -> Run:
        # A future, because the SDK asks about all tools at once.
        if context not in self._runs:
            self._runs[context] = asyncio.ensure_future(self._start(context))
            self._by_usage[id(context.usage)] = context
        try:
            run = await self._runs[context]
        except BaseException:
            # Its traceback leads to the context, which would then never be freed.
            self._runs.pop(context, None)
            raise
        # A restored run gets its input late, and another agent's turn may have loaded skills.
        if self._last_input.get(run) is not context.turn_input:
            self._last_input[run] = context.turn_input
            run.read(_history(context))
        return run

    async def copy_skills(self, context: _Context, workspace: Workspace) -> None:
        run = await self.get(context)
        self.workspaces[run] = workspace
        run.add_note(await workspace.acopy(run.skills.chat))

    def context_of_run(self, tool: _Context) -> _Context:
        """Return the context of the run that a tool's context belongs to.

        A tool gets a context of its own, which shares the `usage` and the input items of the run.
        """
        # An agent that is called as a tool shares the usage, so compare the input too.
        for each in chain([self._by_usage.get(id(tool.usage))], self._runs):
            if (
                each
                and each.usage is tool.usage
                and all(map(is_, each.turn_input, tool.turn_input))
            ):
                return each
        return tool

    async def _start(self, context: _Context) -> Run:
        return Run(await self.setup.ainputs_for(context.context), _history(context))


def _own_tool(runs: _Runs, schema: dict[str, Any]) -> FunctionTool:
    name = schema["name"]

    async def invoke(tool_context: Any, arguments: str) -> object:
        context = runs.context_of_run(tool_context)
        run = await runs.get(context)
        call = run.skills.chat.resolve(name, arguments)
        if has_changed(call, getattr(context, _VERSIONS, {}).get(tool_context.tool_call_id, {})):
            return CHANGED_SINCE_ASKED
        result = await run.skills.arun(call, (AgentsException,))
        if result.media_type:
            return [ToolOutputText(text=result.text), _media(call, result)]
        if result.loaded is None:
            return result.text
        run.add_load(result.loaded)
        text = already_loaded(result.loaded) if run.is_repeat(result.loaded) else result.text
        setattr(context, _OWN_LOADS, (*getattr(context, _OWN_LOADS, ()), text))
        if workspace := runs.workspaces.get(run):
            return with_note(text, await workspace.aensure(run.skills.chat, result.loaded))
        return text

    async def must_ask(tool_context: _Context, arguments: dict[str, Any], call_id: str) -> bool:
        context = runs.context_of_run(tool_context)
        skills = (await runs.get(context)).skills
        call = skills.chat.resolve(name, arguments)
        # A resumed run may ask again, and the first version is the one that was approved.
        earlier = getattr(context, _VERSIONS, {})
        setattr(context, _VERSIONS, {call_id: versions_of([call])} | earlier)
        return await skills.inputs.amust_ask(call)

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
        if not (await runs.get(context)).skills.offers(tool.name):
            return False
        own = tool.is_enabled(context, agent) if callable(tool.is_enabled) else tool.is_enabled
        return bool(await awaited(own))

    gated = copy(tool)
    gated.is_enabled = is_enabled
    return gated


def _media(call: ToolCall, result: ToolResult) -> ToolOutputImage | ToolOutputFileContent:
    url = f"data:{result.media_type};base64,{base64.b64encode(result.data).decode()}"
    if result.media_type == "application/pdf":
        return ToolOutputFileContent(file_data=url, filename=str(call.path).rpartition("/")[2])
    return ToolOutputImage(image_url=url)


def _history(context: _Context) -> History:
    """Return a run's user messages and loads, followed by one response without a record.

    This SDK can store no record, so each request's additions are worked out afresh.
    """
    roles_and_texts = [*_user_messages_and_loads(context.turn_input)]
    roles_and_texts += (("load", text) for text in getattr(context, _OWN_LOADS, ()))
    roles_and_texts.append(("response", ""))
    return History([Message(role, (0, 0), (0, 0), text) for role, text in roles_and_texts])


def _user_messages_and_loads(items: list[Any]) -> Iterator[tuple[Role, str]]:
    load_ids = set()
    for item in (each for each in items if isinstance(each, dict)):
        if item.get("role") == "user":
            yield "user", _text(item.get("content"))
        elif item.get("type") == "function_call" and item.get("name") == LOAD:
            load_ids.add(item.get("call_id"))
        elif item.get("type") == "function_call_output" and item.get("call_id", "") in load_ids:
            yield "load", _text(item.get("output"))


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if "text" in part)
    return str(content)
