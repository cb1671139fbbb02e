"""Runs the calls of our tools in LangChain, and pauses a run for their approval."""

import base64
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command, interrupt

from hatch_skills import ToolCall, Workspace
from hatch_skills.exceptions import InvalidValueError
from hatch_skills.integrations._approval import MAY_HAVE_CHANGED, Evidence
from hatch_skills.integrations._loaded import LOAD, RUN, Answer, LoadedSkills
from hatch_skills.integrations._records import LOADS_KEY, ResponseRecord

Pending = dict[str, dict[str, Any]]
"""The resolved arguments of each script that needs approval, by the id of its call."""
Decisions = dict[str, dict[str, Any]]
"""The decision on each pending call, with the `args` to run it with, by the call's id."""

_ALLOWED = ["approve", "edit", "reject", "respond"]
_NOT_APPROVED = "This script needs approval, so it did not run. Call it again."
_SIGNALS = (GraphBubbleUp,)


@dataclass
class OwnCall:
    """A call of one of our tools. `record` comes from the response that made the call.

    Approval is checked again here, since another middleware may have changed the arguments.
    """

    skills: LoadedSkills
    tool: str
    call_id: str
    record: ResponseRecord | None
    loaded_versions: dict[str, str | None]
    is_approved: bool
    workspace: Workspace | None

    def run(self, **arguments: object) -> object:
        call = self.skills.chat.resolve(self.tool, arguments)
        if not self._is_same_version(call, arguments):
            return MAY_HAVE_CHANGED
        if not self.is_approved and self.skills.inputs.must_ask(call):
            return _NOT_APPROVED
        return self._output(call, self.skills.run(call, _SIGNALS, self.workspace))

    async def arun(self, **arguments: object) -> object:
        call = self.skills.chat.resolve(self.tool, arguments)
        if not self._is_same_version(call, arguments):
            return MAY_HAVE_CHANGED
        if not self.is_approved and await self.skills.inputs.amust_ask(call):
            return _NOT_APPROVED
        return self._output(call, await self.skills.arun(call, _SIGNALS, self.workspace))

    def _is_same_version(self, call: ToolCall, arguments: object) -> bool:
        evidence = Evidence(self.record.versions if self.record else {}, self.loaded_versions)
        return evidence.allows_running(call, arguments, self.skills, is_approved=self.is_approved)

    def _output(self, call: ToolCall, answer: Answer) -> object:
        result = answer.result
        if result.media_type:
            media = _media_block(str(call.path), result.media_type, result.data)
            return [{"type": "text", "text": result.text}, media]
        if (name := result.loaded) is None:
            return result.text
        if self.record and self.record.repeats.get(self.call_id) == name:
            return answer.repeat
        message = ToolMessage(result.text, name=LOAD, tool_call_id=self.call_id)
        loads = {name: self.skills.loads.get(name)}
        return Command(update={"messages": [message], LOADS_KEY: loads})


def _media_block(path: str, media_type: str, data: bytes) -> dict[str, str]:
    block = {"base64": base64.b64encode(data).decode(), "mime_type": media_type}
    if media_type.startswith("image/"):
        return block | {"type": "image"}
    return block | {"type": "file", "filename": path.rpartition("/")[2]}


def ask(pending: Pending) -> Decisions:
    """Pause for approval in the format of `HumanInTheLoopMiddleware`, and return the decisions."""
    actions = [
        {"name": RUN, "args": args, "description": f"A script needs approval.\n\nArgs: {args}"}
        for args in pending.values()
    ]
    configs = [{"action_name": RUN, "allowed_decisions": _ALLOWED} for _ in actions]
    answers = interrupt({"action_requests": actions, "review_configs": configs})["decisions"]
    if len(answers) != len(pending) or any(each.get("type") not in _ALLOWED for each in answers):
        raise InvalidValueError(
            f"Expected {len(pending)} decisions, each of a type in {_ALLOWED}, not {answers!r}."
        )
    return {
        call_id: {
            **answer,
            "args": answer["edited_action"]["args"] if answer["type"] == "edit" else args,
        }
        for (call_id, args), answer in zip(pending.items(), answers, strict=True)
    }


def refusal(decision: dict[str, Any], call_id: str) -> ToolMessage | None:
    """Return the answer for the model, or None if the script may run."""
    if decision["type"] == "respond":
        return ToolMessage(decision["message"], name=RUN, tool_call_id=call_id)
    if decision["type"] != "reject":
        return None
    reason = decision.get("message") or "Do not try it again unless they ask you to."
    text = f"The user rejected this call, so the script did not run. {reason}"
    return ToolMessage(text, name=RUN, tool_call_id=call_id, status="error")
