"""The checks on a project and on a package as a whole."""

import os
from collections.abc import Iterator
from pathlib import Path

from hatch_skills._discovery.checks.reader_imports import imports_reader
from hatch_skills._discovery.project.config import Project, table_name
from hatch_skills._discovery.project.packages import LIBRARY_SKILLS
from hatch_skills._discovery.results import DiscoveredBundle, Location, SourceFile
from hatch_skills._discovery.scan.ignored import how_to_ship, summarize_paths, tracked_but_ignored
from hatch_skills._discovery.scan.junk import is_junk
from hatch_skills._model.manifest import MANIFEST_NAME
from hatch_skills._model.names import SKILL_FILE, module_parent, parent
from hatch_skills._model.problems import Code, Problem

_OTHER_BACKENDS = (
    "flit_core",
    "maturin",
    "mesonpy",
    "pdm",
    "poetry",
    "scikit_build",
    "setuptools",
    "uv",
)


def check_project(project: Project, bundles: list[DiscoveredBundle]) -> Iterator[Problem]:
    if switched_off := why_the_hook_is_off(project):
        yield project.report(Code.HOOK_NOT_SET, *switched_off)
        return
    if not project.guards_sdist:
        cause = "the hook is set for the wheel only, so links and .env files can reach the sdist"
        fix = f"move its table to {table_name(project.root, 'hooks.skills')}"
        yield project.report(Code.UNGUARDED_SDIST, "", cause, fix)
    elif project.sdist_excludes:
        for bundle in bundles:
            forced = project.forced_from_project(bundle)
            excluded = list(filter(project.sdist_excludes, [*bundle.own_files(), *forced]))
            yield from _not_in_sdist(excluded)
            yield from _ignored_in_sdist(project, bundle)
    is_declared = project.dependencies is None or "hatch-skills" in project.dependencies
    if not is_declared and _needs_reader(project, bundles):
        yield project.report(
            Code.NO_RUNTIME_DEPENDENCY,
            "",
            "the project does not depend on hatch-skills, so load_skills() will not be installed",
            'run `hatch-skills init`, or add "hatch-skills @ URL" to `dependencies` in [project]',
        )


def _needs_reader(project: Project, bundles: list[DiscoveredBundle]) -> bool:
    if any(each.contents.modules for each in bundles):
        return True
    if all(each.target == LIBRARY_SKILLS for each in bundles):
        return False  # These skills are for coding agents, and the package never loads them.
    without_python = {
        os.path.dirname(skill.file.path)
        for bundle in bundles
        for skill in bundle.contents.skills
        if skill.kind == "packaged" and not any(path.endswith(".py") for path in skill.resources)
    }
    return imports_reader(project.package_folders(), skipped=without_python)


def why_the_hook_is_off(project: Project) -> tuple[str, str, str] | None:
    """Return (option, cause, fix) if a build would not run the hook, or else None."""
    # Only known backends count, because a project's custom backend may wrap hatchling.
    if project.backend.startswith(_OTHER_BACKENDS):
        cause = f"the build backend is {project.backend}, which never runs the skills hook"
        return "", cause, "run `hatch-skills init`, which moves to hatchling or says how to"
    if project.options is None:
        cause = "the skills hook is not switched on, so a build would not use it"
        if (table := table_name(project.root, "hooks.skills")).endswith("hatch.toml"):
            cause += ": [build] of hatch.toml replaces all of [tool.hatch.build]"
        return "", cause, f"add the table {table}"
    variables = ("HATCH_BUILD_HOOKS_ENABLE", "HATCH_BUILD_HOOK_ENABLE_SKILLS")
    is_enabled = any(os.environ.get(name) in ("1", "true") for name in variables)
    if not project.options.get("enable-by-default", True) and not is_enabled:
        cause = (
            f"`enable-by-default` is false, so a build skips the hook unless {variables[1]} is set"
        )
        return "enable-by-default", cause, "remove that line"
    return None


def _not_in_sdist(files: list[SourceFile]) -> Iterator[Problem]:
    if files:
        what = summarize_paths([file.display_path for file in files])
        cause = f"the sdist's `exclude` drops {what}, which a wheel built from the sdist will lack"
        fix = "take it out of that list, or add it to the hook's `exclude` to drop it from both"
        yield Code.NOT_IN_SDIST(files[0].display_path, cause, fix)


def _ignored_in_sdist(project: Project, bundle: DiscoveredBundle) -> Iterator[Problem]:
    """Report the forced files that git's rules keep out of the sdist, where that is no trifle."""
    main_files = {skill.file.path for skill in bundle.contents.skills}
    table = project.rules.artifacts_table
    for file in filter(project.sdist_ignores, project.forced_from_project(bundle)):
        if project.sdist_excludes and project.sdist_excludes(file):
            continue
        if project.rules.tracked.has(file.path):
            place = Location(file.path, file.display_path, file.manifest_source)
            yield tracked_but_ignored(place, [file.display_path], table, archive="sdist")
        elif file.path in main_files:
            cause = "git ignores this skill, so a wheel built from the sdist will lack it"
            fix = how_to_ship(file.manifest_source.removesuffix(SKILL_FILE), table)
            yield Code.NOT_IN_SDIST(file.display_path, cause, fix)


def check_package(
    project: Project, bundle: DiscoveredBundle, package_path: str
) -> Iterator[Problem]:
    """Report a package's files that collide with the manifest or the module skills' subpackage."""
    prefix = "" if package_path == "." else f"{package_path}/"
    if (project.root / (prefix + MANIFEST_NAME)).exists():
        cause = "the build writes this file, and this copy would hide edits to the skills"
        yield Code.PATH_CLASH(prefix + MANIFEST_NAME, cause, "delete it")
    own_folders = set(map(project.real_path, bundle.folders))
    for subpackage in {module_parent(parent(each.bundle_path)) for each in bundle.contents.modules}:
        for name in (f"{subpackage}.py", subpackage):
            path = project.root / (prefix + name)
            if _holds_something(path) and project.real_path(path) not in own_folders:
                module = f"{bundle.package}.{subpackage}"
                cause = f"the skills folder is imported as {module}, which this is too"
                yield Code.SKILLS_MODULE_CLASH(prefix + name, cause, "rename it")


def _holds_something(path: Path) -> bool:
    return path.is_file() or (path.is_dir() and not all(map(is_junk, os.listdir(path))))
