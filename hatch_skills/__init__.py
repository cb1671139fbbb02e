"""Ship an agent's skills in its wheel, and read them back at run time."""

from hatch_skills._model.create import create_skill
from hatch_skills._model.skill import SearchHit, Skill
from hatch_skills._runtime.load import Config, aload_skills, load_skills
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills.exceptions import SkillError

__all__ = [
    "Config",
    "SearchHit",
    "Skill",
    "SkillError",
    "SkillSet",
    "aload_skills",
    "create_skill",
    "load_skills",
]
