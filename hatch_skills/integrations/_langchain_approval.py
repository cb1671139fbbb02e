"""Pauses a LangChain run with the payload and the decisions of `HumanInTheLoopMiddleware`."""

from typing import Any

from langchain_core.messages import ToolMessage
from langgraph.types import interrupt

from hatch_skills.exceptions import InvalidValueError
from hatch_skills.integrations._run import RUN

Pending = dict[str, dict[str, Any]]
"""The resolved arguments of each script that needs approval, by the id of its call."""
Decisions = dict[str, dict[str, Any]]
"""The decision on each, with the `args` to run it with."""

_ALLOWED = ["approve", "edit", "reject", "respond"]


def ask(pending: Pending) -> Decisions:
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
