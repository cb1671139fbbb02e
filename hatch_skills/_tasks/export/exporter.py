"""Carries out an export: makes the entries, plans the changes, and applies them."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from hatch_skills._model.skill import Skill
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills._tasks.export.formats import FormatInput
from hatch_skills._tasks.export.losses import losses
from hatch_skills._tasks.export.plan import Action, Export, Plan, plain_plan
from hatch_skills._tasks.export.sync import sync_plan
from hatch_skills._tasks.export.write import apply, refuse_obstacles
from hatch_skills._tasks.replace import locked


def carry_out(
    export: Export, rendered: SkillSet, sync: bool, check: bool, warn: Callable[[str], None]
) -> tuple[Plan, list[Skill]]:
    """Export skills or, with `check`, only plan to. Return the plan, and the skills in it."""
    rendered.verify()
    skills = []
    for skill in rendered.values():
        if skill.name.isascii() or not export.format.is_site:
            skills.append(skill)
        else:
            warn(f"{skill.name}: it is left out, because a site takes only ASCII names.")

    make_plan = sync_plan if sync else plain_plan
    with TemporaryDirectory(prefix="hatch-skills-", ignore_cleanup_errors=True) as scratch:
        entries = export.format.entries(FormatInput(skills, export.source, Path(scratch)))
        for loss in losses(skills, entries, export.format):
            warn(loss)
        refuse_obstacles(export, entries)
        if check:
            plan = make_plan(export, entries)
        else:
            # Lock before planning, or another run could invalidate the plan.
            with locked(export.folder, warn) as replace:
                plan = make_plan(export, entries)
                apply(export, plan, replace)
    for path in plan.paths(Action.ABANDON):
        warn(f"{path} is no longer wanted, but a link puts it outside {export.folder}. Delete it.")
    return plan, skills
