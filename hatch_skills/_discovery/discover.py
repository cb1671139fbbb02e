"""The ways in: a project, a checkout, an installed package, or a path on its own."""

import os
from pathlib import Path

from hatch_skills._discovery.clashes import with_clashes
from hatch_skills._discovery.folder import EMPTY_FOLDER, Reader, Rules
from hatch_skills._discovery.found import Bundle, Report
from hatch_skills._discovery.layout import BAD_PATH, Placement, has_wildcard, place, searched
from hatch_skills._discovery.options import Options, parse_options
from hatch_skills._discovery.packages import SKILLS, default_folder
from hatch_skills._discovery.project import Project, projects_with_hook, read_project
from hatch_skills._discovery.project_checks import check_package, check_project
from hatch_skills._discovery.walk import Directory, source_file
from hatch_skills._model.names import from_os, is_skill_file, stays_inside, to_os
from hatch_skills._model.problems import (
    Code,
    FatalProblemError,
    Problem,
    errors_in,
    in_reading_order,
)

NO_SKILLS = Code("error", "no-skills")

_ADD_A_SKILL = "add one with `hatch-skills new NAME`, or set the hook's `paths`"


def discover_project(project: Project) -> Report:
    """Everything that a build would ship and say."""
    options, placements, problems = _plan(project)
    bundles = []
    for placement in placements:
        bundle, found = _read_bundle(project, options, placement)
        bundles.append(bundle)
        problems += found
    empty = [plan for plan, bundle in zip(placements, bundles, strict=True) if bundle.is_empty]
    if errors_in(problems):
        pass  # They may well be why nothing was found.
    elif len(empty) == len(bundles):
        cause = f"no skill was found in {', '.join(searched(project, options))}"
        problems.append(project.report(NO_SKILLS, "paths", cause, _ADD_A_SKILL))
    else:
        problems += (
            EMPTY_FOLDER(plan.folders[0], f"{plan.package.name} gets no skill", _ADD_A_SKILL)
            for plan in empty
        )
    problems += check_project(project, bundles)
    return Report(bundles, _reported(problems, options), project.root, options.strict)


def discover_project_at(root: Path) -> Report:
    try:
        return discover_project(read_project(root))
    except FatalProblemError as fatal:
        return Report([], [fatal.problem], root)


def homes_for_new_skills(root: Path) -> dict[str, str]:
    """For each package that has or could have skills, the folder where the build would look."""
    project = read_project(root)
    options, placements, problems = _plan(project)
    if placements:
        return {placement.package.name: placement.folders[0] for placement in placements}
    first = options.paths[0] if options.paths else ""
    if stays_inside(first) and not has_wildcard(first):
        return {"": first}
    if problems:
        raise FatalProblemError(problems[0])
    return {package.name: package.join(SKILLS) for package in project.packages}


def discover_sources(package: str, directory: Path) -> Report:
    """The bundle, if any, of an importable package that has no manifest."""
    return _discover_checkout(package, directory) or _discover_default_folder(package, directory)


def _discover_checkout(package: str, directory: Path) -> Report | None:
    """The bundle of a source package, or None if no project above builds it with the hook."""
    for root in projects_with_hook(directory.resolve()):
        try:
            project = read_project(root)
        except FatalProblemError as fatal:
            return Report([], [fatal.problem._replace(path=str(root / fatal.problem.path))])
        if not _maps(project, package, directory):
            continue
        options, placements, problems = _plan(project)
        bundles = []
        for placement in placements:
            if placement.package.name == package:
                bundle, found = _read_bundle(project, options, placement)
                bundles += [] if bundle.is_empty else [bundle]
                problems += found
        return Report(bundles, _reported(problems, options), root)
    return None


def _discover_default_folder(package: str, directory: Path) -> Report:
    """A package that was built without the hook: its default folder, with the defaults."""
    target = default_folder(directory)
    if target is None:
        return Report([], [])
    reader = Reader(Rules())
    folder = str(directory / target)
    reader.read_skills_folder(Directory(folder, f"{package.replace('.', '/')}/{target}"))
    bundle = Bundle(package, [folder], target, reader.contents)
    problems = in_reading_order(with_clashes(reader.contents, reader.problems()))
    root = directory.absolute().parents[min(package.count("."), len(directory.parents) - 1)]
    return Report([] if bundle.is_empty else [bundle], problems, root)


def discover_path(path: Path) -> Report:
    """A Markdown file, a skill's folder or a skills folder, outside any project."""
    if is_skill_file(path.name) and os.path.isfile(path):
        path = path.parent
    absolute, shown = os.path.abspath(path), from_os(path.as_posix())
    reader = Reader(Rules())
    if os.path.isdir(path):
        reader.read_skill_or_folder(Directory(absolute, shown))
    elif os.path.isfile(path) and path.suffix.lower() == ".md":
        reader.read_flat(source_file(absolute, shown, path.stat()), from_os(path.stem))
    else:
        cause = "it is not a skill" if os.path.exists(path) else "it does not exist"
        fix = f"give a Markdown file, a skill's folder or a skills folder (from {Path.cwd()})"
        return Report([], [BAD_PATH(shown, cause, fix)])
    bundle = Bundle("", [absolute], SKILLS, reader.contents)
    problems = with_clashes(reader.contents, reader.problems())
    if bundle.is_empty and not errors_in(problems):
        fix = "add a name.md file, or a folder with a SKILL.md"
        problems.append(NO_SKILLS(shown, "no skill was found in this folder", fix))
    return Report([bundle], in_reading_order(problems))


def _plan(project: Project) -> tuple[Options, list[Placement], list[Problem]]:
    table = project.options or {}
    options, problems = parse_options(table, project.report)
    # With `paths` refused, whatever the default folders hold would only mislead.
    if "paths" in table and options.paths is None:
        return options, [], problems
    placements, found = place(project, options)
    return options, placements, problems + found


def _read_bundle(
    project: Project, options: Options, placement: Placement
) -> tuple[Bundle, list[Problem]]:
    reader = Reader(Rules(options.excluder(), project.selects, project.dependencies))
    folders = [Directory(str(project.root / to_os(each)), each) for each in placement.folders]
    for folder in folders:
        reader.read_skills_folder(folder)
    paths = [folder.path for folder in folders]
    bundle = Bundle(placement.package.name, paths, placement.target, reader.contents)
    problems = with_clashes(reader.contents, reader.problems())
    return bundle, [*problems, *check_package(project, bundle, placement.package.path)]


def _maps(project: Project, package: str, directory: Path) -> bool:
    """Whether the project's wheel has this very directory under this import name."""
    named = project.package_named(package)
    return named is not None and (project.root / to_os(named.path)).samefile(directory)


def _reported(problems: list[Problem], options: Options) -> list[Problem]:
    return in_reading_order(each for each in problems if each.code not in options.ignore)
