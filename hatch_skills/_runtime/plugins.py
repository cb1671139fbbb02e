"""Loads the skills that installed plugins offer through entry points."""

from importlib.metadata import EntryPoint, entry_points

from hatch_skills._runtime.load import load_skills, skills_of_config
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills.exceptions import InvalidValueError, SkillError


def skills_of_plugins(group: str) -> SkillSet:
    if not isinstance(group, str):
        raise InvalidValueError(f"Expected the name of a group of entry points, not {group!r}.")
    entries = sorted(entry_points(group=group), key=lambda entry: (entry.name, entry.value))
    return SkillSet(skill for entry in entries for skill in _load(entry).values())


def _load(entry: EntryPoint) -> SkillSet:
    try:
        return skills_of_config(entry.load()) if entry.attr else load_skills(entry.module)
    except (Exception, SystemExit) as error:
        cause = error if isinstance(error, SkillError) else repr(error)
        distribution = f"{entry.dist.name} {entry.dist.version}" if entry.dist else "unknown"
        raise SkillError(
            f"The entry point {entry.name} = {entry.value!r} of distribution {distribution} cannot "
            f"be loaded. Upgrade or uninstall that distribution.\n{cause}"
        ) from error
