"""Collects notes: advice, and likely faults that may be intended. Only `check` asks for them."""

from collections.abc import Iterator, Mapping

from hatch_skills._discovery.checks.advice import advise, argument_notes
from hatch_skills._discovery.checks.context import CheckContext
from hatch_skills._discovery.checks.keys import mistyped_keys
from hatch_skills._discovery.checks.links import link_notes
from hatch_skills._discovery.checks.mentions import missing_files
from hatch_skills._discovery.checks.project import project_notes
from hatch_skills._discovery.checks.scripts import CodeFile, is_code, script_notes
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.project.options import Options
from hatch_skills._discovery.project.packages import LIBRARY_SKILLS
from hatch_skills._discovery.results import DiscoveredBundle, SourceFile
from hatch_skills._model import limits
from hatch_skills._model.problems import Problem


def find_notes(
    bundles: list[DiscoveredBundle],
    project: Project | None,
    options: Options | None,
    requires_python: str,
    context: CheckContext | None = None,
) -> Iterator[Problem]:
    """Yield the notes on a project and its bundles.

    Without a `context`, a link may lead only to files of its own skill's bundle.
    """
    if project and options:
        yield from project_notes(project, options, bundles)
    dependencies = project.dependencies if project else None
    for bundle in bundles:
        contents = bundle.contents
        yield from script_notes(_code_files(contents.shared_files()), dependencies, requires_python)
        yield from advise(contents)
        link_context = context or CheckContext(contents)
        for skill in contents.skills:
            yield from script_notes(_code_files(skill.resources), dependencies, requires_python)
            yield from missing_files(skill, contents.skills)
            yield from link_notes(skill, link_context)
            yield from mistyped_keys(skill)
            if f"/{LIBRARY_SKILLS}/" in f"/{bundle.wheel_path(skill.bundle_path)}":
                yield from argument_notes(skill)


def _code_files(files: Mapping[str, SourceFile]) -> Iterator[CodeFile]:
    for path, file in files.items():
        if is_code(path) and file.size <= limits.CODE_BYTES:
            yield CodeFile(path, file.display_path, file.read())
