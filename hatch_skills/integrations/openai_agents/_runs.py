"""Keeps the state of each run of the OpenAI Agents SDK, which has no place for a record."""

import asyncio
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import chain
from operator import is_
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from agents import Agent, RunContextWrapper, ToolApprovalItem

# The SDK gives each run, and each resumed one, a new id. Nothing public tells a run from the next.
from agents.agent_tool_state import get_agent_tool_state_scope as run_id_of

from hatch_skills import Workspace
from hatch_skills.integrations._answers import short_digest
from hatch_skills.integrations._history import History, Message, Role
from hatch_skills.integrations._loaded import LOAD
from hatch_skills.integrations._records import RECORD_KEY, Loads, storable
from hatch_skills.integrations._run import Run
from hatch_skills.integrations._setup import Setup

Context = RunContextWrapper[Any]

_last_seen: WeakKeyDictionary[Context, tuple[str | None, object]] = WeakKeyDictionary()
"""The run's id and input that each context had when an agent with skills last saw it."""


@dataclass
class Notes:
    """What a run must still know after a handoff, or when it resumes from a stored `RunState`.

    Of a run's context, the SDK stores only the decisions on calls. So the notes travel as the
    reason for rejecting a call that no model makes.
    """

    chat: str = ""
    """A digest of the user's messages. The notes hold for no other chat."""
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
    """As in `Notes`, or "" until a stored run without notes has its input back."""
    last_input: object = None
    has_asked_model: bool = False
    workspace: Workspace | None = None


class Runs:
    """Each run's state, for as long as the SDK keeps that run's context."""

    def __init__(self, setup: Setup, agent: Agent[Any]) -> None:
        self.setup = setup
        self._agent = agent
        self._states: WeakKeyDictionary[Context, asyncio.Future[AgentRun]] = WeakKeyDictionary()
        self._origins: WeakKeyDictionary[Context, tuple[str | None, int]] = WeakKeyDictionary()
        """What each state was made for: the run's id, and the application's object."""
        self._by_usage: WeakValueDictionary[int, Context] = WeakValueDictionary()

    async def get(self, context: Context) -> AgentRun:
        self._leave_earlier_run(context)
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
        """Return the context of the run that a tool's context belongs to.

        That is a context of its own, which shares the `usage` and the input items of the run.
        """
        # An agent that is called as a tool shares the usage, so compare the input too.
        for each in chain([self._by_usage.get(id(derived.usage))], self._states):
            if each is None or each.usage is not derived.usage:
                continue
            if all(map(is_, each.turn_input, derived.turn_input)):
                return each
        return derived

    def _leave_earlier_run(self, context: Context) -> None:
        """Drop what an earlier run has left in a context that is used again."""
        run_id = run_id_of(context)
        last_id, last_input = _last_seen.get(context, (run_id, None))
        if last_id != run_id and last_input is context.turn_input:
            # A `RunState` was restored into it, with its own notes. Its input comes later.
            context.turn_input = []
        elif last_id != run_id:
            Notes().store(context, self._agent)
        _last_seen[context] = run_id, context.turn_input

        origin = run_id, id(context.context)
        if self._origins.get(context) != origin:
            self._origins[context] = origin
            self._states.pop(context, None)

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
        last = context.turn_input[-1] if is_new else None
        if isinstance(last, dict) and last.get("role") == "user":
            inputs.log_command(_text(last.get("content")))
        self.keep(context, notes, run)
        return AgentRun(run, notes.chat, context.turn_input)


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
