"""Skills as a middleware of a LangChain or deepagents agent. Needs the extra `langchain`."""

import base64
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from operator import or_
from typing import Annotated, Any

from hatch_skills import ToolCall, ToolResult
from hatch_skills.integrations._run import (
    LOAD,
    RUN,
    SCHEMAS,
    TOOL_NAMES,
    Loads,
    Message,
    Run,
    resolved_arguments,
)
from hatch_skills.integrations._setup import (
    AnyRunner,
    NeedsApproval,
    RunInputs,
    Setup,
    Skills,
    Values,
    missing_extra,
)

try:
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain.agents.middleware.types import (
        ExtendedModelResponse,
        PrivateStateAttr,
        ToolCallRequest,
    )
    from langchain_core.messages import (
        AIMessage,
        AnyMessage,
        HumanMessage,
        SystemMessage,
        ToolMessage,
    )
    from langchain_core.tools import BaseTool, StructuredTool
    from langchain_core.tools import tool as as_tool
    from langgraph.channels.untracked_value import UntrackedValue
    from langgraph.errors import GraphBubbleUp
    from langgraph.types import Command
    from typing_extensions import NotRequired

    from hatch_skills.integrations._langchain_approval import Decisions, Pending, ask, refusal
except ImportError as error:
    raise missing_extra("langchain", "langchain") from error

__all__ = ["SkillsMiddleware"]

_ToolAnswer = ToolMessage | Command[Any]
# `StructuredTool` would take an argument with one of these names for its own.
_RESERVED = ("self", "config", "callbacks", "run_manager")
_NOT_APPROVED = ToolResult("This script needs approval, so it did not run. Call it again.", "error")


class _State(AgentState[Any]):
    hatch_skills_loads: NotRequired[Annotated[Loads, PrivateStateAttr, or_]]
    # Never checkpointed, so it lasts for just one run.
    hatch_skills_inputs: NotRequired[Annotated[RunInputs, UntrackedValue, PrivateStateAttr]]
    hatch_skills_pending: NotRequired[Annotated[Pending, PrivateStateAttr]]
    hatch_skills_decisions: NotRequired[Annotated[Decisions, PrivateStateAttr]]


class SkillsMiddleware(AgentMiddleware[Any, Any]):
    """Gives an agent skills: `create_agent(model, middleware=[SkillsMiddleware(skills)])`.

    `skills` and `values` may be functions of `runtime.context`. Each of `tools` is hidden until a
    loaded skill names it. docs/recipes.md explains every argument.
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
    ) -> None:
        bound = [each if isinstance(each, BaseTool) else as_tool(each) for each in tools]
        names = [each.name for each in bound]
        self._setup = Setup(
            skills, names, runner, needs_approval, values, preload, commands, budget
        )
        # `_prepare` gives ours their functions for each call, since those depend on the run.
        self._own = {
            schema["name"]: StructuredTool(
                name=schema["name"],
                description=schema["description"],
                args_schema=schema["parameters"],
            )
            for schema in SCHEMAS
        }
        self._managed = {*self._own, *names}
        self.tools = [*self._own.values(), *bound]

    @property
    def name(self) -> str:
        # deepagents has a SkillsMiddleware too. It would replace that, and hand ours to sub-agents.
        return "HatchSkillsMiddleware"

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        inputs = _kept_inputs(request) or self._setup.inputs_for(request.runtime.context)
        run = self._run(request.state, inputs)
        response = handler(self._with_skills(request, run))
        scripts = _script_calls(response, run).items()
        pending = {call_id: call for call_id, call in scripts if self._setup.must_ask(call)}
        return self._recording(response, run, inputs, pending)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        inputs = _kept_inputs(request) or await self._setup.ainputs_for(request.runtime.context)
        run = self._run(request.state, inputs)
        response = await handler(self._with_skills(request, run))
        scripts = _script_calls(response, run).items()
        pending = {call_id: call for call_id, call in scripts if await self._setup.amust_ask(call)}
        return self._recording(response, run, inputs, pending)

    def after_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        """Pause for the calls that were found to need approval.

        A resumed run repeats this step and not the one before, so what is asked cannot change.
        """
        pending = state.get("hatch_skills_pending")
        return {"hatch_skills_decisions": ask(pending)} if pending else None

    async def aafter_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return self.after_model(state, runtime)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolAnswer]
    ) -> _ToolAnswer:
        if request.tool_call["name"] not in self._managed:
            return handler(request)
        inputs = _kept_inputs(request) or self._setup.inputs_for(request.runtime.context)
        prepared = self._prepare(request, self._run(request.state, inputs))
        return prepared if isinstance(prepared, ToolMessage) else handler(prepared)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolAnswer]]
    ) -> _ToolAnswer:
        if request.tool_call["name"] not in self._managed:
            return await handler(request)
        inputs = _kept_inputs(request) or await self._setup.ainputs_for(request.runtime.context)
        prepared = self._prepare(request, self._run(request.state, inputs))
        return prepared if isinstance(prepared, ToolMessage) else await handler(prepared)

    def _run(self, state: Any, inputs: RunInputs) -> Run:
        run = Run(self._setup, inputs, state.get("hatch_skills_loads"))
        run.observe(_messages(state["messages"]))
        return run

    def _with_skills(self, request: ModelRequest[Any], run: Run) -> ModelRequest[Any]:
        messages = list(request.messages)
        first = len(list(takewhile(lambda message: message.type == "system", messages)))
        reminders = run.reminders(_messages(messages))
        placed = [(first if after is None else after + 1, text) for text, after in reminders]
        for earlier, (at, text) in enumerate(sorted(placed, key=lambda each: each[0])):
            messages.insert(at + earlier, HumanMessage(text))
        hidden = {name for name in self._managed if not run.offers(name)}
        tools = [each for each in request.tools if getattr(each, "name", None) not in hidden]
        system = _extended(request.system_message, run.instructions())
        return request.override(messages=messages, tools=tools, system_message=system)

    def _recording(
        self,
        response: ModelResponse[Any],
        run: Run,
        inputs: RunInputs,
        pending: dict[str, ToolCall],
    ) -> ExtendedModelResponse[Any]:
        update: dict[str, object] = {"hatch_skills_loads": run.loads} if run.loads else {}
        if self._setup.depends_on_context:
            update["hatch_skills_inputs"] = inputs
        if self._setup.needs_approval:
            update["hatch_skills_pending"] = {
                call_id: resolved_arguments(c) for call_id, c in pending.items()
            }
            update["hatch_skills_decisions"] = {}
        return ExtendedModelResponse(response, Command(update=update) if update else None)

    def _prepare(self, request: ToolCallRequest, run: Run) -> ToolCallRequest | ToolMessage:
        """Return the request with a tool that can do it, or else its answer."""
        name, arguments = request.tool_call["name"], request.tool_call["args"]
        call_id = str(request.tool_call["id"])
        if not run.offers(name) and name not in self._own:
            unknown = f"Error: {name} is not a valid tool. A skill may bring it: load that first."
            return ToolMessage(unknown, name=name, tool_call_id=call_id, status="error")
        if name not in self._own:
            return request
        if decision := request.state.get("hatch_skills_decisions", {}).get(call_id):
            if answer := refusal(decision, call_id):
                return answer
            arguments = decision["args"]
        if name == LOAD:
            _expect_parallel_loads(run, request.state["messages"], call_id)

        # Another middleware may have changed the call since it was looked at.
        def function(**given: object) -> object:
            call = run.chat.resolve(name, given)
            is_barred = not decision and self._setup.must_ask(call)
            return _answer(
                run, name, call_id, _NOT_APPROVED if is_barred else call.run((GraphBubbleUp,))
            )

        async def coroutine(**given: object) -> object:
            call = run.chat.resolve(name, given)
            is_barred = not decision and await self._setup.amust_ask(call)
            return _answer(
                run,
                name,
                call_id,
                _NOT_APPROVED if is_barred else await call.arun((GraphBubbleUp,)),
            )

        tool = self._own[name].model_copy(update={"func": function, "coroutine": coroutine})
        safe = {f"{key}_" if key in _RESERVED else key: value for key, value in arguments.items()}
        return request.override(tool=tool, tool_call={**request.tool_call, "args": safe})


def _kept_inputs(request: Any) -> RunInputs | None:
    inputs: RunInputs | None = request.state.get("hatch_skills_inputs")
    return inputs


def _messages(history: Sequence[AnyMessage]) -> Iterator[Message]:
    loads: set[str | None] = set()
    for position, message in enumerate(history):
        if isinstance(message, HumanMessage):
            yield Message("user", message.text, position)
        elif isinstance(message, AIMessage):
            loads = {call["id"] for call in message.tool_calls if call["name"] == LOAD}
        elif isinstance(message, ToolMessage) and (
            message.name == LOAD or message.tool_call_id in loads
        ):
            yield Message("load_skill", message.text, position)


def _extended(system: SystemMessage | None, text: str) -> SystemMessage | None:
    if not text or system is None:
        return SystemMessage(text) if text else system
    if isinstance(system.content, str):
        return system.model_copy(update={"content": f"{system.content}\n\n{text}"})
    block = {"type": "text", "text": f"\n\n{text}"}
    return system.model_copy(update={"content": [*system.content, block]})


def _script_calls(response: ModelResponse[Any], run: Run) -> dict[str, ToolCall]:
    """Resolve a response's scripts, by the id of their calls."""
    scripts = {}
    for message in (each for each in response.result if isinstance(each, AIMessage)):
        # Broken JSON would end the run. An empty call gets an answer that says what is missing.
        for broken in [each for each in message.invalid_tool_calls if each["name"] in TOOL_NAMES]:
            message.invalid_tool_calls.remove(broken)
            message.tool_calls.append(
                {"name": str(broken["name"]), "args": {}, "id": broken["id"], "type": "tool_call"}
            )
        for call in (each for each in message.tool_calls if each["name"] == RUN):
            scripts[str(call["id"])] = run.chat.resolve(RUN, call["args"])
    return scripts


def _expect_parallel_loads(run: Run, history: Sequence[AnyMessage], call_id: str) -> None:
    """Parallel calls share no state. Of two loads of one skill, the first gives the text."""
    calls = next((each.tool_calls for each in reversed(history) if isinstance(each, AIMessage)), [])
    for call in takewhile(lambda each: each["id"] != call_id, calls):
        if call["name"] == LOAD and (skill := run.chat.resolve(LOAD, call["args"]).skill):
            run.expect(skill.name)


def _answer(run: Run, name: str, call_id: str, result: ToolResult) -> object:
    if result.media_type:
        kind = "image" if result.media_type.startswith("image/") else "file"
        data = base64.b64encode(result.data).decode()
        return [{"type": kind, "base64": data, "mime_type": result.media_type}]
    if result.loaded is None:
        return result.text
    message = ToolMessage(run.answer(result), name=name, tool_call_id=call_id)
    return Command(update={"messages": [message], "hatch_skills_loads": {result.loaded: None}})
