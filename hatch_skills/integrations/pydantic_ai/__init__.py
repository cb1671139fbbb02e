"""Skills as a capability of a pydantic-ai agent. Needs the extra `pydantic-ai`."""

import json
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from hatch_skills import SkillSet
from hatch_skills.exceptions import InvalidValueError
from hatch_skills.integrations._approval import versions_of
from hatch_skills.integrations._loaded import RUN, TOOL_NAMES
from hatch_skills.integrations._records import RECORD_KEY
from hatch_skills.integrations._run import Run
from hatch_skills.integrations._setup import (
    AnyRunner,
    NeedsApproval,
    Setup,
    Skills,
    Values,
    checked_tools,
    missing_extra,
)

try:
    from pydantic_ai import FunctionToolset, RunContext, Tool, ToolDefinition
    from pydantic_ai.capabilities import AbstractCapability, WrapperCapability
    from pydantic_ai.messages import (
        InstructionPart,
        ModelMessage,
        ModelRequest,
        ModelResponse,
        UserPromptPart,
    )
    from pydantic_ai.models import (
        Model,
        ModelRequestContext,
        ModelRequestParameters,
        StreamedResponse,
    )
    from pydantic_ai.models.wrapper import WrapperModel
    from pydantic_ai.toolsets import AbstractToolset

    from hatch_skills.integrations.pydantic_ai._messages import (
        announce_tools,
        history_of,
        record_of,
        request_history,
        store_record,
        store_turn,
        store_versions,
        stored_loads,
        with_additions,
        without_media,
    )
    from hatch_skills.integrations.pydantic_ai._tools import Copies, ToolsOfRun, own_tools
except ImportError as error:
    raise missing_extra("pydantic-ai", "pydantic-ai-slim") from error

__all__ = ["SkillsCapability"]

_C = TypeVar("_C")
# The providers whose profiles say which models take media, and pydantic-ai's two fake ones.
_KNOWN_SYSTEMS = ("anthropic", "azure", "google", "openai", "openrouter", "function", "test")


class SkillsCapability(AbstractCapability[Any]):
    """Gives an agent skills: `Agent(model, capabilities=[SkillsCapability(skills)])`.

    `skills`, `values`, `runner` and `needs_approval` may be functions of the run's `deps`. Each of
    `tools` is hidden until a loaded skill names it. With `workspace`, a loaded skill is copied into
    the run's workspace. docs/recipes.md explains every argument.
    """

    def __init__(
        self,
        skills: Skills,
        *,
        tools: Sequence[Tool[Any] | Callable[..., Any]] = (),
        runner: AnyRunner = None,
        needs_approval: NeedsApproval = False,
        values: Values = None,
        preload: Iterable[str] = (),
        commands: bool = False,
        budget: int | None = None,
        workspace: bool = False,
    ) -> None:
        bound = FunctionToolset(checked_tools(tools, Tool)).tools
        self._setup = Setup(
            skills,
            list(bound),
            runner,
            needs_approval,
            values,
            preload,
            commands,
            budget,
            workspace,
        )
        # A durable run takes only a toolset that has an id and exists before the run.
        all_tools = [*own_tools(self._setup), *bound.values()]
        self._toolset = FunctionToolset(all_tools, id="hatch_skills")

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_toolset(self) -> AbstractToolset[Any]:
        return self._toolset

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        inputs = await self._setup.ainputs_for(ctx.deps)
        prompt = [] if ctx.prompt is None else [ModelRequest([UserPromptPart(ctx.prompt)])]
        run = Run(inputs, history_of([*ctx.messages, *prompt]), stored_loads(ctx.messages))
        return _SkillsOfRun(run, self._toolset, self._id_for_appending(ctx))

    def _id_for_appending(self, ctx: RunContext[Any]) -> str | None:
        """Return the id under which pydantic-ai appends a change of our system prompt.

        It is None where the system prompt has to change instead.
        """
        if ctx.agent is None or not _takes_system_messages(ctx.model):
            return None
        on_agent: list[AbstractCapability[Any]] = []
        ctx.agent.root_capability.apply(on_agent.append)
        for position, capability in enumerate(_unwrapped(on_agent, SkillsCapability), 1):
            if capability is self:
                return f"hatch_skills_{position}"
        return None


class _SkillsOfRun(AbstractCapability[Any]):
    def __init__(self, run: Run, toolset: AbstractToolset[Any], id: str | None) -> None:
        self.id = id
        self._run = run
        self._elsewhere: set[str] = set()
        """The skills of the agent's other capabilities."""
        self._toolset = toolset
        self._is_first_request = True
        self._copies = Copies()

    def get_instructions(self) -> list[InstructionPart] | str | None:
        parts = self._run.skills.inputs.prompt()
        if self.id is None:
            return "\n\n".join(parts.values()) or None
        return [
            InstructionPart(text, name=name, on_change="append") for name, text in parts.items()
        ]

    def get_toolset(self) -> AbstractToolset[Any]:
        return ToolsOfRun(self._toolset, self._run, self._copies)

    def get_wrapper_model(self, model: Model) -> Model:
        return _ModelWithAdditions(model, self._run, self._elsewhere)

    async def prepare_tools(
        self, ctx: RunContext[Any], tool_defs: list[ToolDefinition]
    ) -> list[ToolDefinition]:
        """Put late tools last. pydantic-ai moves them into a message if the model allows that."""
        ranks = {name: rank for rank, name in enumerate(self._run.late_tools())}
        return sorted(tool_defs, key=lambda each: ranks.get(_unprefixed_name(each), -1))

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        if self._is_first_request:
            self._is_first_request = False
            # pydantic-ai notices a tool that comes during a run, but not one of a command.
            late, tools = self._run.late_tools(), request_context.model_request_parameters
            names = [each.name for each in tools.function_tools if _unprefixed_name(each) in late]
            announce_tools(ctx, request_context.messages, names)
            for other in _unwrapped(ctx.capabilities.values(), _SkillsOfRun):
                if other._run is not self._run:
                    theirs = other._run.skills.inputs.skills
                    _require_one_skill_a_name(self._run.skills.inputs.skills, theirs)
                    self._elsewhere.update(theirs)
        return request_context

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: Any, tool_def: ToolDefinition, args: Any
    ) -> Any:
        """Give our tools `{}` for broken JSON, which would otherwise use up the agent's retries."""
        if _unprefixed_name(tool_def) not in TOOL_NAMES or not isinstance(args, str):
            return args
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(args), dict):
                return parsed
        return {}

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: Any, response: ModelResponse
    ) -> ModelResponse:
        calls = (each for each in response.tool_calls if each.tool_name.endswith(RUN))
        scripts = [self._run.skills.chat.resolve(RUN, each.args or {}) for each in calls]
        if record_of(response) is None:  # Another capability has made or replaced the response.
            _store_record(response, self._run)
        store_versions(response, versions_of(scripts))
        return response

    async def after_run(self, ctx: RunContext[Any], *, result: Any) -> Any:
        store_turn(result.all_messages())
        return result


class _ModelWithAdditions(WrapperModel):
    """A model that puts a run's additions into each request.

    Only a wrapper sees a request after its compaction, and before the model prepares it.
    """

    def __init__(self, wrapped: Model, run: Run, elsewhere: set[str]) -> None:
        super().__init__(wrapped)
        self._run = run
        self._elsewhere = elsewhere

    def prepare_messages(
        self,
        messages: list[ModelMessage],
        model_request_parameters: ModelRequestParameters | None = None,
    ) -> list[ModelMessage]:
        additions = self._run.prepare_request(request_history(messages), elsewhere=self._elsewhere)
        if not _takes_media(self.wrapped):
            messages = without_media(messages)
        return super().prepare_messages(
            with_additions(messages, additions), model_request_parameters
        )

    async def request(self, *args: Any, **kwargs: Any) -> ModelResponse:
        """Store the record now: another capability's `ModelRetry` skips `after_model_request`."""
        response = await super().request(*args, **kwargs)
        _store_record(response, self._run)
        return response

    @asynccontextmanager
    async def request_stream(self, *args: Any, **kwargs: Any) -> AsyncIterator[StreamedResponse]:
        """Store the record now: `run_stream` saves a response before `after_model_request`."""
        async with super().request_stream(*args, **kwargs) as stream:
            _store_record(stream, self._run)
            yield stream


def _require_one_skill_a_name(ours: SkillSet, theirs: SkillSet) -> None:
    """A history has loads by name alone, so a load of one such skill would load the other too."""
    for name in sorted(ours.keys() & theirs.keys()):
        if (ours[name].kind, ours[name].digest) != (theirs[name].kind, theirs[name].digest):
            raise InvalidValueError(
                f"Two capabilities of this agent have different skills that are called {name!r}. "
                "Leave one out, or join the sets with `|` in one SkillsCapability."
            )


def _store_record(response: ModelResponse | StreamedResponse, run: Run) -> None:
    record = run.record({}, {})
    if other := record_of(response):
        record = record.merged(other)
    store_record(response, record)
    run.note_response()


def _takes_system_messages(model: object) -> bool:
    """Whether a model takes a system message in the middle, as on Anthropic and Responses."""
    if not isinstance(model, Model):
        return False
    try:
        takes_inline = model.profile.get("supports_inline_system_prompts", False)
    except NotImplementedError:  # A `FallbackModel` has no profile.
        return False
    # Many profiles of Chat Completions make that claim for models that refuse it.
    return takes_inline and model.tool_addition_mode is not None


def _takes_media(model: Model) -> bool:
    """Whether to leave media to a model's profile, which by default claims to take them all."""
    if model.system == "bedrock":
        return "anthropic." in model.model_name
    systems = model.system.removeprefix("fallback:").split(",")
    return all(each.startswith(_KNOWN_SYSTEMS) for each in systems)


def _unwrapped(capabilities: Iterable[object], kind: type[_C]) -> list[_C]:
    """Return the capabilities of one kind, also from within wrappers such as `prefix_tools`."""
    found = []
    for capability in capabilities:
        while isinstance(capability, WrapperCapability):
            capability = capability.wrapped
        if isinstance(capability, kind):
            found.append(capability)
    return found


def _unprefixed_name(tool: ToolDefinition) -> str:
    """Return a tool's name from before any `prefix_tools`, or "" if the tool is not ours."""
    return str((tool.metadata or {}).get(RECORD_KEY, ""))
