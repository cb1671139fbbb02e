"""The checks on a project and on a package as a whole."""

import os
from collections.abc import Iterator

from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.project.packages import LIBRARY_SKILLS, SKILLS
from hatch_skills._discovery.results import DiscoveredBundle
from hatch_skills._discovery.scan.junk import is_junk
from hatch_skills._model.manifest import MANIFEST_NAME
from hatch_skills._model.names import to_os
from hatch_skills._model.problems import Code, Problem

_SHARED_TABLE = "[tool.hatch.build.hooks.skills]"


def check_project(project: Project, bundles: list[DiscoveredBundle]) -> Iterator[Problem]:
    if project.options is None:
        cause = "the skills hook is not switched on, so a build would not use it"
        yield project.report(Code.HOOK_NOT_SET, "", cause, f"add the table {_SHARED_TABLE}")
        return
    if not project.guards_sdist:
        cause = "the hook is set for the wheel only, so links and .env files can reach the sdist"
        yield project.report(Code.UNGUARDED_SDIST, "", cause, f"move its table to {_SHARED_TABLE}")
    needs_reader = any(each.target != LIBRARY_SKILLS or each.contents.modules for each in bundles)
    dependencies = project.dependencies
    if needs_reader and dependencies is not None and "hatch-skills" not in dependencies:
        yield project.report(
            Code.NO_RUNTIME_DEPENDENCY,
            "",
            "the project does not depend on hatch-skills, so load_skills() will not be installed",
            'copy the "hatch-skills @ ..." line from [build-system] to `dependencies` in [project]',
        )


def check_package(
    project: Project, bundle: DiscoveredBundle, package_path: str
) -> Iterator[Problem]:
    """Files of the package that stand where the bundle needs to be."""
    prefix = "" if package_path == "." else f"{package_path}/"
    if (project.root / to_os(prefix + MANIFEST_NAME)).exists():
        cause = "the build writes this file, and this copy would hide edits to the skills"
        yield Code.PATH_CLASH(prefix + MANIFEST_NAME, cause, "delete it")
    if not bundle.contents.modules:
        return
    for name in (f"{SKILLS}.py", SKILLS):
        path = project.root / to_os(prefix + name)
        is_ours = any(os.path.realpath(path) == os.path.realpath(each) for each in bundle.folders)
        holds_something = path.is_file() or (
            path.is_dir() and not all(map(is_junk, os.listdir(path)))
        )
        if holds_something and not is_ours:
            cause = f"the skills folder is imported as {bundle.package}.skills, which this is too"
            yield Code.SKILLS_MODULE_CLASH(prefix + name, cause, "rename it")
