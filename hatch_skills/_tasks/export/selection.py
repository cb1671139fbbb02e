"""Matches skills by name, which a module skill may not have until it is rendered."""

from collections.abc import Sequence

from hatch_skills._model.export_record import RecordedEntry
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.skillset import SkillSet


def selected(skills: list[Skill], patterns: Sequence[str]) -> list[Skill]:
    """Return the skills that match a pattern, or may match one. No pattern means all skills."""
    if not patterns:
        return skills
    by_name = {skill.name: skill for skill in skills}
    names = set(SkillSet(by_name.values()).select(*patterns))
    if not names.issuperset(patterns):  # There is a wildcard, which an unknown name may match.
        names.update(skill.name for skill in skills if _has_unknown_name(skill))
    return [skill for skill in skills if skill.name in names]


def may_be_among(recorded: RecordedEntry, stand_ins: list[Skill]) -> bool:
    """Whether a recorded entry may be the export of one of these module skills."""
    if recorded.kind == "module" and any(map(_has_unknown_name, stand_ins)):
        return True
    return any(skill.name == recorded.name for skill in stand_ins)


def _has_unknown_name(skill: Skill) -> bool:
    """Whether this stands in for a module that computes its skill's name."""
    return skill.name.endswith(".py")
