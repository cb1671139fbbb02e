"""Our tools for pydantic-ai, in two halves.

In a Temporal workflow a tool's function runs as an activity: elsewhere, with no history, and not
again on a replay. So `own_tools` take all that they need as JSON, and `ToolsOfRun`, which stays
with the run, keeps the state.
"""

import base64
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from pydantic_ai import (
    ApprovalRequired,
    BinaryContent,
    CallDeferred,
    ModelRetry,
    RunContext,
    Tool,
    ToolReturn,
)
from pydantic_ai.exceptions import AgentRunError, ToolFailed
from pydantic_ai.messages import ModelResponse
from pydantic_ai.toolsets import ToolsetTool, WrapperToolset

from hatch_skills import ToolResult, Workspace
from hatch_skills.integrations._history import already_loaded
from hatch_skills.integrations._loaded import (
    CHANGED_SINCE_ASKED,
    LOAD,
    SCHEMAS,
    TOOL_NAMES,
    LoadedSkills,
    has_changed,
    not_offered,
    resolved_arguments,
    versions_of,
    with_note,
)
from hatch_skills.integrations._pydantic_ai_messages import record_of, store_record
from hatch_skills.integrations._pydantic_ai_workspace import workspace_of
from hatch_skills.integrations._records import RECORD_KEY, Loads
from hatch_skills.integrations._run import Run
from hatch_skills.integrations._setup import RunInputs, Setup

_SIGNALS = (AgentRunError, ApprovalRequired, CallDeferred, ModelRetry, ToolFailed)
# A tool that no model is offered, so that a copy runs as an activity too. The workflow itself may
# open no file, and it would hang on an archive that is over the limit for a payload.
_COPY = "hatch_skills_workspace"


class _Surroundings(NamedTuple):
    inputs: RunInputs
    workspace: Workspace | None


_of_run: ContextVar[_Surroundings] = ContextVar("of_run")


async def _surroundings(setup: Setup, ctx: RunContext[Any]) -> _Surroundings:
    """Return what the run has worked out. An activity works it out again from its context."""
    if known := _of_run.get(None):
        return known
    workspace = workspace_of(ctx) if setup.has_workspace else None
    return _Surroundings(await setup.ainputs_for(ctx.deps), workspace)


def own_tools(setup: Setup) -> list[Tool[Any]]:
    def tool(name: str, description: str, parameters: dict[str, Any]) -> Tool[Any]:
        async def function(
            ctx: RunContext[Any], arguments: Any, loads: Loads, versions: dict[str, str]
        ) -> dict[str, Any]:
            inputs, workspace = await _surroundings(setup, ctx)
            skills = LoadedSkills(inputs, loads)
            call = skills.chat.resolve(name, arguments)
            if has_changed(call, versions):
                result = ToolResult(CHANGED_SINCE_ASKED, "error")
            elif not ctx.tool_call_approved and await inputs.amust_ask(call):
                metadata = resolved_arguments(call) | {RECORD_KEY: versions_of([call])}
                raise ApprovalRequired(metadata=metadata)
            else:
                result = await skills.arun(call, _SIGNALS)
            note = ""
            if workspace and result.loaded:
                note = await workspace.aensure(skills.chat, result.loaded)
            return result._asdict() | {"data": base64.b64encode(result.data).decode(), "note": note}

        return Tool.from_schema(function, name, description, parameters, takes_ctx=True)

    async def copy(ctx: RunContext[Any], loads: Loads) -> str:
        inputs, workspace = await _surroundings(setup, ctx)
        return await workspace.acopy(LoadedSkills(inputs, loads).chat) if workspace else ""

    tools = [tool(**schema) for schema in SCHEMAS]
    if setup.has_workspace:
        tools.append(Tool.from_schema(copy, _COPY, "", {"type": "object"}, takes_ctx=True))
    return tools


@dataclass
class Copies:
    """What a run has copied. It outlasts the toolset, of which pydantic-ai makes copies."""

    workspace: Workspace | None = None
    names: set[str] = field(default_factory=set)


@dataclass
class ToolsOfRun(WrapperToolset[Any]):
    """Offers the tools that a run's loaded skills bring, and notes the run's loads."""

    run: Run
    copies: Copies

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        """pydantic-ai calls this before each request, and before the call that resumes a run."""
        tools = dict(await super().get_tools(ctx))
        if copy := tools.pop(_COPY, None):
            await self._copy_earlier_loads(ctx, copy)
        return {name: _marked(tools[name], name) for name in tools if self.run.declares(name)}

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if name not in TOOL_NAMES:
            if not self.run.skills.offers(name):
                raise ToolFailed(not_offered(name))
            return await super().call_tool(name, tool_args, ctx, tool)
        responses = (each for each in reversed(ctx.messages) if isinstance(each, ModelResponse))
        # Vercel AI gives the record of a run's last response to its first.
        response = next(filter(record_of, responses), ModelResponse([]))
        record, skills = record_of(response), self.run.skills
        versions = record.versions if record else {}
        given = {"arguments": tool_args, "loads": skills.loads, "versions": versions}
        try:
            return self._answer(await self._call_own(name, given, ctx, tool))
        except ApprovalRequired as pause:
            # Record the version that the activity saw, since a replay may see a newer release.
            asked = (pause.metadata or {}).pop(RECORD_KEY, {})
            if record:
                store_record(response, record._replace(versions=asked))
            raise

    async def _copy_earlier_loads(self, ctx: RunContext[Any], tool: ToolsetTool[Any]) -> None:
        skills, copies = self.run.skills, self.copies
        copies.workspace = copies.workspace or workspace_of(ctx)
        # Only names decide, so that a replay takes the same steps after a skill has changed.
        if new := {*skills.inputs.preloaded, *skills.loads} - copies.names:
            failures = await self._call_own(_COPY, {"loads": skills.loads}, ctx, tool)
            copies.names |= new
            self.run.add_note(failures)

    async def _call_own(
        self, name: str, given: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        token = _of_run.set(_Surroundings(self.run.skills.inputs, self.copies.workspace))
        try:
            return await self.wrapped.call_tool(name, given, ctx, tool)
        finally:
            _of_run.reset(token)

    def _answer(self, result: dict[str, Any]) -> object:
        text, name = result["text"], result["loaded"]
        if media_type := result["media_type"]:
            return [text, BinaryContent(base64.b64decode(result["data"]), media_type=media_type)]
        if name is None:
            return text
        self.run.add_load(name)
        self.copies.names.add(name)
        answer = already_loaded(name) if self.run.is_repeat(name) else text
        # The metadata identifies a load in the history, even if `prefix_tools` renames the tool.
        return ToolReturn(with_note(answer, result["note"]), metadata={RECORD_KEY: LOAD})


def _marked(tool: ToolsetTool[Any], name: str) -> ToolsetTool[Any]:
    metadata = {**(tool.tool_def.metadata or {}), RECORD_KEY: name}
    return replace(tool, tool_def=replace(tool.tool_def, metadata=metadata))
