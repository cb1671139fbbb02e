"""Ship an agent's skills in its wheel, and read them back at run time."""

from typing import TYPE_CHECKING

from hatch_skills._agent.running import Runner
from hatch_skills._model.create import create_skill
from hatch_skills._model.skill import SearchHit, Skill
from hatch_skills._runtime.load import Config, aload_skills, load_skills, parse_skill
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills.exceptions import SkillError

__all__ = [
    "Config",
    "LocalRunner",
    "Runner",
    "SearchHit",
    "Skill",
    "SkillError",
    "SkillSet",
    "aload_skills",
    "create_skill",
    "load_skills",
    "parse_skill",
]

if TYPE_CHECKING:
    from hatch_skills._agent.runner import LocalRunner
else:

    def __getattr__(name: str) -> object:
        # Only a program that runs scripts should pay for importing `subprocess`.
        if name == "LocalRunner":
            from hatch_skills._agent.runner import LocalRunner

            return LocalRunner
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
