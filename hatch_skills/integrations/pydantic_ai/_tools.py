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
from pydantic_ai.toolsets import ToolsetTool, WrapperToolset

from hatch_skills import ToolCall, ToolResult, Workspace
from hatch_skills.integrations._approval import (
    MAY_HAVE_CHANGED,
    Evidence,
    resolved_arguments,
    versions_of,
)
from hatch_skills.integrations._loaded import (
    LOAD,
    RUN,
    SCHEMAS,
    TOOL_NAMES,
    Answer,
    LoadedSkills,
    not_offered,
)
from hatch_skills.integrations._records import RECORD_KEY, Loads
from hatch_skills.integrations._run import Run
from hatch_skills.integrations._setup import RunInputs, Setup
from hatch_skills.integrations.pydantic_ai._messages import last_turn, store_versions
from hatch_skills.integrations.pydantic_ai._workspace import workspace_of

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
            ctx: RunContext[Any], arguments: Any, loads: Loads, evidence: list[Any]
        ) -> dict[str, Any]:
            inputs, workspace = await _surroundings(setup, ctx)
            skills = LoadedSkills(inputs, loads)
            call = skills.chat.resolve(name, arguments)
            if await _may_run(call, arguments, skills, Evidence(*evidence), ctx.tool_call_approved):
                result, repeat = await skills.arun(call, _SIGNALS, workspace)
            else:
                result, repeat = Answer(ToolResult(MAY_HAVE_CHANGED, "error"))
            data = base64.b64encode(result.data).decode()
            return result._asdict() | {"data": data, "repeat": repeat}

        return Tool.from_schema(function, name, description, parameters, takes_ctx=True)

    async def copy(ctx: RunContext[Any], loads: Loads) -> str:
        inputs, workspace = await _surroundings(setup, ctx)
        return await workspace.acopy(LoadedSkills(inputs, loads).chat) if workspace else ""

    tools = [tool(**schema) for schema in SCHEMAS]
    if setup.has_workspace:
        tools.append(Tool.from_schema(copy, _COPY, "", {"type": "object"}, takes_ctx=True))
    return tools


async def _may_run(
    call: ToolCall, arguments: object, skills: LoadedSkills, evidence: Evidence, is_approved: bool
) -> bool:
    """Whether a call may run now. This raises to pause the run if the call needs approval."""
    if not evidence.allows_running(call, arguments, skills, is_approved=is_approved):
        return False
    if is_approved or not await skills.inputs.amust_ask(call):
        return True
    if not evidence.allows_pausing(call, skills):
        return False
    raise ApprovalRequired(metadata=resolved_arguments(call) | {RECORD_KEY: versions_of([call])})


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
        run = self.run
        turn = last_turn(ctx.messages) if name == RUN else []
        response, record = turn[-1] if turn else (None, None)
        recorded = record.versions if record else {}
        evidence = [recorded, dict(run.loaded_versions), run.has_lost_records]
        given = {"arguments": tool_args, "loads": run.skills.loads, "evidence": evidence}
        try:
            return self._answer(await self._call_own(name, given, ctx, tool))
        except ApprovalRequired as pause:
            # Record the version that the activity saw, since a replay may see a newer release.
            asked = (pause.metadata or {}).pop(RECORD_KEY, {})
            if response:
                store_versions(response, asked)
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
        if self.run.has_in_view(name):
            text = result.get("repeat", text)
        self.run.add_load(name)
        self.run.note_in_view(name)
        self.copies.names.add(name)
        # The metadata identifies a load in the history, even if `prefix_tools` renames the tool.
        return ToolReturn(text, metadata={RECORD_KEY: LOAD})


def _marked(tool: ToolsetTool[Any], name: str) -> ToolsetTool[Any]:
    metadata = {**(tool.tool_def.metadata or {}), RECORD_KEY: name}
    return replace(tool, tool_def=replace(tool.tool_def, metadata=metadata))
