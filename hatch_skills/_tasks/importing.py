"""Imports an author's code, for the commands that may."""

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from hatch_skills._model.problems import Code, Problem
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.bundle import Bundle
from hatch_skills._runtime.modules import import_skills
from hatch_skills._sources.opening import import_package
from hatch_skills._sources.source import Source, UsageError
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
    sys.path[:0] = map(str, source.import_roots)
    try:
        yield
    finally:
        sys.path[:] = before


def import_modules(source: Source) -> tuple[list[Skill], list[Problem]]:
    """Import a source's module skills. Return all skills, and a problem for each failed import."""
    skills, problems = list(filter(source.is_rendered, source.skills)), []
    chosen = {skill.package for skill in source.skills}
    for bundle in source.bundles:
        if bundle.package not in chosen:
            continue
        for stand_in, result in _import_bundle(bundle):
            if isinstance(result, Skill):
                skills.append(result)
            else:
                fix = "correct the module, or install what it imports; until then no skill loads"
                problems.append(Code.MODULE_IMPORT(source.display_path(stand_in), str(result), fix))
    return skills, problems


def _import_bundle(bundle: Bundle) -> list[tuple[Skill, Skill | SkillError]]:
    if not bundle.modules:
        return []
    try:
        if bundle.package is None:
            raise SkillError("It is in no package. Test its project instead.")
        return list(import_skills(import_package(bundle.package), bundle))
    except SkillError as error:
        return [(stand_in, error) for stand_in in bundle.modules.values()]
