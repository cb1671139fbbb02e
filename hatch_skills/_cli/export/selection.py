"""Chooses the skills that `--only` names."""

from collections.abc import Sequence

from hatch_skills._model.skill import Skill
from hatch_skills._runtime.skillset import SkillSet


def selected(skills: list[Skill], patterns: Sequence[str]) -> list[Skill]:
    """Return the skills that match a pattern, or may match one. No pattern means all skills."""
    if not patterns:
        return skills
    by_name = {skill.name: skill for skill in skills}
    names = set(SkillSet(by_name.values()).select(*patterns))
    if not names.issuperset(patterns):  # There is a wildcard, which an unknown name may match.
        names.update(skill.name for skill in skills if has_unknown_name(skill))
    return [skill for skill in skills if skill.name in names]


def has_unknown_name(skill: Skill) -> bool:
    """Whether this stands in for a module that computes its skill's name."""
    return skill.name.endswith(".py")
