"""Imports an author's code, for the commands that may."""

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from hatch_skills._cli.source import Source, import_package
from hatch_skills._cli.terminal import UsageError
from hatch_skills._model.problems import Code, Problem
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.modules import import_skill
from hatch_skills.exceptions import SkillError


def resolve_reference(flag: str, reference: str) -> object:
    """Return the object that an option names as MODULE:ATTRIBUTE."""
    if not all(reference.partition(":")):
        raise UsageError(f"{flag} takes MODULE:ATTRIBUTE, not {reference!r}.")
    # As `python -m` would, so that both ways to start the command find the same module.
    sys.path.append("")
    try:
        return pkgutil.resolve_name(reference)
    except (Exception, SystemExit) as error:
        raise UsageError(f"{flag} {reference} cannot be loaded: {error!r}") from None


@contextmanager
def importable(source: Source) -> Iterator[None]:
    """Put the packages of a project or a wheel first on the import path."""
    before = list(sys.path)
    sys.path[:0] = source.import_roots
    try:
        yield
    finally:
        sys.path[:] = before


def import_modules(source: Source) -> tuple[list[Skill], list[Problem]]:
    """Return the source's skills, with each module skill imported or else named in a problem."""
    skills, problems = list(filter(source.is_rendered, source.skills)), []
    taken = {(skill.package, skill.name): skill for skill in skills}
    for bundle in source.bundles:
        for stem, stand_in in bundle.modules.items():
            if not any(each is stand_in for each in source.skills):
                continue
            try:
                if bundle.package is None:
                    raise SkillError("It is in no package. Test its project instead.")
                skill = import_skill(import_package(bundle.package), bundle, stem)
                if (other := taken.setdefault((skill.package, skill.name), skill)) is not skill:
                    raise SkillError(f"The name {skill.name!r} is taken by {other.origin}.")
                skills.append(skill)
            except SkillError as error:
                fix = "correct the module, or install what it imports; until then no skill loads"
                place = source.display_path(stand_in)
                problems.append(Code.MODULE_IMPORT(place, str(error), fix))
    return skills, problems
