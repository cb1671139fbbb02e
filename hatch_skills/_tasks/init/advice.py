"""What `init` tells the author besides the diff."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from hatch_skills._discovery.checks.reader_imports import imports_reader
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.project.packages import SKILLS
from hatch_skills._discovery.project.tree import FileTree, is_named_for_skills
from hatch_skills._discovery.results import Report
from hatch_skills._discovery.survey import (
    find_skills,
    git_rules,
    group_skills,
    project_skills,
    without_exports,
)
from hatch_skills._model.names import basename, parent
from hatch_skills._tasks.init.options import Choice


def unshipped_folders(project: Project, choice: Choice) -> list[str]:
    """Return the `paths` that would ship the repository's other skills."""
    tree, seen = FileTree.of_folder(project.root), _seen_files(project, choice)
    own = project_skills(tree, find_skills(tree), git_rules(project.root))
    names = {skill.name for each in choice.report.bundles for skill in each.contents.skills}
    unshipped = []
    for path in without_exports(tree, own):
        # A namesake, such as an exported copy, could not ship beside the skill.
        is_shipped = project.real_path(path) in seen or basename(parent(path)) in names
        if not (is_shipped or path.startswith(".claude/")):
            unshipped.append(path)
    folders: set[str] = set()
    for group in group_skills(tree, unshipped):
        if not group.is_one_skill:
            is_whole = is_named_for_skills(group.folder)
            folders.update([group.folder] if is_whole else map(parent, group.skills))
    return sorted(folders) + _shared_in_monorepo(project, choice.report)


def _seen_files(project: Project, choice: Choice) -> set[Path]:
    """Return the real paths of the files that ship, today or with the hook, or have an error."""
    paths = [*choice.shipped_today, *(problem.path for problem in choice.report.errors)]
    for bundle in choice.report.bundles:
        paths += (file.path for file in bundle.contents.source_files())
    return set(map(project.real_path, paths))


def on_skills(choice: Choice, unshipped: list[str]) -> Iterator[str]:
    yield from (f"{path} ships, but is not listed: {why}." for path, why in choice.unlisted.items())
    if unshipped:
        paths = json.dumps(unshipped, ensure_ascii=False)
        yield f"The wheel lacks some skills of this repository. To ship them, set paths = {paths}"
    packages = [bundle.package for bundle in choice.report.bundles if not bundle.is_empty]
    yield from (f'To read the skills, call load_skills("{package}").' for package in packages)


def on_dependency(project: Project, choice: Choice, build_only: bool) -> Iterator[str]:
    has_skills = any(not bundle.is_empty for bundle in choice.report.bundles)
    if build_only and uses_reader(project):
        yield "The package imports hatch_skills, so whoever installs it needs hatch-skills too."
    elif not build_only and has_skills and not uses_reader(project):
        yield (
            "The package does not import hatch_skills. If it never will, run `hatch-skills init "
            "--build-only`: PyPI accepts that wheel, as it has no dependency by URL."
        )


def uses_reader(project: Project) -> bool:
    return imports_reader([*project.package_folders(), str(project.root / SKILLS)])


def _shared_in_monorepo(project: Project, report: Report) -> list[str]:
    root = project.root
    top = next((each for each in (root, *root.parents) if (each / ".git").exists()), root)
    used = {project.real_path(folder) for bundle in report.bundles for folder in bundle.folders}
    if top == root or project.real_path(top / SKILLS) in used or root.is_relative_to(top / SKILLS):
        return []
    has_skills = bool(FileTree.of_folder(top / SKILLS).packaged_skills())
    return [Path(os.path.relpath(top / SKILLS, root)).as_posix()] if has_skills else []
