"""The skills that a conversation has loaded, and the tool calls that they make possible."""

from collections.abc import Mapping
from functools import cached_property

from hatch_skills import Conversation, SkillError, ToolCall, ToolResult
from hatch_skills.integrations._history import framed
from hatch_skills.integrations._records import Loads
from hatch_skills.integrations._setup import RunInputs

LOAD, READ, RUN = "load_skill", "read_skill_file", "run_skill_script"
SCHEMAS = Conversation.tool_schemas()
TOOL_NAMES = frozenset(schema["name"] for schema in SCHEMAS)

CHANGED_SINCE_ASKED = (
    "Nothing was run, because the skill has changed since this call was made. Call it again."
)
_DIGEST_CHARACTERS = 12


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
        chat, command = self.inputs.conversation(), self.loads.get(name) or ""
        return (self.inputs.commanded(command) == name and chat.command(command)) or chat.load(name)

    def digest(self, name: str) -> str:
        """Return the start of a skill's version, or "" if one of its files cannot be read."""
        try:
            return self.chat.version(name)[:_DIGEST_CHARACTERS]
        except SkillError:
            return ""

    def is_current(self, name: str, sent: str) -> bool:
        """Whether the instructions that were sent with this digest are those of today."""
        now = self.digest(name)
        if now in (sent, ""):
            return True
        # A stored chat may have the digest of the skill alone, which names no copy.
        return not self.inputs.has_workspace and self.inputs.skills[name].digest.startswith(sent)

    def run(self, call: ToolCall, signals: tuple[type[Exception], ...]) -> ToolResult:
        """Run a call. A load returns the whole text, which the caller replaces for a repeat."""
        return self._with_frame(call, call.run(signals))

    async def arun(self, call: ToolCall, signals: tuple[type[Exception], ...]) -> ToolResult:
        return self._with_frame(call, await call.arun(signals))

    def _with_frame(self, call: ToolCall, result: ToolResult) -> ToolResult:
        if call.tool != LOAD or call.skill is None or result.outcome != "ok":
            return result
        name = call.skill.name
        text = result.text if result.loaded else self.instructions(name)
        return ToolResult(framed(name, text, self.digest(name)), loaded=name)


def with_note(answer: str, note: str) -> str:
    """Add a workspace's line to the answer to a load. It stays outside the `<skill>` tag."""
    return f"{answer}\n{note}" if note else answer


def not_offered(tool: str) -> str:
    return f"Error: {tool} is not a valid tool. A skill may bring it: load that first."


def versions_of(calls: list[ToolCall]) -> dict[str, str]:
    """Return the version of each skill whose script is called, by name."""
    by_skill = {call.skill.name: call for call in calls if call.skill and call.args is not None}
    return {name: str(call.version) for name, call in by_skill.items()}


def has_changed(call: ToolCall, versions: Mapping[str, str]) -> bool:
    """Whether a script's skill has changed since the call, when its version was `versions`."""
    return any(versions.get(name, now) != now for name, now in versions_of([call]).items())


def resolved_arguments(call: ToolCall) -> dict[str, object]:
    """Return a script's call as it would run, to show to whoever approves it."""
    name = call.skill.name if call.skill else None
    return {"name": name, "path": call.path, "args": call.args, "stdin": call.stdin or None}
