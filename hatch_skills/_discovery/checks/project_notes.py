"""The notes on a project as a whole, which fail nothing and which a build never looks for."""

from collections.abc import Iterator
from pathlib import Path

from hatch_skills._discovery.project.config import Project, has_uv_source
from hatch_skills._discovery.project.layout import default_folders
from hatch_skills._discovery.project.options import Options
from hatch_skills._discovery.project.packages import LIBRARY_SKILLS
from hatch_skills._discovery.results import DiscoveredBundle, Folders, SourceFile
from hatch_skills._discovery.scan.git import gitignore_for
from hatch_skills._discovery.scan.ignored import summarize_paths
from hatch_skills._model.problems import Code, Problem


def project_notes(
    project: Project, options: Options, bundles: list[DiscoveredBundle]
) -> Iterator[Problem]:
    if not options.paths:
        yield from _unused_default_folders(project, bundles)
    for bundle in bundles:
        yield from _moved_skills(project, bundle)
    yield from _bare_dependency(project)
    yield from _forced_in_spite_of_git(project, bundles)


def _forced_in_spite_of_git(project: Project, bundles: list[DiscoveredBundle]) -> Iterator[Problem]:
    if project.is_sdist:
        return
    git = gitignore_for(project.root)
    files = [file for bundle in bundles for file in bundle.contents.source_files()]
    for source in project.force_include:
        below = Folders([source])
        ignored = [file for file in files if below.hold(file.path) and git.ignores(file.path)]
        if note := _forced_ignored(project, ignored):
            yield note


def _forced_ignored(project: Project, ignored: list[SourceFile]) -> Problem | None:
    if all(project.sdist_ignores(f) and project.rules.tracked.has(f.path) for f in ignored):
        return None  # There is none, or each has an error.
    what = summarize_paths([file.display_path for file in ignored])
    cause = f"git ignores {what}, which `force-include` ships all the same"
    fix = "if it is not meant to ship, delete it, or let `force-include` name less"
    if any(map(project.sdist_ignores, ignored)):
        cause += ", but not in a wheel that is built from the sdist"
        fix += f"; if it is, name it in `artifacts` of {project.rules.artifacts_table}"
    return Code.FORCED_IGNORED(ignored[0].display_path, cause, fix)


def _moved_skills(project: Project, bundle: DiscoveredBundle) -> Iterator[Problem]:
    package = project.package_named(bundle.package)
    # A `target` of `.agents/skills` moves the skills on purpose.
    if package is None or bundle.contents.keep_layout or bundle.target == LIBRARY_SKILLS:
        return
    package_folder = project.root / package.path
    packaged = (each for each in bundle.contents.skills if each.kind == "packaged")
    names = {Path(skill.file.path).parent: skill.name for skill in packaged}
    for folder in map(Path, bundle.folders):
        if package_folder in folder.parents:
            source = folder.relative_to(package_folder).as_posix()
            yield from _moved_folder(project, bundle, source, names.get(folder))


def _moved_folder(
    project: Project, bundle: DiscoveredBundle, source: str, skill: str | None
) -> Iterator[Problem]:
    """Report a skills folder, or the folder of one `skill`, that moves within its package."""
    target = f"{bundle.target}/{skill}" if skill else bundle.target
    if source != target:
        what = f"the skill {skill!r}" if skill else "the skills folder"
        cause = f"{what} is in {source}/ of its package, but is installed in {target}/"
        fix = "if code opens it by path, set `keep-layout = true`"
        if skill is None and len(bundle.folders) == 1:
            fix += f', or `target = "{source}"`'
        yield project.report(Code.MOVED_SKILLS, "paths", cause, fix)


def _bare_dependency(project: Project) -> Iterator[Problem]:
    declared = (project.dependencies or {}).get("hatch-skills", [])
    if any(each.url is None for each in declared) and has_uv_source(project.root):
        cause = (
            "only uv reads [tool.uv.sources], so the wheel names a bare hatch-skills, "
            "which pip would look for on PyPI"
        )
        yield project.report(
            Code.BARE_DEPENDENCY, "", cause, "run `hatch-skills init` to write the URL"
        )


def _unused_default_folders(project: Project, bundles: list[DiscoveredBundle]) -> Iterator[Problem]:
    """Report the default skills folders that hold Markdown but are not in use."""
    used = {project.real_path(folder) for bundle in bundles for folder in bundle.folders}
    for folder in default_folders(project):
        path = project.root / folder
        if project.real_path(path) not in used and any(path.glob("**/*.md")):
            cause = "this skills folder is passed over, because another default folder comes first"
            yield Code.UNUSED_FOLDER(folder, cause, "to ship both, list both in the hook's `paths`")
