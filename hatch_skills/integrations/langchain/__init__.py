"""Skills as a middleware of a LangChain or deepagents agent. Needs the extra `langchain`."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Annotated, Any, Generic, TypeVar

from hatch_skills import ToolCall, Workspace
from hatch_skills._runner.threads import call_sync
from hatch_skills.integrations._approval import resolved_arguments, versions_of
from hatch_skills.integrations._history import History
from hatch_skills.integrations._loaded import (
    LOAD,
    RUN,
    SCHEMAS,
    TOOL_NAMES,
    LoadedSkills,
    not_offered,
)
from hatch_skills.integrations._records import LOADS_KEY, RECORD_KEY, Loads, parse_loads, storable
from hatch_skills.integrations._run import Run
from hatch_skills.integrations._setup import (
    AnyRunner,
    NeedsApproval,
    RunInputs,
    Setup,
    Skills,
    Values,
    awaited,
    checked_tools,
    missing_extra,
)
from hatch_skills.integrations.langchain._workspace import (
    async_workspace,
    require_backend,
    sync_workspace,
)

try:
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain.agents.middleware.types import (
        ExtendedModelResponse,
        PrivateStateAttr,
        ToolCallRequest,
    )
    from langchain_core.messages import AIMessage, ToolMessage
    from langchain_core.tools import BaseTool, StructuredTool
    from langchain_core.tools import tool as as_tool
    from langgraph.channels.untracked_value import UntrackedValue
    from langgraph.types import Command
    from typing_extensions import NotRequired

    from hatch_skills.integrations.langchain._messages import (
        history_of,
        latest_record,
        tool_block_for,
        with_additions,
        with_fitting_media,
        with_text,
    )
    from hatch_skills.integrations.langchain._tools import Decisions, OwnCall, Pending, ask, refusal
except ImportError as error:
    raise missing_extra("langchain", "langchain") from error

__all__ = ["SkillsMiddleware"]

_ToolAnswer = ToolMessage | Command[Any]
_T = TypeVar("_T")
_PROMPT_KEY = "hatch_skills_prompt"
_INPUTS_KEY = "hatch_skills_inputs"
_WORKSPACE_KEY = "hatch_skills_workspace"
# `StructuredTool` would take an argument with one of these names for its own.
_RESERVED = ("self", "config", "callbacks", "run_manager")


def _latest_last(stored: Loads, update: dict[str, Any]) -> Loads:
    """Put the updated loads last. `False` in place of a command takes a load out."""
    loads = {name: command for name, command in stored.items() if name not in update}
    return loads | {name: command for name, command in update.items() if command is not False}


class _Kept(dict[str, object], Generic[_T]):
    """Holds an object in the state. A stream shows private state too, and sees only `{}` here."""

    def __init__(self, value: _T) -> None:
        self.value = value


class _State(AgentState[Any]):
    # Responses carry the loads too, but a summary may replace them all.
    hatch_skills_loads: NotRequired[Annotated[Loads, PrivateStateAttr, _latest_last]]
    # Our parts of the system prompt, as they were first sent. No record has them, because a record
    # may come from a client.
    hatch_skills_prompt: NotRequired[Annotated[list[list[str]], PrivateStateAttr]]
    # Never checkpointed, so these two last for just one run.
    hatch_skills_inputs: NotRequired[Annotated[_Kept[RunInputs], UntrackedValue, PrivateStateAttr]]
    hatch_skills_workspace: NotRequired[
        Annotated[_Kept[Workspace], UntrackedValue, PrivateStateAttr]
    ]
    hatch_skills_pending: NotRequired[Annotated[Pending, PrivateStateAttr]]
    hatch_skills_decisions: NotRequired[Annotated[Decisions, PrivateStateAttr]]


class SkillsMiddleware(AgentMiddleware[Any, Any]):
    """Gives an agent skills: `create_agent(model, middleware=[SkillsMiddleware(skills)])`.

    `skills`, `values`, `runner`, `needs_approval` and `workspace` may be functions of
    `runtime.context`. Each of `tools` is hidden until a loaded skill names it. `workspace` is the
    deepagents backend into which a loaded skill is copied. docs/recipes.md explains every argument.
    """

    state_schema = _State

    def __init__(
        self,
        skills: Skills,
        *,
        tools: Sequence[BaseTool | Callable[..., Any]] = (),
        runner: AnyRunner = None,
        needs_approval: NeedsApproval = False,
        values: Values = None,
        preload: Iterable[str] = (),
        commands: bool = False,
        budget: int | None = None,
        workspace: object = None,
    ) -> None:
        self._backend = None if workspace is False else workspace
        if self._backend is not None and not callable(self._backend):
            require_backend(self._backend)
        given = checked_tools(tools, BaseTool)
        bound = [each if isinstance(each, BaseTool) else as_tool(each) for each in given]
        self._bound = {each.name: each for each in bound}
        self._setup = Setup(
            skills,
            list(self._bound),
            runner,
            needs_approval,
            values,
            preload,
            commands,
            budget,
            self._backend is not None,
        )
        # These tools have no function yet. It depends on the run, so `_prepare` adds it per call.
        self._own = {
            schema["name"]: StructuredTool(
                name=schema["name"],
                description=schema["description"],
                args_schema=schema["parameters"],
            )
            for schema in SCHEMAS
        }
        self._managed = {*self._own, *self._bound}
        self.tools = [*self._own.values(), *bound]

    @property
    def name(self) -> str:
        # deepagents has a SkillsMiddleware too. Under that name, ours would replace it, and be
        # handed to sub-agents.
        return "HatchSkillsMiddleware"

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        inputs = _kept_inputs(request) or self._setup.inputs_for(request.runtime.context)
        run = Run(inputs, history := history_of(request.messages), _stored_loads(request))
        if workspace := self._workspace(request):
            run.add_note(workspace.copy(run.skills.chat))
        response = handler(self._with_skills(request, run, history))
        scripts = _settle_response(response, run).items()
        pending = {call_id: call for call_id, call in scripts if inputs.must_ask(call)}
        return self._with_state(request, response, run, pending, workspace)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        inputs = _kept_inputs(request) or await self._setup.ainputs_for(request.runtime.context)
        run = Run(inputs, history := history_of(request.messages), _stored_loads(request))
        if workspace := await self._aworkspace(request):
            run.add_note(await workspace.acopy(run.skills.chat))
        response = await handler(self._with_skills(request, run, history))
        scripts = _settle_response(response, run).items()
        pending = {call_id: call for call_id, call in scripts if await inputs.amust_ask(call)}
        return self._with_state(request, response, run, pending, workspace)

    def after_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        """Pause for the calls that were found to need approval.

        A resumed run repeats this step but not the model call, so the pending calls cannot change.
        """
        pending = state.get("hatch_skills_pending")
        return {"hatch_skills_decisions": ask(pending)} if pending else None

    async def aafter_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return self.after_model(state, runtime)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolAnswer]
    ) -> _ToolAnswer:
        if not self._concerns_us(request):
            return handler(request)
        inputs = _kept_inputs(request) or self._setup.inputs_for(request.runtime.context)
        skills = LoadedSkills(inputs, _stored_loads(request))
        workspace = self._workspace(request)
        if workspace and self._must_copy_first(request):
            workspace.copy(skills.chat)
        prepared = self._prepare(request, skills, workspace)
        return prepared if isinstance(prepared, ToolMessage) else handler(prepared)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolAnswer]]
    ) -> _ToolAnswer:
        if not self._concerns_us(request):
            return await handler(request)
        inputs = _kept_inputs(request) or await self._setup.ainputs_for(request.runtime.context)
        skills = LoadedSkills(inputs, _stored_loads(request))
        workspace = await self._aworkspace(request)
        if workspace and self._must_copy_first(request):
            await workspace.acopy(skills.chat)
        prepared = self._prepare(request, skills, workspace)
        return prepared if isinstance(prepared, ToolMessage) else await handler(prepared)

    def _concerns_us(self, request: ToolCallRequest) -> bool:
        return request.tool_call["name"] in self._managed or self._must_copy_first(request)

    def _must_copy_first(self, request: ToolCallRequest) -> bool:
        """Whether the run has copied nothing yet, because it was resumed at a tool call.

        Its sandbox may then be a new one.
        """
        return self._backend is not None and _kept_workspace(request) is None

    def _workspace(self, request: Any) -> Workspace | None:
        if self._backend is None:
            return None
        return _kept_workspace(request) or sync_workspace(call_sync(self._backend_of, request))

    async def _aworkspace(self, request: Any) -> Workspace | None:
        if self._backend is None:
            return None
        return _kept_workspace(request) or async_workspace(await awaited(self._backend_of(request)))

    def _backend_of(self, request: Any) -> Any:
        return self._backend(request.runtime.context) if callable(self._backend) else self._backend

    def _with_skills(
        self, request: ModelRequest[Any], run: Run, history: History
    ) -> ModelRequest[Any]:
        tool_block = tool_block_for(request.model)
        prompt = _first_prompt(request, run)
        additions = run.prepare_request(
            history, adds_tools=tool_block is not None, question_last=True, first_prompt=prompt
        )
        late = {name: rank for rank, name in enumerate(run.late_tools()) if name in self._bound}
        blocks = {name: tool_block(self._bound[name]) for name in late} if tool_block else {}
        unlisted = {name for name in self._managed if name in blocks or not run.declares(name)}
        tools = [each for each in request.tools if getattr(each, "name", "") not in unlisted]
        messages = with_fitting_media(request.messages, request.model)
        return request.override(
            messages=with_additions(messages, additions, blocks),
            tools=sorted(tools, key=lambda each: late.get(getattr(each, "name", ""), -1)),
            system_message=with_text(request.system_message, "\n\n".join(prompt.values())),
        )

    def _with_state(
        self,
        request: ModelRequest[Any],
        response: ModelResponse[Any],
        run: Run,
        pending: dict[str, ToolCall],
        workspace: Workspace | None,
    ) -> ExtendedModelResponse[Any]:
        # A saver stores a value again whenever it is written, so write only what has changed.
        update: dict[str, object] = {}
        stored, loads = _stored_loads(request), storable(run.skills.loads)
        if list(stored.items()) != list(loads.items()):
            update[LOADS_KEY] = dict.fromkeys(stored.keys() - loads.keys(), False) | loads
        if _PROMPT_KEY not in request.state and (prompt := run.skills.inputs.prompt()):
            # Pairs, because a database may sort the keys of an object.
            update[_PROMPT_KEY] = [list(each) for each in prompt.items()]
        if self._setup.depends_on_context:
            update[_INPUTS_KEY] = _Kept(run.skills.inputs)
        if workspace:
            update[_WORKSPACE_KEY] = _Kept(workspace)
        # An earlier release may have needed approval, and its calls must not stay pending.
        if pending or request.state.get("hatch_skills_pending"):
            update["hatch_skills_pending"] = {
                call_id: resolved_arguments(call) for call_id, call in pending.items()
            }
            update["hatch_skills_decisions"] = {}
        return ExtendedModelResponse(response, Command(update=update) if update else None)

    def _prepare(
        self, request: ToolCallRequest, skills: LoadedSkills, workspace: Workspace | None
    ) -> ToolCallRequest | ToolMessage:
        """Return the request with a runnable tool, or the answer if the call is refused."""
        name, arguments = request.tool_call["name"], request.tool_call["args"]
        call_id = str(request.tool_call["id"])
        if name not in self._own:
            if name not in self._bound or skills.offers(name):
                return request
            return ToolMessage(not_offered(name), name=name, tool_call_id=call_id, status="error")
        if decision := request.state.get("hatch_skills_decisions", {}).get(call_id):
            if answer := refusal(decision, call_id):
                return answer
            arguments = decision["args"]
        messages = request.state["messages"]
        record = latest_record(messages)
        loaded = history_of(messages).loaded_versions() if decision else {}
        own = OwnCall(skills, name, call_id, record, loaded, bool(decision), workspace)
        tool = self._own[name].model_copy(update={"func": own.run, "coroutine": own.arun})
        safe = {f"{key}_" if key in _RESERVED else key: value for key, value in arguments.items()}
        return request.override(tool=tool, tool_call={**request.tool_call, "args": safe})


def _kept_inputs(request: Any) -> RunInputs | None:
    return getattr(request.state.get(_INPUTS_KEY), "value", None)


def _kept_workspace(request: Any) -> Workspace | None:
    return getattr(request.state.get(_WORKSPACE_KEY), "value", None)


def _stored_loads(request: Any) -> Loads:
    return parse_loads(request.state.get(LOADS_KEY))


def _first_prompt(request: Any, run: Run) -> dict[str, str]:
    return dict(request.state.get(_PROMPT_KEY) or run.skills.inputs.prompt())


def _settle_response(response: ModelResponse[Any], run: Run) -> dict[str, ToolCall]:
    """Repair a response's calls, and store its record. Return the calls of scripts, by id."""
    scripts: dict[str, ToolCall] = {}
    for message in response.result:
        if isinstance(message, AIMessage):
            _empty_broken_calls(message)
            called, repeats = _settle_calls(message, run)
            scripts |= called
            record = run.record(versions_of(list(scripts.values())), repeats)
            message.response_metadata = message.response_metadata | {RECORD_KEY: record.to_json()}
    return scripts


def _empty_broken_calls(message: AIMessage) -> None:
    """Broken JSON would end the run. An empty call gets an answer that says what is missing."""
    for broken in [each for each in message.invalid_tool_calls if each["name"] in TOOL_NAMES]:
        message.invalid_tool_calls.remove(broken)
        message.tool_calls.append(
            {"name": str(broken["name"]), "args": {}, "id": broken["id"], "type": "tool_call"}
        )


def _settle_calls(message: AIMessage, run: Run) -> tuple[dict[str, ToolCall], dict[str, str]]:
    """Return the calls of scripts, and the skill of each repeated load, both by the call's id.

    Parallel calls share no state, so which loads are repeats is settled before any of them runs.
    """
    scripts, repeats = {}, {}
    for given in message.tool_calls:
        if given["name"] not in (LOAD, RUN):
            continue
        call = run.skills.chat.resolve(given["name"], given["args"])
        if call.tool == RUN:
            scripts[str(given["id"])] = call
        elif call.skill:
            if run.has_in_view(call.skill.name):
                repeats[str(given["id"])] = call.skill.name
            run.note_in_view(call.skill.name)
    return scripts, repeats
