"""The skills that a conversation has loaded, and the tool calls that they make possible."""

import re
from functools import cached_property
from typing import NamedTuple

from hatch_skills import Conversation, SkillError, ToolCall, ToolResult, Workspace
from hatch_skills.integrations._answers import Marks, already_loaded, framed, short_digest
from hatch_skills.integrations._records import Loads
from hatch_skills.integrations._setup import RunInputs

LOAD, READ, RUN = "load_skill", "read_skill_file", "run_skill_script"
SCHEMAS = Conversation.tool_schemas()
TOOL_NAMES = frozenset(schema["name"] for schema in SCHEMAS)

_VERSION_CHARACTERS = 12
_VALUE = re.compile(r"\$\{([^${}]+)\}")

Signals = tuple[type[Exception], ...]


class Answer(NamedTuple):
    """The result of a call. For a load, its text is the whole one."""

    result: ToolResult
    repeat: str = ""
    """For a load, the text to give in its place if the model has the instructions."""


class LoadedSkills:
    """A conversation's loaded skills, with what is needed to run tool calls on them.

    It is made without a history, because a Temporal activity has none.
    """

    def __init__(self, inputs: RunInputs, loads: Loads) -> None:
        self.inputs = inputs
        self.loads = loads

    @cached_property
    def chat(self) -> Conversation:
        """The conversation in which the preloaded skills and the valid `loads` are loaded.

        Stored loads may come from a client, so a hidden skill counts only with its command.
        """
        skills = self.inputs.skills
        allowed = [
            name
            for name, command in self.loads.items()
            if name in skills
            and (skills[name].model_invocable or self.inputs.commanded(command or "") == name)
        ]
        return self.inputs.conversation([*self.inputs.preloaded, *allowed])

    def offers(self, tool: str) -> bool:
        """Whether to offer the model this tool, be it ours or one that comes with a skill."""
        return tool in (self.chat.tool_names if tool in TOOL_NAMES else self.chat.bound_tools)

    def instructions(self, name: str) -> str:
        """Return a skill's whole text, with the arguments of its latest command."""
        command = self.loads.get(name) or ""
        if self.inputs.commanded(command) == name:
            return self.inputs.command_text(command)
        return self.inputs.conversation().load(name)

    def version(self, name: str) -> str | None:
        """Return the start of a skill's version, or None if one of its files cannot be read."""
        try:
            return self.chat.version(name)[:_VERSION_CHARACTERS]
        except SkillError:
            return None

    def values_in(self, name: str) -> dict[str, str | None]:
        """Return the value of each `${name}` in a skill's instructions, or None if it has none."""
        skill, values = self.inputs.skills[name], self.inputs.values or {}
        keys = [] if skill.kind == "uploaded" else _VALUE.findall(skill.instructions)
        return {key: str(values[key]) if key in values else None for key in keys}

    def marks(self, name: str) -> Marks:
        marks = {}
        for key, value in self.values_in(name).items():
            if value is not None:
                marks[short_digest(key)] = short_digest(value)
        return marks

    def run(self, call: ToolCall, signals: Signals, workspace: Workspace | None) -> Answer:
        result = call.run(signals)
        if (name := _loaded_by(call, result)) is None:
            return Answer(result)
        return self._load(name, result, workspace.ensure(self.chat, name) if workspace else "")

    async def arun(self, call: ToolCall, signals: Signals, workspace: Workspace | None) -> Answer:
        result = await call.arun(signals)
        if (name := _loaded_by(call, result)) is None:
            return Answer(result)
        note = await workspace.aensure(self.chat, name) if workspace else ""
        return self._load(name, result, note)

    def _load(self, name: str, result: ToolResult, note: str) -> Answer:
        """The workspace's `note` stays outside the `<skill>` tag, as it is no part of a version."""
        text = result.text if result.loaded else self.instructions(name)
        version = self.version(name)
        ending = f"\n{note}" if note else ""
        whole = framed(name, text, version, self.marks(name)) + ending
        return Answer(ToolResult(whole, loaded=name), already_loaded(name, version) + ending)


def _loaded_by(call: ToolCall, result: ToolResult) -> str | None:
    is_load = call.tool == LOAD and result.outcome == "ok"
    return call.skill.name if is_load and call.skill else None


def not_offered(tool: str) -> str:
    return f"Error: {tool} is not a valid tool. A skill may bring it: load that first."
