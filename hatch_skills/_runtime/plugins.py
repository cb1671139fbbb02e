"""Loads the skills that installed plugins offer through entry points."""

from importlib.metadata import EntryPoint, entry_points

from hatch_skills._model.skill import Skill
from hatch_skills._runtime import reader
from hatch_skills._runtime.config import evaluate, skills_in
from hatch_skills.exceptions import InvalidValueError, SkillError


def skills_of_plugins(group: str) -> list[Skill]:
    if not isinstance(group, str):
        raise InvalidValueError(f"Expected the name of a group of entry points, not {group!r}.")
    entries = sorted(entry_points(group=group), key=lambda entry: (entry.name, entry.value))
    return [skill for entry in entries for skill in _load(entry)]


def _load(entry: EntryPoint) -> list[Skill]:
    try:
        if entry.attr:
            return list(skills_in(evaluate(entry.load())))
        return list(reader.package_skills(reader.resolve(entry.module)).values())
    except (Exception, SystemExit) as error:
        cause = error if isinstance(error, SkillError) else repr(error)
        distribution = f"{entry.dist.name} {entry.dist.version}" if entry.dist else "unknown"
        raise SkillError(
            f"The entry point {entry.name} = {entry.value!r} of distribution {distribution} cannot "
            f"be loaded. Upgrade or uninstall that distribution.\n{cause}"
        ) from error
