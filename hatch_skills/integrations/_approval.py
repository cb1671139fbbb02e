"""Keeps a script from running in another version than the one that was called and approved."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from hatch_skills import ToolCall
from hatch_skills.integrations._loaded import LoadedSkills

MAY_HAVE_CHANGED = (
    "Nothing was run, because the skill may have changed since this call was made. Load the skill. "
    "Call it again after that, by its exact name."
)


class Evidence(NamedTuple):
    """What a history shows of the versions at the time of a call, by the skill's name."""

    recorded: Mapping[str, str]
    """From the record of the response that made the call."""
    loaded: Mapping[str, str | None]
    """From each skill's latest load."""
    has_lost_records: bool = False

    def allows_running(
        self, call: ToolCall, arguments: Any, skills: LoadedSkills, *, is_approved: bool
    ) -> bool:
        """Whether a call may run. An approved script needs proof that it is the same code."""
        if call.skill is None or call.args is None:
            return True
        name = call.skill.name
        if name in self.recorded and self.recorded[name] != call.version:
            return False
        if not is_approved:
            return True
        if (now := skills.version(name)) is None:
            return False
        given = json.loads(arguments) if isinstance(arguments, str) else arguments
        if given["name"] != name:  # At the pause, this spelling may have meant another skill.
            return name in self.recorded and self.recorded.keys() <= skills.inputs.skills.keys()
        return name in self.recorded or self.loaded.get(name) == now

    def allows_pausing(self, call: ToolCall, skills: LoadedSkills) -> bool:
        """Whether an approval could be told from one for the version of the latest load.

        If this record is lost too, that load is the only proof. After a rollback it would let the
        older code run.
        """
        if call.skill is None or not self.has_lost_records:
            return True
        return self.loaded.get(call.skill.name) in (None, skills.version(call.skill.name))


def versions_of(calls: list[ToolCall]) -> dict[str, str]:
    """Return the version of each skill whose script is called, by name."""
    by_skill = {call.skill.name: call for call in calls if call.skill and call.args is not None}
    return {name: str(call.version) for name, call in by_skill.items()}


def resolved_arguments(call: ToolCall) -> dict[str, object]:
    """Return a script's call as it would run, to show to whoever approves it."""
    name = call.skill.name if call.skill else None
    return {"name": name, "path": call.path, "args": call.args, "stdin": call.stdin or None}
