"""Keeps the state of each run of the OpenAI Agents SDK, which has no place for a record."""

import asyncio
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import chain
from operator import is_
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from agents import Agent, AgentHooks, RunContextWrapper, ToolApprovalItem

from hatch_skills import Workspace
from hatch_skills.integrations._answers import short_digest
from hatch_skills.integrations._history import History, Message, Role
from hatch_skills.integrations._loaded import LOAD
from hatch_skills.integrations._records import RECORD_KEY, Loads, storable
from hatch_skills.integrations._run import Run
from hatch_skills.integrations._setup import Setup

Context = RunContextWrapper[Any]


@dataclass
class Notes:
    """What a run must still know after a handoff, or when it resumes from a stored `RunState`.

    Of a run's context, the SDK stores only the decisions on calls. So the notes travel as the
    reason for rejecting a call that no model makes.
    """

    chat: str = ""
    """A digest of the user's messages. A context may be used again, for another chat."""
    loads: Loads = field(default_factory=dict)
    """A stored run must offer its tools before it gets its input back."""
    answers: list[str] = field(default_factory=list)
    """The answers to this run's loads, without their instructions. `turn_input` lacks them."""
    versions: dict[str, dict[str, str]] = field(default_factory=dict)
    """By the id of each script's call, the version of its skill when it was made."""

    @classmethod
    def of(cls, context: Context) -> "Notes":
        return cls(**json.loads(context.get_rejection_message(RECORD_KEY, RECORD_KEY) or "{}"))

    def store(self, context: Context, agent: Agent[Any]) -> None:
        if self != Notes.of(context):
            call = {"type": "custom_tool_call", "name": RECORD_KEY, "call_id": RECORD_KEY}
            item = ToolApprovalItem(agent, call | {"input": ""})
            context.reject_tool(item, rejection_message=json.dumps(asdict(self)))


@dataclass
class AgentRun:
    """One agent's view of one run."""

    run: Run
    chat: str
    """As in `Notes`, or "" until a stored run has its input back."""
    last_input: object = None
    has_asked_model: bool = False
    has_handed_off: bool = False
    workspace: Workspace | None = None


class Runs:
    """Each run's state, for as long as the SDK keeps that run's context."""

    def __init__(self, setup: Setup, agent: Agent[Any]) -> None:
        self.setup = setup
        self._agent = agent
        self._states: WeakKeyDictionary[Context, asyncio.Future[AgentRun]] = WeakKeyDictionary()
        self._by_usage: WeakValueDictionary[int, Context] = WeakValueDictionary()

    async def get(self, context: Context) -> AgentRun:
        state = await self._state(context)
        # A restored run gets its input late, and another agent's turn may have loaded skills.
        if state.last_input is not context.turn_input:
            chat = _chat_of(context)
            if state.chat not in ("", chat):
                self._forget(context, state)
                return await self.get(context)
            state.chat, state.last_input = chat, context.turn_input
            state.run.read(history_of(context))
        return state

    def keep(self, context: Context, notes: Notes, run: Run) -> None:
        notes.loads = storable(run.skills.loads)
        is_empty = not (notes.loads or notes.answers or notes.versions)
        (Notes() if is_empty else notes).store(context, self._agent)

    def context_of_run(self, derived: Context) -> Context:
        """Return the context of the run that a tool's or a hook's context belongs to.

        That is a context of its own, which shares the `usage` and the input items of the run.
        """
        # An agent that is called as a tool shares the usage, so compare the input too.
        for each in chain([self._by_usage.get(id(derived.usage))], self._states):
            if each is None or each.usage is not derived.usage:
                continue
            if all(map(is_, each.turn_input, derived.turn_input)):
                return each
        return derived

    def hooks(self, own: Any) -> Any:
        """Return the agent's `own` hooks, with ours that notice where a run begins and ends."""
        own, hooks = own or AgentHooks(), AgentHooks()
        for name in dir(hooks):
            if name.startswith("on_"):
                setattr(hooks, name, getattr(own, name))

        async def on_start(context: Context, agent: Any) -> None:
            await self._on_start(self.context_of_run(context))
            await own.on_start(context, agent)

        async def on_end(context: Context, agent: Any, output: Any) -> None:
            Notes().store(context, self._agent)
            await own.on_end(context, agent, output)

        async def on_handoff(context: Context, agent: Any, source: Any) -> None:
            (await self.get(context)).has_handed_off = True
            await own.on_handoff(context, agent=agent, source=source)

        vars(hooks).update(on_start=on_start, on_end=on_end, on_handoff=on_handoff)
        return hooks

    async def _on_start(self, context: Context) -> None:
        """Work the inputs out again, unless they are those of a run that has just resumed."""
        if context in self._states and (state := await self._state(context)).has_asked_model:
            self._forget(context, state)
            if not state.has_handed_off:  # An earlier run has used this context, and did not end.
                Notes().store(context, self._agent)

    def _forget(self, context: Context, state: AgentRun) -> None:
        future = self._states.get(context)
        if future and future.done() and not future.exception() and future.result() is state:
            del self._states[context]

    async def _state(self, context: Context) -> AgentRun:
        # A future, because the SDK asks about all tools at once.
        if context not in self._states:
            self._states[context] = asyncio.ensure_future(self._start(context))
            self._by_usage[id(context.usage)] = context
        try:
            return await self._states[context]
        except BaseException:
            # Its traceback leads to the context, which would then never be freed.
            self._states.pop(context, None)
            raise

    async def _start(self, context: Context) -> AgentRun:
        inputs, notes = await self.setup.ainputs_for(context.context), notes_of(context)
        run = Run(inputs, history_of(context), notes.loads)
        is_new = bool(context.turn_input) and notes != Notes.of(context)
        if (
            is_new
            and isinstance(last := context.turn_input[-1], dict)
            and last.get("role") == "user"
        ):
            inputs.log_command(_text(last.get("content")))
        self.keep(context, notes, run)
        return AgentRun(run, _chat_of(context), context.turn_input)


def history_of(context: Context) -> History:
    """Return a run's user messages and loads, as a history without records.

    So each request's additions are worked out afresh.
    """
    roles_and_texts = [*_user_messages_and_loads(context.turn_input)]
    roles_and_texts += (("load", text) for text in notes_of(context).answers)
    roles_and_texts.append(("response", ""))
    return History([Message(role, (0, 0), (0, 0), text) for role, text in roles_and_texts])


def notes_of(context: Context) -> Notes:
    """Return the notes of this chat. A change lasts only if it is passed to `Runs.keep`."""
    notes, chat = Notes.of(context), _chat_of(context)
    return notes if chat in ("", notes.chat) else Notes(chat)


def _chat_of(context: Context) -> str:
    if not context.turn_input:
        return ""
    texts = [text for role, text in _user_messages_and_loads(context.turn_input) if role == "user"]
    return short_digest(json.dumps(texts))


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
