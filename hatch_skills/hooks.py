"""Registers the `skills` build hook with Hatch."""

from hatchling.plugin import hookimpl

from hatch_skills._hatch.hook import SkillsBuildHook


@hookimpl
def hatch_register_build_hook() -> type[SkillsBuildHook]:
    return SkillsBuildHook
