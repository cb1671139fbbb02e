"""Our tools for pydantic-ai, in two halves.

In a Temporal workflow a tool's function runs as an activity: elsewhere, with no history, and not
again on a replay. So `own_tools` take all that they need as JSON, and `ToolsOfRun`, which stays
with the run, keeps the state.
"""

import base64
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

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

from hatch_skills import ToolResult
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
)
from hatch_skills.integrations._pydantic_ai_messages import record_of, store_record
from hatch_skills.integrations._records import RECORD_KEY, Loads
from hatch_skills.integrations._run import Run
from hatch_skills.integrations._setup import RunInputs, Setup

_SIGNALS = (AgentRunError, ApprovalRequired, CallDeferred, ModelRetry, ToolFailed)

# Unset in an activity, which works the inputs out from `deps` again.
_inputs_of_run: ContextVar[RunInputs] = ContextVar("inputs_of_run")


def own_tools(setup: Setup) -> list[Tool[Any]]:
    def tool(name: str, description: str, parameters: dict[str, Any]) -> Tool[Any]:
        async def function(
            ctx: RunContext[Any], arguments: Any, loads: Loads, versions: dict[str, str]
        ) -> dict[str, Any]:
            inputs = _inputs_of_run.get(None) or await setup.ainputs_for(ctx.deps)
            skills = LoadedSkills(inputs, loads)
            call = skills.chat.resolve(name, arguments)
            if has_changed(call, versions):
                result = ToolResult(CHANGED_SINCE_ASKED, "error")
            elif not ctx.tool_call_approved and await inputs.amust_ask(call):
                metadata = resolved_arguments(call) | {RECORD_KEY: versions_of([call])}
                raise ApprovalRequired(metadata=metadata)
            else:
                result = await skills.arun(call, _SIGNALS)
            return result._asdict() | {"data": base64.b64encode(result.data).decode()}

        return Tool.from_schema(function, name, description, parameters, takes_ctx=True)

    return [tool(**schema) for schema in SCHEMAS]


@dataclass
class ToolsOfRun(WrapperToolset[Any]):
    """Offers the tools that a run's loaded skills bring, and notes the run's loads."""

    run: Run

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = (await super().get_tools(ctx)).items()
        return {name: _marked(tool, name) for name, tool in tools if self.run.declares(name)}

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
        token = _inputs_of_run.set(skills.inputs)
        try:
            return self._answer(await super().call_tool(name, given, ctx, tool))
        except ApprovalRequired as pause:
            # Record the version that the activity saw, since a replay may see a newer release.
            asked = (pause.metadata or {}).pop(RECORD_KEY, {})
            if record:
                store_record(response, record._replace(versions=asked))
            raise
        finally:
            _inputs_of_run.reset(token)

    def _answer(self, result: dict[str, Any]) -> object:
        text, name = result["text"], result["loaded"]
        if media_type := result["media_type"]:
            return [text, BinaryContent(base64.b64decode(result["data"]), media_type=media_type)]
        if name is None:
            return text
        self.run.add_load(name)
        answer = already_loaded(name) if self.run.is_repeat(name) else text
        # The metadata identifies a load in the history, even if `prefix_tools` renames the tool.
        return ToolReturn(answer, metadata={RECORD_KEY: LOAD})


def _marked(tool: ToolsetTool[Any], name: str) -> ToolsetTool[Any]:
    metadata = {**(tool.tool_def.metadata or {}), RECORD_KEY: name}
    return replace(tool, tool_def=replace(tool.tool_def, metadata=metadata))
