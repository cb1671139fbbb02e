"""One run's conversation, rebuilt from what a framework stores of it."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from hatch_skills import Conversation, ToolCall, ToolResult
from hatch_skills.integrations._setup import RunInputs, Setup

LOAD, RUN = "load_skill", "run_skill_script"
SCHEMAS = Conversation.tool_schemas()
TOOL_NAMES = frozenset(schema["name"] for schema in SCHEMAS)

Loads = dict[str, str | None]
"""By skill: the user's command that loaded it, or None if the model did. It is plain JSON."""

# The length shows whether a compaction has cut the text.
_OPENING = re.compile(r'<skill name="([^"]+)" characters="(\d{1,9})">\n')
_CLOSING = "\n</skill>"


class Message(NamedTuple):
    """A message that can load a skill. Any other text, whatever it looks like, loads none."""

    source: Literal["user", "load_skill"]
    text: str
    position: int


class Reminder(NamedTuple):
    """The instructions of a loaded skill that a request lacks."""

    text: str
    after: int | None
    """The position of the command that loaded the skill, if the request still has it."""


class Run:
    def __init__(
        self, setup: Setup, inputs: RunInputs, loads: Mapping[str, str | None] | None = None
    ) -> None:
        self.loads: Loads = dict(loads or {})
        self._setup = setup
        self._inputs = inputs
        self._preloaded = [name for name in setup.preload if name in inputs.skills]
        self._commands: dict[str, str | None] = {}
        self.chat = self._conversation()

    def instructions(self) -> str:
        """Return what stays the same through a run, for the system prompt."""
        preloaded = (_framed(name, self._fresh().load(name)) for name in self._preloaded)
        return "\n\n".join(filter(None, [self._inputs.catalog, *preloaded]))

    def offers(self, tool: str) -> bool:
        """Whether to show a model one of our tools, or one that a skill must bring."""
        return tool in (self.chat.tool_names if tool in TOOL_NAMES else self.chat.bound_tools)

    def observe(self, history: Iterable[Message]) -> None:
        """Take in the loads and commands of a history."""
        before = dict(self.loads)
        for source, text, _ in history:
            if source == LOAD and (opening := _OPENING.match(text)):
                self.loads.setdefault(opening[1], None)
            elif source == "user" and (name := self._commanded(text)):
                self.loads[name] = text
        if self.loads != before:
            self.chat = self._conversation()

    def expect(self, name: str) -> None:
        """Count a skill as loaded by a call that runs at the same time."""
        self.loads.setdefault(name, None)
        self.chat = self._conversation()

    def answer(self, result: ToolResult) -> str:
        """Record a load, and mark its text so that it can be found in a history."""
        if result.loaded is None:
            return result.text
        self.loads.setdefault(result.loaded, None)
        return _framed(result.loaded, result.text)

    def reminders(self, request: Iterable[Message]) -> list[Reminder]:
        """Return what a request needs so that it has each loaded skill's instructions once."""
        shown, positions = set(self._preloaded), {}
        for source, text, position in request:
            if source == "user":
                positions[text] = position
            elif (opening := _OPENING.match(text)) and text.startswith(
                _CLOSING, opening.end() + int(opening[2])
            ):
                shown.add(opening[1])
        reminders = []
        for name in (each for each in self.chat.loaded if each not in shown):
            chat, command = self._fresh(), self.loads.get(name) or ""
            text = (self._setup.commands and chat.command(command)) or chat.load(name)
            reminders.append(
                Reminder(_framed(name, text), positions.get(command) if command else None)
            )
        return reminders

    def _conversation(self) -> Conversation:
        """Stored loads are checked again: only a command opens a hidden skill."""
        skills = self._inputs.skills
        allowed = [
            name
            for name, command in self.loads.items()
            if name in skills
            and (skills[name].model_invocable or self._commanded(command or "") == name)
        ]
        return self._fresh([*self._preloaded, *allowed])

    def _commanded(self, message: str) -> str | None:
        if not self._setup.commands or not message.lstrip().startswith("/"):
            return None
        if message not in self._commands:
            chat = self._fresh()
            self._commands[message] = chat.loaded[0] if chat.command(message) else None
        return self._commands[message]

    def _fresh(self, loaded: Iterable[str] = ()) -> Conversation:
        return self._inputs.skills.conversation(self._setup.runner, self._inputs.values, loaded)


def resolved_arguments(call: ToolCall) -> dict[str, object]:
    """Return a script's call as it would run, to show to whoever approves it."""
    name = call.skill.name if call.skill else None
    return {"name": name, "path": call.path, "args": call.args, "stdin": call.stdin or None}


def _framed(name: str, text: str) -> str:
    return f'<skill name="{name}" characters="{len(text)}">\n{text}{_CLOSING}'
