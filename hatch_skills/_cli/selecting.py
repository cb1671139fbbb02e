"""What the commands that use skills share: opening a source, and making one set of it."""

import sys
from argparse import Namespace

from hatch_skills._cli.checking import show_problems
from hatch_skills._cli.sources import Item, Source, open_source
from hatch_skills._cli.terminal import WrongCallError, complain
from hatch_skills._model.errors import SkillError
from hatch_skills._model.problems import counted
from hatch_skills._runtime.skillset import SkillSet


def open_reporting(options: Namespace) -> Source:
    """The source with the skills that are sound. Shows the errors of the others."""
    source = open_source(options.source)
    if source.report:
        show_problems(source.report.root, source.report.errors, sys.stderr)
    return source.only(options.package)


def open_sound(options: Namespace) -> Source:
    source = open_reporting(options)
    if source.errors:
        raise SkillError(f"{source.label} has {counted(len(source.errors), 'error')}.")
    return source


def require_one_of_each_name(items: list[Item]) -> None:
    owners: dict[str, str] = {}
    for item in items:
        if (other := owners.setdefault(item.name, item.package)) != item.package:
            raise WrongCallError(
                f"Both {other} and {item.package} have a skill {item.name!r}. "
                "Choose one with --package."
            )


def as_set(source: Source) -> SkillSet:
    """The skills that can be rendered. Names the others."""
    require_one_of_each_name(source.items)
    for item in source.items:
        if item.skill is None:
            complain(f"left out: {item.why_not_rendered}", "warning")
    return SkillSet({item.name: item.skill for item in source.items if item.skill}.values())
