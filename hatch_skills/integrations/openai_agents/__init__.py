"""Skills for an agent of the OpenAI Agents SDK. Needs the extra `openai-agents`."""

import base64
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any, TypeVar

from hatch_skills import ToolCall, ToolResult, Workspace
from hatch_skills.integrations._answers import framed
from hatch_skills.integrations._approval import MAY_HAVE_CHANGED, Evidence, versions_of
from hatch_skills.integrations._loaded import RUN, SCHEMAS, Answer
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
        Model,
        OpenAIResponsesModel,
        ToolOutputFileContent,
        ToolOutputImage,
        ToolOutputText,
        function_tool,
    )

    from hatch_skills.integrations.openai_agents._runs import Context, Runs, history_of, notes_of
    from hatch_skills.integrations.openai_agents._sandbox import with_workspace
except ImportError as error:
    raise missing_extra("openai-agents", "openai-agents") from error

__all__ = ["with_skills"]

_T = TypeVar("_T")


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
    runs = Runs(setup, agent)

    async def copy_skills(context: Context, workspace: Workspace) -> None:
        state = await runs.get(context)
        state.workspace = workspace
        state.run.add_note(await workspace.acopy(state.run.skills.chat))

    async def instructions(context: Context, current: Agent[_T]) -> str:
        own = agent.instructions
        own_text = await awaited(own(context, current) if callable(own) else own)
        state = await runs.get(context)
        state.has_asked_model = True
        # The SDK lets an agent add to no other part of a request.
        additions = [each.text for _, each in state.run.prepare_request(history_of(context))]
        runs.keep(context, notes_of(context), state.run)
        parts = [own_text, *state.run.skills.inputs.prompt().values(), *additions]
        return "\n\n".join(filter(None, parts))

    if workspace:
        agent = with_workspace(agent, copy_skills)
    managed = [*(_OwnTool(runs, schema).tool for schema in SCHEMAS), *bound]
    offered = [_only_when_offered(runs, tool) for tool in managed]
    return agent.clone(instructions=instructions, tools=[*agent.tools, *offered])


class _OwnTool:
    """One of our four tools."""

    def __init__(self, runs: Runs, schema: dict[str, Any]) -> None:
        self._runs = runs
        self._name: str = schema["name"]
        may_pause = self._name == RUN and runs.setup.needs_approval
        self.tool = FunctionTool(
            self._name,
            schema["description"],
            schema["parameters"],
            self._invoke,
            strict_json_schema=False,
            needs_approval=self._must_ask if may_pause else False,
        )

    async def _invoke(self, tool_context: Any, arguments: str) -> object:
        context, call_id = self._runs.context_of_run(tool_context), tool_context.tool_call_id
        state = await self._runs.get(context)
        skills = state.run.skills
        call = skills.chat.resolve(self._name, arguments)
        if self._name == RUN:
            recorded = notes_of(context).versions.get(call_id, {})
            evidence = Evidence(recorded, history_of(context).loaded_versions())
            # A call of this very run has not waited, though `always_approve` marks it as approved.
            has_waited = not state.has_asked_model
            is_approved = has_waited and bool(context.is_tool_approved(RUN, call_id))
            if not evidence.allows_running(call, arguments, skills, is_approved=is_approved):
                return MAY_HAVE_CHANGED
        answer = await skills.arun(call, (AgentsException,), state.workspace)
        result = answer.result
        if result.media_type and _takes_media(tool_context):
            return [ToolOutputText(text=result.text), _media(call, result)]
        if result.loaded:
            return self._note_load(context, state.run, result.loaded, answer)
        return result.text

    def _note_load(self, context: Context, run: Run, name: str, answer: Answer) -> str:
        """Note a load, and return its text for the model."""
        is_repeat, notes = run.has_in_view(name), notes_of(context)
        run.add_load(name)
        run.note_in_view(name)
        empty = framed(name, "", run.skills.version(name), run.skills.marks(name))
        notes.answers.append(answer.repeat if is_repeat else empty)
        self._runs.keep(context, notes, run)
        return answer.repeat if is_repeat else answer.result.text

    async def _must_ask(self, derived: Context, arguments: dict[str, Any], call_id: str) -> bool:
        context = self._runs.context_of_run(derived)
        run = (await self._runs.get(context)).run
        call = run.skills.chat.resolve(self._name, arguments)
        # A resumed run may ask again, and the first version is the one that was approved.
        if context.is_tool_approved(RUN, call_id) is None:
            notes = notes_of(context)
            notes.versions.setdefault(call_id, versions_of([call]))
            self._runs.keep(context, notes, run)
        return await run.skills.inputs.amust_ask(call)


def _only_when_offered(runs: Runs, tool: FunctionTool) -> FunctionTool:
    async def is_enabled(context: Context, agent: Any) -> bool:
        if not (await runs.get(context)).run.skills.offers(tool.name):
            return False
        own = tool.is_enabled(context, agent) if callable(tool.is_enabled) else tool.is_enabled
        return bool(await awaited(own))

    gated = copy(tool)
    gated.is_enabled = is_enabled
    return gated


def _takes_media(tool_context: Any) -> bool:
    """Whether the run's model is known to take an image or a PDF in a tool's result."""
    config, agent = tool_context.run_config, tool_context.agent
    model = (config and config.model) or getattr(agent, "model", None)
    if config and not isinstance(model, Model):
        model = config.model_provider.get_model(model)
    return isinstance(model, OpenAIResponsesModel)


def _media(call: ToolCall, result: ToolResult) -> ToolOutputImage | ToolOutputFileContent:
    url = f"data:{result.media_type};base64,{base64.b64encode(result.data).decode()}"
    if result.media_type == "application/pdf":
        return ToolOutputFileContent(file_data=url, filename=str(call.path).rpartition("/")[2])
    return ToolOutputImage(image_url=url)
