"""Ship an agent's skills in its wheel, and read them back at run time."""

from hatch_skills._model.create import create_skill
from hatch_skills._model.errors import SkillError
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.load import aload_skills, load_skills
from hatch_skills._runtime.skillset import SkillSet

__all__ = ["Skill", "SkillError", "SkillSet", "aload_skills", "create_skill", "load_skills"]
