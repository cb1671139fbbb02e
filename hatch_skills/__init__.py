"""Ship an agent's skills in its wheel, and read them back at run time."""

from importlib import import_module
from typing import TYPE_CHECKING

from hatch_skills.exceptions import SkillError

__all__ = [
    "AsyncRunner",
    "Config",
    "Conversation",
    "LocalRunner",
    "Problem",
    "Runner",
    "ScriptCommand",
    "SearchHit",
    "Skill",
    "SkillError",
    "SkillSet",
    "ToolCall",
    "ToolResult",
    "Workspace",
    "aload_skills",
    "check_skills",
    "create_skill",
    "load_skills",
    "parse_skill",
]

# Each is imported on first use, so that a build does not pay for the reader, nor a program that
# only lists its skills for the tools.
_MODULES = {
    "AsyncRunner": "_runner.protocol",
    "Config": "_runtime.load",
    "Conversation": "_agent.conversation",
    "LocalRunner": "_runner.local",
    "Problem": "_model.problems",
    "Runner": "_runner.protocol",
    "ScriptCommand": "_runner.local",
    "SearchHit": "_model.skill",
    "Skill": "_model.skill",
    "SkillSet": "_runtime.skillset",
    "ToolCall": "_agent.calls",
    "ToolResult": "_agent.calls",
    "Workspace": "_agent.workspace",
    "aload_skills": "_runtime.load",
    "check_skills": "_runtime.uploads",
    "create_skill": "_model.create",
    "load_skills": "_runtime.load",
    "parse_skill": "_runtime.load",
}

if TYPE_CHECKING:
    from hatch_skills._agent.calls import ToolCall, ToolResult
    from hatch_skills._agent.conversation import Conversation
    from hatch_skills._agent.workspace import Workspace
    from hatch_skills._model.create import create_skill
    from hatch_skills._model.problems import Problem
    from hatch_skills._model.skill import SearchHit, Skill
    from hatch_skills._runner.local import LocalRunner, ScriptCommand
    from hatch_skills._runner.protocol import AsyncRunner, Runner
    from hatch_skills._runtime.load import Config, aload_skills, load_skills, parse_skill
    from hatch_skills._runtime.skillset import SkillSet
    from hatch_skills._runtime.uploads import check_skills
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"hatch_skills.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
