"""Ship an agent's skills in its wheel, and read them back at run time."""

from importlib import import_module
from typing import TYPE_CHECKING

from hatch_skills._model.locks import importing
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
_READER = {
    "AsyncRunner": "_runner.protocol",
    "Config": "_runtime.load",
    "Runner": "_runner.protocol",
    "SearchHit": "_model.skill",
    "Skill": "_model.skill",
    "SkillSet": "_runtime.skillset",
    "aload_skills": "_runtime.load",
    "create_skill": "_model.create",
    "load_skills": "_runtime.load",
    "parse_skill": "_runtime.load",
}
_MODULES = _READER | {
    "Conversation": "_agent.conversation",
    "LocalRunner": "_runner.local",
    "Problem": "_model.problems",
    "ScriptCommand": "_runner.local",
    "ToolCall": "_agent.calls",
    "ToolResult": "_agent.calls",
    "Workspace": "_agent.workspace",
    "check_skills": "_runtime.uploads",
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
        with importing(light=name in _READER):
            globals()[name] = getattr(import_module(f"hatch_skills.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
