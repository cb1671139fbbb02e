"""Skills as a capability of a pydantic-ai agent. Needs the extra `pydantic-ai`."""

import json
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from hatch_skills.integrations._run import (
    LOAD,
    SCHEMAS,
    TOOL_NAMES,
    Message,
    Run,
    resolved_arguments,
)
from hatch_skills.integrations._setup import (
    AnyRunner,
    NeedsApproval,
    Setup,
    Skills,
    Values,
    missing_extra,
)

try:
    from pydantic_ai import (
        ApprovalRequired,
        BinaryContent,
        CallDeferred,
        FunctionToolset,
        ModelRetry,
        RunContext,
        Tool,
    )
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.exceptions import AgentRunError, ToolFailed
    from pydantic_ai.messages import (
        ModelMessage,
        ModelRequest,
        ModelResponse,
        ToolReturnPart,
        UserPromptPart,
        post_compaction_window,
    )
    from pydantic_ai.models import Model, StreamedResponse
    from pydantic_ai.models.wrapper import WrapperModel
    from pydantic_ai.toolsets import AbstractToolset, CombinedToolset
except ImportError as error:
    raise missing_extra("pydantic-ai", "pydantic-ai-slim") from error

__all__ = ["SkillsCapability"]

_SIGNALS = (AgentRunError, ApprovalRequired, CallDeferred, ModelRetry, ToolFailed)
# Each response carries the loads so far in its metadata, so they outlast a compaction.
_LOADS = "hatch_skills_loads"


class SkillsCapability(AbstractCapability[Any]):
    """Gives an agent skills: `Agent(model, capabilities=[SkillsCapability(skills)])`.

    `skills` and `values` may be functions of the run's `deps`. Each of `tools` is hidden until a
    loaded skill names it. docs/recipes.md explains every argument.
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
    ) -> None:
        self._bound = FunctionToolset(list(tools))
        names = list(self._bound.tools)
        self._setup = Setup(
            skills, names, runner, needs_approval, values, preload, commands, budget
        )

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        metadata = (message.metadata or {} for message in reversed(ctx.messages))
        stored = next((each[_LOADS] for each in metadata if _LOADS in each), None)
        run = Run(self._setup, await self._setup.ainputs_for(ctx.deps), stored)
        prompt = [] if ctx.prompt is None else [ModelRequest([UserPromptPart(ctx.prompt)])]
        run.observe(_messages([*ctx.messages, *prompt]))
        return _SkillsOfRun(self._setup, run, self._bound)


class _SkillsOfRun(AbstractCapability[Any]):
    def __init__(self, setup: Setup, run: Run, bound: FunctionToolset[Any]) -> None:
        self._setup = setup
        self._run = run
        self._bound = bound

    def get_instructions(self) -> str | None:
        return self._run.instructions() or None

    def get_toolset(self) -> AbstractToolset[Any]:
        own = FunctionToolset([self._tool(schema) for schema in SCHEMAS])
        return CombinedToolset([own, self._bound]).filtered(
            lambda _, tool: self._run.offers(tool.name)
        )

    def get_wrapper_model(self, model: Model) -> Model:
        return _RemindedModel(model, self._run)

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any
    ) -> Any:
        """Broken JSON would use up the agent's retries. Our tools answer it themselves."""
        if tool_def.name not in TOOL_NAMES or not isinstance(args, str):
            return args
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(args), dict):
                return parsed
        return {}

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: Any, response: ModelResponse
    ) -> ModelResponse:
        if self._run.loads:
            response.metadata = {**(response.metadata or {}), _LOADS: dict(self._run.loads)}
        return response

    def _tool(self, schema: dict[str, Any]) -> Tool[Any]:
        async def function(ctx: RunContext[Any], /, **arguments: object) -> object:
            call = self._run.chat.resolve(schema["name"], arguments)
            if not ctx.tool_call_approved and await self._setup.amust_ask(call):
                raise ApprovalRequired(metadata=resolved_arguments(call))
            result = await call.arun(_SIGNALS)
            if result.media_type:
                return BinaryContent(result.data, media_type=result.media_type)
            return self._run.answer(result)

        name, description, parameters = schema["name"], schema["description"], schema["parameters"]
        return Tool.from_schema(function, name, description, parameters, takes_ctx=True)


class _RemindedModel(WrapperModel):
    """Adds the instructions that a request lacks. Only a wrapper sees it after its compaction."""

    def __init__(self, wrapped: Model, run: Run) -> None:
        super().__init__(wrapped)
        self._run = run

    async def request(
        self, messages: list[ModelMessage], *rest: Any, **named: Any
    ) -> ModelResponse:
        return await super().request(self._reminded(messages), *rest, **named)

    @asynccontextmanager
    async def request_stream(
        self, messages: list[ModelMessage], *rest: Any, **named: Any
    ) -> AsyncIterator[StreamedResponse]:
        async with super().request_stream(self._reminded(messages), *rest, **named) as response:
            yield response

    def _reminded(self, messages: list[ModelMessage]) -> list[ModelMessage]:
        window, reminded = post_compaction_window(messages), list(messages)
        start = len(messages) - len(window)
        first = next((at for at, each in enumerate(window) if isinstance(each, ModelRequest)), 0)
        for text, after in self._run.reminders(_messages(window)):
            at = start + (first if after is None else after)
            if isinstance(request := reminded[at], ModelRequest):
                reminded[at] = replace(request, parts=[*request.parts, UserPromptPart(text)])
        return reminded


def _messages(history: Sequence[ModelMessage]) -> Iterator[Message]:
    for position, message in enumerate(history):
        for part in message.parts:
            if isinstance(part, UserPromptPart):
                content = [part.content] if isinstance(part.content, str) else part.content
                yield Message("user", "\n".join(c for c in content if isinstance(c, str)), position)
            elif isinstance(part, ToolReturnPart) and part.tool_name == LOAD:
                yield Message("load_skill", str(part.content), position)
