"""Ship an agent's skills in its wheel, and read them back at run time."""

from importlib import import_module
from typing import TYPE_CHECKING

from hatch_skills._model.create import create_skill
from hatch_skills._model.locks import importing
from hatch_skills._model.skill import SearchHit, Skill
from hatch_skills._runner.protocol import AsyncRunner, Runner
from hatch_skills._runtime.load import Config, aload_skills, load_skills, parse_skill
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills.exceptions import SkillError

__all__ = [
    "AsyncRunner",
    "Config",
    "Conversation",
    "LocalRunner",
    "Runner",
    "ScriptCommand",
    "SearchHit",
    "Skill",
    "SkillError",
    "SkillSet",
    "ToolCall",
    "ToolResult",
    "aload_skills",
    "create_skill",
    "load_skills",
    "parse_skill",
]

# Imported on first use, so that a program that only lists its skills does not pay for them.
_LAZY = {
    "Conversation": "_agent.conversation",
    "LocalRunner": "_runner.local",
    "ScriptCommand": "_runner.local",
    "ToolCall": "_agent.calls",
    "ToolResult": "_agent.calls",
}

if TYPE_CHECKING:
    from hatch_skills._agent.calls import ToolCall, ToolResult
    from hatch_skills._agent.conversation import Conversation
    from hatch_skills._runner.local import LocalRunner, ScriptCommand
else:

    def __getattr__(name: str) -> object:
        if name in _LAZY:
            with importing():
                return getattr(import_module(f"hatch_skills.{_LAZY[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
