"""Collects notes: advice, and likely faults that may be intended. Only `check` asks for them."""

import math
from collections.abc import Iterator
from itertools import islice

from hatch_skills._discovery.checks.advice import advise, argument_notes
from hatch_skills._discovery.checks.context import CheckContext
from hatch_skills._discovery.checks.keys import mistyped_keys
from hatch_skills._discovery.checks.links import MAX_REPORTED, link_notes
from hatch_skills._discovery.checks.mentions import missing_files
from hatch_skills._discovery.checks.project_notes import project_notes
from hatch_skills._discovery.checks.scripts import CodeFile, is_code, script_notes
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.project.options import Options
from hatch_skills._discovery.project.packages import LIBRARY_SKILLS
from hatch_skills._discovery.results import BundleContents, DiscoveredBundle
from hatch_skills._model import limits
from hatch_skills._model.problems import Code, Problem

# This leaves 100 characters for the path of site-packages.
_MAX_WHEEL_PATH = 160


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
        is_upload = not bundle.folders
        code = _code_files(contents, limits.CHECKED_UPLOAD_SCRIPT_BYTES if is_upload else math.inf)
        yield from script_notes(code, dependencies, requires_python)
        yield from advise(contents)
        if not is_upload:
            yield from _long_paths(bundle)
        link_context = context or CheckContext(contents)
        for skill in contents.skills:
            yield from missing_files(skill, contents.skills)
            yield from link_notes(skill, link_context)
            yield from mistyped_keys(skill)
            if f"/{LIBRARY_SKILLS}/" in f"/{bundle.wheel_path(skill.bundle_path)}":
                yield from argument_notes(skill)


def _long_paths(bundle: DiscoveredBundle) -> Iterator[Problem]:
    long_paths = {}
    for bundle_path, file in bundle.contents.files_by_path().items():
        # Without the hook, a bundle path starts at the top of the project or the wheel.
        is_whole = bundle_path == file.manifest_source
        length = len(bundle_path if is_whole else bundle.wheel_path(bundle_path))
        if length > _MAX_WHEEL_PATH:
            long_paths[file.display_path] = length
    for path, length in islice(long_paths.items(), MAX_REPORTED):
        cause = (
            f"its path in the wheel has {length} characters, so pip may fail on Windows, "
            "which by default allows 260 for the whole path"
        )
        yield Code.LONG_PATH(path, cause, f"shorten it to {_MAX_WHEEL_PATH} characters")


def _code_files(contents: BundleContents, budget: float) -> Iterator[CodeFile]:
    """Yield the code among the shared files and the skills' files, up to `budget` bytes."""
    for files in (contents.shared_files(), *(skill.resources for skill in contents.skills)):
        for path, file in files.items():
            if is_code(path) and file.size <= min(limits.CHECKED_SCRIPT_BYTES, budget):
                budget -= file.size
                yield CodeFile(path, file.display_path, file.read())
