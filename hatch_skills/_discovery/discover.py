"""The entry points of discovery: a project, one of its packages, or a path on its own."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hatch_skills._discovery.checks.clashes import with_clashes
from hatch_skills._discovery.checks.content import check_files, check_skill_file
from hatch_skills._discovery.checks.context import CheckContext
from hatch_skills._discovery.checks.project import (
    check_package,
    check_project,
    why_the_hook_is_off,
)
from hatch_skills._discovery.checks.reader_imports import imports_reader
from hatch_skills._discovery.checks.skill import check_skill
from hatch_skills._discovery.folder_reader import FolderReader, TopSkillFile
from hatch_skills._discovery.frontmatter.skill_file import parse_markdown
from hatch_skills._discovery.frontmatter.split import require_size_within_limit
from hatch_skills._discovery.modes import Mode, losses_as_warnings
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.project.layout import (
    Placement,
    assign_folders,
    has_wildcard,
    searched_paths,
    unfetched_submodules,
)
from hatch_skills._discovery.project.options import Options, parse_options
from hatch_skills._discovery.project.outside import configured_paths
from hatch_skills._discovery.project.packages import SKILLS, default_folder
from hatch_skills._discovery.project.silenced import silencer
from hatch_skills._discovery.results import (
    BundleContents,
    Directory,
    DiscoveredBundle,
    MarkdownKind,
    MarkdownSkill,
    Report,
    SourceFile,
    Tracked,
)
from hatch_skills._discovery.scan.exclude import Exclude
from hatch_skills._discovery.scan.submodules import unfetched_problem
from hatch_skills._discovery.scan.walk import Walker, source_file
from hatch_skills._model.names import is_relative_path, is_skill_file
from hatch_skills._model.problems import (
    Code,
    FatalProblemError,
    Problem,
    errors_in,
    sorted_problems,
)

_ADD_A_SKILL = "add one with `hatch-skills new NAME`, or set the hook's `paths`"


class Layout(NamedTuple):
    """Where a project's skills are, before any of them is read."""

    options: Options
    placements: list[Placement]
    problems: list[Problem]
    exclude: Exclude


def discover_project(project: Project) -> Report:
    """Return everything that a build would ship and report."""
    options, placements, problems, _ = layout = layout_of(project)
    bundles = [_read_bundle(project, layout, each, problems) for each in placements]
    has_hook = why_the_hook_is_off(project) is None
    report = make_report(bundles, problems, project.root, project, options, has_hook=has_hook)
    if not report.errors:  # Otherwise they may be why no skill was found.
        report = report.with_problems(_lack_of_skills(project, layout, bundles))
    # Checking the project may ask git, so its refusal comes last.
    about_project = [*check_project(project, bundles), *project.rules.tracked.problems()]
    return report.with_problems(about_project)._replace(strict=options.strict)


def _lack_of_skills(
    project: Project, layout: Layout, bundles: list[DiscoveredBundle]
) -> Iterator[Problem]:
    if all(bundle.is_empty for bundle in bundles):
        cause = f"no skill was found in {', '.join(searched_paths(project, layout.options))}"
        yield project.report(Code.NO_SKILLS, "paths", cause, _ADD_A_SKILL)
        return
    for placement, bundle in zip(layout.placements, bundles, strict=True):
        if bundle.is_empty:
            cause = f"{placement.package.name} gets no skill"
            yield Code.EMPTY_FOLDER(placement.folders[0].display_path, cause, _ADD_A_SKILL)


def discover_package(project: Project, layout: Layout, package: str) -> Report:
    """Read and check the skills of one package of a project."""
    options, problems = layout.options, list(layout.problems)
    # At run time a loss is only a warning, so there is no reason to start git.
    project = replace(project, rules=project.rules._replace(tracked=Tracked()))
    own = (each for each in layout.placements if each.package.name == package)
    bundles = [_read_bundle(project, layout, each, problems) for each in own]
    return make_report(bundles, problems, project.root, project, options)


def discover_default_folder(package: str, directory: Path) -> Report:
    """Read and check the default skills folder of a package that was built without the hook."""
    target = default_folder(directory)
    if target is None:
        return Report([], [])
    reader = FolderReader(Walker(), BundleContents())
    folder, in_wheel = str(directory / target), f"{package.replace('.', '/')}/{target}"
    reader.read(Directory(folder, in_wheel, in_wheel))
    bundle = DiscoveredBundle(package, [folder], target, reader.contents)
    root = directory.absolute().parents[min(package.count("."), len(directory.parents) - 1)]
    return make_report([bundle], run_checks(reader.contents, reader.problems()), root)


def discover_path(path: Path) -> Report:
    """Read a Markdown file, a skill's folder or a skills folder, outside any project."""
    if is_skill_file(path.name) and os.path.isfile(path):
        path = path.parent
    elif is_plugin(path):
        path /= SKILLS  # The rest of a plugin is commands, agents and its own pages.
    absolute, given = os.path.abspath(path), path.as_posix()
    reader = FolderReader(Walker(), BundleContents())
    if os.path.isdir(path):
        reader.read(Directory(absolute, given, given), top=TopSkillFile.OWNS_FOLDER)
    elif os.path.isfile(path) and path.suffix.lower() == ".md":
        reader.read_flat(source_file(absolute, given, given, path.stat()), path.stem)
    else:
        cause = "it is not a skill" if os.path.exists(path) else "it does not exist"
        fix = f"give a Markdown file, a skill's folder or a skills folder (from {Path.cwd()})"
        return Report([], [Code.BAD_PATH(given, cause, fix)])
    bundle = DiscoveredBundle("", [absolute], SKILLS, reader.contents)
    problems = losses_as_warnings(run_checks(reader.contents, reader.problems()))
    if bundle.is_empty and not errors_in(problems):
        fix = "add a name.md file, or a folder with a SKILL.md"
        problems.append(Code.NO_SKILLS(given, "no skill was found in this folder", fix))
    return make_report([bundle], problems, Path())


def is_plugin(path: Path) -> bool:
    return any(path.glob(".*-plugin/plugin.json")) and (path / SKILLS).is_dir()


def discover_text(
    data: bytes, name: str | None, origin: str, paths: Iterable[str]
) -> tuple[MarkdownSkill | None, Report]:
    """Read and check a skill that is given as text. `paths` are the paths of its other files."""
    file = SourceFile("", origin, origin, len(data))
    kind: MarkdownKind = "packaged" if name is None else "flat"
    try:
        require_size_within_limit(file)
        skill, problems = parse_markdown(data, kind, name, file, dict.fromkeys(paths, file))
    except FatalProblemError as fatal:
        return None, Report([], [fatal.problem])
    problems += [*check_skill(skill, CheckContext()), *check_skill_file(skill, lambda: data)]
    return skill, make_report([], problems, Path())


def folders_for_new_skills(project: Project) -> dict[str, str]:
    """Return the folder for a new skill, for each package that has or could have skills."""
    options, placements, problems, _ = layout_of(project)
    if placements:
        return {
            placement.package.name: placement.folders[0].display_path for placement in placements
        }
    first = options.paths[0] if options.paths else ""
    if is_relative_path(first) and not has_wildcard(first):
        return {"": first}
    if problems:
        raise FatalProblemError(problems[0])
    return {package.name: package.join(SKILLS) for package in project.packages}


def layout_of(project: Project) -> Layout:
    table = project.options or {}
    options, problems = parse_options(table, project.report)
    # If `paths` is invalid, falling back to the default folders would only mislead.
    if "paths" in table and options.paths is None:
        return Layout(options, [], problems, Exclude())
    placements, layout_problems = assign_folders(project, options)
    project_path = configured_paths(project)
    folders = [project_path(each.display_path) for one in placements for each in one.folders]
    folders += options.paths or ()
    folders += filter(None, map(project.relative_path, project.force_include))
    submodules = unfetched_submodules(project, options)
    exclude = Exclude(options.exclude, folders + submodules, project_path)
    problems += (unfetched_problem(each) for each in submodules if not exclude.covers("", each))
    return Layout(options, placements, problems + layout_problems, exclude)


def _read_bundle(
    project: Project, layout: Layout, placement: Placement, problems: list[Problem]
) -> DiscoveredBundle:
    options, package = layout.options, placement.package
    paths = [folder.path for folder in placement.folders]
    code_folders = [str(project.root / package.path), *paths]
    contents = BundleContents(options.keep_layout)
    walker = Walker(project.rules, layout.exclude)
    reader = FolderReader(
        walker,
        contents,
        Mode.KEEP_LAYOUT if options.keep_layout else Mode.ONLY_SKILLS,
        project.requires_python,
        cache(lambda: imports_reader(code_folders)),
    )
    bundle = DiscoveredBundle(package.name, paths, placement.target, contents, options.search_index)
    top = TopSkillFile.OWNS_FOLDER_IF_ALONE if options.paths else TopSkillFile.MISPLACED
    roots: dict[str, list[str]] = {}
    for folder in placement.folders:
        root, skill_path = placement.keep_layout_paths(folder) if options.keep_layout else ("", "")
        roots.setdefault(root, []).append(folder.path)
        if layout.exclude.covers("", folder.display_path):
            contents.withheld.append(folder.path)
        elif os.path.isdir(folder.path):  # Otherwise only `force-include` fills it.
            reader.read(folder, root, top, skill_path)
    found = []
    if project.forced_into(map(bundle.wheel_path, roots)):
        from hatch_skills._discovery.forced import ForcedReader

        found += ForcedReader(project, bundle, roots, layout.exclude).read()
        _excuse_links_to_forced_files(project, bundle, walker)
    found += reader.problems()
    problems += run_checks(contents, found, CheckContext(contents, project.dependencies))
    problems += check_package(project, bundle, placement.package.path)
    return bundle


def _excuse_links_to_forced_files(
    project: Project, bundle: DiscoveredBundle, walker: Walker
) -> None:
    """A link that serves the checkout loses nothing if `force-include` adds its target."""
    if not walker.links:
        return
    forced = [project.real_path(file.path) for file in bundle.forced_files()]
    for link in walker.links:
        target = project.real_path(link)
        if any(path.is_relative_to(target) for path in forced):
            walker.excuse_link(link)


def run_checks(
    contents: BundleContents, found: list[Problem], context: CheckContext | None = None
) -> list[Problem]:
    """Run the checks on `contents`, and return their problems with those `found` in reading."""
    context = context or CheckContext(contents)
    problems = [each for skill in contents.skills for each in check_skill(skill, context)]
    return with_clashes(contents, [*found, *problems, *check_files(contents)])


def make_report(
    bundles: list[DiscoveredBundle],
    problems: list[Problem],
    root: Path,
    project: Project | None = None,
    options: Options | None = None,
    requires_python: str = "",
    context: CheckContext | None = None,
    has_hook: bool = False,
) -> Report:
    """Return a report without the silenced problems. Losses are errors only with `has_hook`."""
    problems = problems if has_hook else losses_as_warnings(problems)
    is_silenced = silencer(project, options) if project and options else lambda problem: False

    def shown(problems: Iterable[Problem]) -> list[Problem]:
        return sorted_problems(each for each in problems if not is_silenced(each))

    def notes() -> list[Problem]:
        # A build never asks for notes, so it need not import their checks.
        from hatch_skills._discovery.checks.notes import find_notes

        python = project.requires_python if project else requires_python
        return shown([*found_notes, *find_notes(bundles, project, options, python, context)])

    found_notes = [each for each in problems if each.severity == "note"]
    others = [each for each in problems if each.severity != "note"]
    return Report(bundles, shown(others), root, find_notes=notes, is_silenced=is_silenced)
