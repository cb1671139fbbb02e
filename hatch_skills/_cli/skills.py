"""Gives a command the skills of its SOURCE, and prints why any are left out."""

import sys
from argparse import Namespace

from hatch_skills._cli.terminal import print_error, print_problems
from hatch_skills._model.problems import Code, Problem, counted
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.bundle import why_not_rendered
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills._sources.opening import open_source
from hatch_skills._sources.source import Source, UsageError
from hatch_skills.exceptions import SkillError


def open_skills(options: Namespace, allow_errors: bool = True, verbose: bool = False) -> Source:
    """Open a command's SOURCE, limited to `--package`, and print its errors and warnings."""
    source = open_source(options.source, import_modules=True)
    if source.report:
        print_problems(source.report.root, source.errors, sys.stderr)
    print_warnings(source, verbose)
    source = source.limited_to(options.package)
    if source.errors and not allow_errors:
        raise SkillError(f"{source.label} has {counted(len(source.errors), 'error')}.")
    return source


def print_warnings(source: Source, verbose: bool) -> None:
    """Print a source's warnings: all if `verbose`, and otherwise those of an archive's secrets."""
    # The reader has already logged the warnings of a package that it imported.
    if source.report and source.imported is None:
        for warning in warnings_of(source):
            if verbose or (source.archive and warning.code == Code.SECRET_FILE.code):
                print_problems(source.report.root, [warning], sys.stderr)
    if source.passed_over:
        others = counted(source.passed_over, "other skill")
        print_error(
            f"read only the skill at the root, and not {others}. Name their folder.", "note"
        )


def warnings_of(source: Source) -> list[Problem]:
    problems = source.report.problems if source.report else []
    return [problem for problem in problems if problem.severity == "warning"]


def skill_set(source: Source, only: list[Skill] | None = None) -> SkillSet:
    """Return the skills that can be rendered, and print a warning for each other skill."""
    skills = source.skills if only is None else only
    require_unique_names(skills)
    first: dict[str, Skill] = {}
    for skill in skills:
        if not source.is_rendered(skill):
            print_error(f"left out: {why_not_rendered(skill.origin)}", "warning")
        elif (other := first.setdefault(skill.name, skill)) is not skill:
            print_error(f"left out: {skill.origin} has the name of {other.origin}.", "warning")
    return SkillSet(first.values())


def require_unique_names(skills: list[Skill]) -> None:
    owners: dict[str, str | None] = {}
    for skill in skills:
        if (other := owners.setdefault(skill.name, skill.package)) != skill.package:
            raise UsageError(
                f"Both {other} and {skill.package} have a skill {skill.name!r}. "
                "Choose one with --package."
            )
