"""The entry points of discovery: a project, one of its packages, or a path on its own."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hatch_skills._discovery.checks.clashes import with_clashes
from hatch_skills._discovery.checks.content import check_files, check_skill_file
from hatch_skills._discovery.checks.modules import imports_reader
from hatch_skills._discovery.checks.project import check_package, check_project, passed_over
from hatch_skills._discovery.checks.skill import CheckContext, check_skill
from hatch_skills._discovery.folder import FolderReader
from hatch_skills._discovery.forced import read_forced
from hatch_skills._discovery.frontmatter.skill_file import parse_markdown
from hatch_skills._discovery.frontmatter.split import require_size_within_limit
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.project.layout import Placement, has_wildcard, place, searched
from hatch_skills._discovery.project.options import Options, parse_options
from hatch_skills._discovery.project.packages import SKILLS, default_folder
from hatch_skills._discovery.results import (
    DiscoveredBundle,
    Kind,
    MarkdownSkill,
    Report,
    SourceFile,
)
from hatch_skills._discovery.scan.walk import Directory, Walker, source_file
from hatch_skills._model.names import from_os, is_relative_path, is_skill_file, to_os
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


def discover_project(project: Project) -> Report:
    """Return everything that a build would ship and report."""
    options, placements, problems = layout_of(project)
    bundles = [_read_bundle(project, options, each, problems) for each in placements]
    empty = [each for each, bundle in zip(placements, bundles, strict=True) if bundle.is_empty]
    if errors_in(problems):
        pass  # They may well be why nothing was found.
    elif len(empty) == len(bundles):
        cause = f"no skill was found in {', '.join(searched(project, options))}"
        problems.append(project.report(Code.NO_SKILLS, "paths", cause, _ADD_A_SKILL))
    else:
        problems += (
            Code.EMPTY_FOLDER(
                each.folders[0].display_path, f"{each.package.name} gets no skill", _ADD_A_SKILL
            )
            for each in empty
        )
    problems += check_project(project, bundles)
    problems += _guard_passed_over(project, bundles)
    return make_report(bundles, problems, project.root, project, options)._replace(
        strict=options.strict
    )


def discover_package(project: Project, layout: Layout, package: str) -> Report:
    """Return the bundle, if there is one, of one package of a project."""
    options, problems = layout.options, list(layout.problems)
    own = (each for each in layout.placements if each.package.name == package)
    bundles = [_read_bundle(project, options, each, problems) for each in own]
    return make_report(bundles, problems, project.root, project, options)


def discover_default_folder(package: str, directory: Path) -> Report:
    """Return the bundle, if there is one, of a package that was built without the hook."""
    target = default_folder(directory)
    if target is None:
        return Report([], [])
    reader = FolderReader(Walker())
    folder, in_wheel = str(directory / target), f"{package.replace('.', '/')}/{target}"
    reader.read_skills_folder(Directory(folder, in_wheel, in_wheel))
    bundle = DiscoveredBundle(package, [folder], target, reader.contents)
    root = directory.absolute().parents[min(package.count("."), len(directory.parents) - 1)]
    return make_report([bundle], checked(reader), root)


def discover_path(path: Path) -> Report:
    """Read a Markdown file, a skill's folder or a skills folder, outside any project."""
    if is_skill_file(path.name) and os.path.isfile(path):
        path = path.parent
    elif is_plugin(path):
        path /= SKILLS  # The rest of a plugin is commands, agents and its own pages.
    absolute, given = os.path.abspath(path), from_os(path.as_posix())
    reader = FolderReader(Walker())
    if os.path.isdir(path):
        reader.read_skill_or_folder(Directory(absolute, given, given))
    elif os.path.isfile(path) and path.suffix.lower() == ".md":
        reader.read_flat(source_file(absolute, given, given, path.stat()), from_os(path.stem))
    else:
        cause = "it is not a skill" if os.path.exists(path) else "it does not exist"
        fix = f"give a Markdown file, a skill's folder or a skills folder (from {Path.cwd()})"
        return Report([], [Code.BAD_PATH(given, cause, fix)])
    bundle = DiscoveredBundle("", [absolute], SKILLS, reader.contents)
    problems = checked(reader)
    if bundle.is_empty and not errors_in(problems):
        fix = "add a name.md file, or a folder with a SKILL.md"
        problems.append(Code.NO_SKILLS(given, "no skill was found in this folder", fix))
    return make_report([bundle], problems, Path())


def is_plugin(path: Path) -> bool:
    return any(path.glob(".*-plugin/plugin.json")) and (path / SKILLS).is_dir()


def discover_text(
    data: bytes, name: str | None, origin: str, paths: Iterable[str]
) -> tuple[MarkdownSkill | None, Report]:
    """Read a skill that is in no file. `paths` are those of its other files."""
    file = SourceFile("", origin, origin, len(data), 0, False)
    kind: Kind = "packaged" if name is None else "flat"
    try:
        require_size_within_limit(file)
        skill, problems = parse_markdown(data, kind, name, file, dict.fromkeys(paths, file))
    except FatalProblemError as fatal:
        return None, Report([], [fatal.problem])
    problems += [*check_skill(skill, CheckContext()), *check_skill_file(skill, lambda: data)]
    return skill, make_report([], problems, Path())


def folders_for_new_skills(project: Project) -> dict[str, str]:
    """Return, for each package that has or could have skills, where the build would look."""
    options, placements, problems = layout_of(project)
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
    # With `paths` refused, whatever the default folders hold would only mislead.
    if "paths" in table and options.paths is None:
        return Layout(options, [], problems)
    placements, layout_problems = place(project, options)
    return Layout(options, placements, problems + layout_problems)


def _read_bundle(
    project: Project, options: Options, placement: Placement, problems: list[Problem]
) -> DiscoveredBundle:
    package, paths = placement.package, [folder.path for folder in placement.folders]
    code_folders = [str(project.root / to_os(package.path)), *paths]
    reader = FolderReader(
        Walker(project.rules, options.exclude),
        options.keep_layout,
        cache(lambda: imports_reader(code_folders)),
        project.requires_python,
    )
    bundle = DiscoveredBundle(
        package.name, paths, placement.target, reader.contents, options.search_index
    )
    roots: dict[str, list[str]] = {}
    for folder in placement.folders:
        root, home = placement.keep_layout_paths(folder) if options.keep_layout else ("", "")
        roots.setdefault(root, []).append(folder.path)
        if os.path.isdir(folder.path):  # If not, `force-include` fills it.
            reader.read_skills_folder(folder, options.paths is not None, root, home)
    for root, folders in roots.items():
        read_forced(project, bundle, reader, root, folders)
    problems += checked(reader, CheckContext(reader.contents, project.dependencies))
    problems += check_package(project, bundle, placement.package.path)
    return bundle


def _guard_passed_over(project: Project, bundles: list[DiscoveredBundle]) -> list[Problem]:
    """Hatch ships a default folder that is not in use like any other, but not with its secrets."""
    if not bundles:
        return []
    walker, in_use = Walker(project.rules), [each for bundle in bundles for each in bundle.folders]
    for folder in passed_over(project, bundles):
        walker.withhold_secrets(
            Directory(str(project.root / to_os(folder)), folder, folder), in_use
        )
    bundles[0].contents.withheld += walker.withheld
    return walker.problems()


def checked(reader: FolderReader, context: CheckContext | None = None) -> list[Problem]:
    """Return the problems of all that a reader has read."""
    context = context or CheckContext(reader.contents)
    problems = [each for skill in reader.contents.skills for each in check_skill(skill, context)]
    problems += check_files(reader.contents)
    return with_clashes(reader.contents, reader.problems() + problems)


def make_report(
    bundles: list[DiscoveredBundle],
    problems: list[Problem],
    root: Path,
    project: Project | None = None,
    options: Options | None = None,
    requires_python: str = "",
) -> Report:
    ignored = options.ignore if options else ()

    def shown(problems: Iterable[Problem]) -> list[Problem]:
        return sorted_problems(each for each in problems if each.code not in ignored)

    def notes() -> list[Problem]:
        # A build never asks for them, so it need not import their checks.
        from hatch_skills._discovery.checks.notes import find_notes

        python = project.requires_python if project else requires_python
        return shown([*found_notes, *find_notes(bundles, project, options, python)])

    found_notes = [each for each in problems if each.severity == "note"]
    others = [each for each in problems if each.severity != "note"]
    return Report(bundles, shown(others), root, find_notes=notes, ignored=ignored)
