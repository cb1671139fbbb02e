"""One way to talk to an agent of each framework, whose fake model makes the given calls."""

import asyncio
import json
import pickle
import uuid
from contextvars import ContextVar
from itertools import repeat
from typing import NamedTuple

OWN_INSTRUCTIONS = "Be brief."
_speaking = ContextVar("speaking")


class Request(NamedTuple):
    tools: list[str]
    text: str


def _next_calls(tools, text):
    """Each step is a call, or a list of calls to make at once. Arguments may be raw text."""
    chat = _speaking.get()
    chat.requests.append(Request(tools, text))
    step = chat.steps.pop(0) if chat.steps else []
    return [
        (name, given if isinstance(given, str) else json.dumps(given), uuid.uuid4().hex)
        for name, given in (step if isinstance(step, list) else [step])
    ]


class Chat:
    """One conversation. `stored` is all that it keeps between messages."""

    def __init__(self, agent, mode="async", stored=None, provider=None):
        self.agent, self.mode, self.stored, self.provider = agent, mode, stored, provider
        self.requests, self.steps, self.context = [], [], None

    @classmethod
    def served_by(cls, provider, api, skills, mode="async", **options):
        """Talk to the framework's real model class for an API."""
        model = getattr(provider, cls.NAME)(api)
        return cls(cls.create(skills, model=model, **options), mode, provider=provider)

    def say(self, message, *steps, context=None):
        """Return what waits for approval."""
        self.steps, self.context = list(steps), context
        if self.provider:
            self.provider.steps = self.steps
        return self._run(message)

    async def asay(self, message, *steps):
        self.steps = list(steps)
        _speaking.set(self)
        return await self.arun(message)

    def decide(self, approve):
        return self._run(self.decision(approve))

    def _run(self, request):
        _speaking.set(self)
        return self.run(request) if self.mode == "sync" else asyncio.run(self.arun(request))

    @property
    def last(self):
        return self.requests[-1]


class PydanticAI(Chat):
    NAME = "pydantic_ai"

    @staticmethod
    def create(skills, compacts=False, model=None, others=(), **options):
        from pydantic_ai import Agent, DeferredToolRequests
        from pydantic_ai.capabilities import CompactionThreshold
        from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
        from pydantic_ai.models.function import DeltaToolCall, FunctionModel

        from hatch_skills.integrations.pydantic_ai import SkillsCapability

        def calls(messages, info):
            contents = [getattr(part, "content", "") for each in messages for part in each.parts]
            return _next_calls(
                [t.name for t in info.function_tools], f"{info.instructions} {contents}"
            )

        def respond(messages, info):
            return ModelResponse(
                [ToolCallPart(*c) for c in calls(messages, info)] or [TextPart("Done.")]
            )

        async def stream(messages, info):
            made = enumerate(calls(messages, info))
            yield {
                n: DeltaToolCall(name, text, tool_call_id=id) for n, (name, text, id) in made
            } or "Done."

        capabilities = [SkillsCapability(skills, **options), *others]
        if compacts:
            from pydantic_ai_harness.compaction import SlidingWindowCompaction

            capabilities += [
                CompactionThreshold(tokens=100),
                SlidingWindowCompaction(keep_messages=2, preserve_first_user_message=False),
            ]
        return Agent(
            model or FunctionModel(respond, stream_function=stream),
            instructions=OWN_INSTRUCTIONS,
            capabilities=capabilities,
            output_type=[str, DeferredToolRequests],
        )

    @staticmethod
    def pause():
        from pydantic_ai import ApprovalRequired

        raise ApprovalRequired

    def _arguments(self, request):
        from pydantic_ai.messages import ModelMessagesTypeAdapter

        key = "user_prompt" if isinstance(request, str) else "deferred_tool_results"
        history = ModelMessagesTypeAdapter.validate_json(self.stored or "[]")
        return {key: request, "message_history": history, "deps": self.context}

    def run(self, request):
        # `run_sync` needs the thread's own loop, which `asyncio.run` has taken away.
        asyncio.set_event_loop(asyncio.new_event_loop())
        return self._keep(self.agent.run_sync(**self._arguments(request)))

    async def arun(self, request):
        async def drain(_, events):
            async for _ in events:
                pass

        handler = drain if self.mode == "stream" else None
        return self._keep(
            await self.agent.run(**self._arguments(request), event_stream_handler=handler)
        )

    def _keep(self, result):
        self.stored, self._waiting = (
            result.all_messages_json(),
            getattr(result.output, "approvals", []),
        )
        return [result.output.metadata.get(call.tool_call_id) for call in self._waiting]

    def decision(self, approve):
        from pydantic_ai import DeferredToolResults, ToolApproved

        answer = ToolApproved(override_args=approve) if isinstance(approve, dict) else approve
        return DeferredToolResults(approvals={call.tool_call_id: answer for call in self._waiting})


class LangChain(Chat):
    NAME = "langchain"

    @classmethod
    def create(cls, skills, compacts=False, model=None, others=(), agent_options=(), **options):
        from langchain.agents.middleware import SummarizationMiddleware
        from langchain_core.language_models import BaseChatModel, GenericFakeChatModel
        from langchain_core.messages import AIMessage
        from langchain_core.outputs import ChatGeneration, ChatResult

        from hatch_skills.integrations.langchain import SkillsMiddleware

        class Model(BaseChatModel):
            names: tuple = ()

            @property
            def _llm_type(self):
                return "fake"

            def bind_tools(self, tools, **options):
                return Model(names=[each.name for each in tools])

            def _generate(self, messages, *rest, **options):
                calls = _next_calls(list(self.names), repr([each.content for each in messages]))
                raw = [
                    {"id": id, "function": {"name": n, "arguments": text}} for n, text, id in calls
                ]
                message = AIMessage("" if raw else "Done.", additional_kwargs={"tool_calls": raw})
                return ChatResult(generations=[ChatGeneration(message=message)])

        middleware = [SkillsMiddleware(skills, **options), *others]
        if compacts:
            writer = GenericFakeChatModel(messages=repeat("Summary."))
            middleware.append(
                SummarizationMiddleware(writer, trigger=("messages", 4), keep=("messages", 2))
            )
        return cls.factory()(
            model or Model(),
            system_prompt=OWN_INSTRUCTIONS,
            middleware=middleware,
            **dict(agent_options),
        )

    @staticmethod
    def factory():
        from langchain.agents import create_agent

        return create_agent

    @staticmethod
    def pause():
        from langgraph.types import interrupt

        interrupt({"action_requests": [{"args": None}]})

    def _arguments(self, request):
        from langgraph.checkpoint.memory import InMemorySaver

        self._saver = saver = InMemorySaver()
        checkpoints, writes, blobs = pickle.loads(self.stored) if self.stored else ({}, {}, {})
        saver.storage["chat"].update(checkpoints)
        saver.writes.update(writes)
        saver.blobs.update(blobs)
        given = {"messages": [("user", request)]} if isinstance(request, str) else request
        arguments = {
            "input": given,
            "config": {"configurable": {"thread_id": "chat"}},
            "context": self.context,
        }
        return self.agent.copy({"checkpointer": saver}), arguments

    def run(self, request):
        agent, arguments = self._arguments(request)
        return self._keep(agent.invoke(**arguments))

    async def arun(self, request):
        agent, arguments = self._arguments(request)
        if self.mode != "stream":
            return self._keep(await agent.ainvoke(**arguments))
        chunks = [
            each async for each in agent.astream(**arguments, stream_mode=["messages", "updates"])
        ]
        return self._keep(
            {k: v for mode, update in chunks if mode == "updates" for k, v in update.items()}
        )

    def _keep(self, result):
        saver = self._saver
        self.stored = pickle.dumps(
            (dict(saver.storage["chat"]), dict(saver.writes), dict(saver.blobs))
        )
        pauses = result.get("__interrupt__", [])
        self._waiting = [
            each["args"] for pause in pauses for each in pause.value["action_requests"]
        ]
        return self._waiting

    def decision(self, approve):
        from langgraph.types import Command

        answer = {"type": "approve" if approve else "reject"}
        if isinstance(approve, dict):
            answer = {
                "type": "edit",
                "edited_action": {"name": "run_skill_script", "args": approve},
            }
        return Command(resume={"decisions": [answer] * len(self._waiting)})


class DeepAgents(LangChain):
    @staticmethod
    def factory():
        from deepagents import create_deep_agent

        return create_deep_agent


class OpenAIAgents(Chat):
    NAME = "openai_agents"
    sandbox = None

    @staticmethod
    def create(skills, model=None, base=None, **options):
        from agents import Agent, Model
        from agents.testing import ScriptedModel, assistant_message, function_call

        from hatch_skills.integrations.openai_agents import with_skills

        def scripted(instructions, history, settings, tools, *rest):
            calls = _next_calls([each.name for each in tools], f"{instructions} {history}")
            items = [function_call(name, text, call_id=id) for name, text, id in calls]
            return ScriptedModel([items or [assistant_message("Done.")]])

        def forwarding(method):
            def forward(self, *positional, **named):
                keys = ("system_instructions", "input", "model_settings", "tools")
                model = scripted(*positional, *(named[key] for key in keys if key in named))
                return getattr(model, method)(*positional, **named)

            return forward

        class Fake(Model):
            get_response, stream_response = (
                forwarding("get_response"),
                forwarding("stream_response"),
            )

        agent = (base or Agent("desk")).clone(instructions=OWN_INSTRUCTIONS, model=model or Fake())
        return with_skills(agent, skills, **options)

    def _arguments(self, request):
        from agents import RunConfig

        config = {
            "run_config": RunConfig(
                tool_not_found_behavior="return_error_to_model", sandbox=self.sandbox
            ),
            "max_turns": 30,
        }
        if not isinstance(request, str):
            return config | {"input": request}
        history = [*json.loads(self.stored or "[]"), {"role": "user", "content": request}]
        return config | {"input": history, "context": self.context}

    def run(self, request):
        from agents import Runner

        return self._keep(Runner.run_sync(self.agent, **self._arguments(request)))

    async def arun(self, request):
        from agents import Runner

        if self.mode != "stream":
            return self._keep(await Runner.run(self.agent, **self._arguments(request)))
        result = Runner.run_streamed(self.agent, **self._arguments(request))
        async for _ in result.stream_events():
            pass
        return self._keep(result)

    def _keep(self, result):
        self.result, self.stored = result, json.dumps(result.to_input_list())
        return [json.loads(each.arguments) for each in result.interruptions]

    def decision(self, approve):
        state = self.result.to_state()
        for each in self.result.interruptions:
            (state.approve if approve else state.reject)(each)
        return state

    def approve_from_storage(self, context=None, stored=None):
        """Store the paused run, restore it with another context, and approve all that waits."""
        from agents import RunState

        stored = stored or self.result.to_state().to_string(context_serializer=lambda context: {})
        override = {} if context is None else context
        state = asyncio.run(RunState.from_string(self.agent, stored, context_override=override))
        for each in state.get_interruptions():
            state.approve(each)
        return self._run(state)
