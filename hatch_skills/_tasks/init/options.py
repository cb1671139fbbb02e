"""Chooses the hook's options so that the wheel stays as it is, with every skill listed."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import itemgetter
from typing import Any, NamedTuple

from hatch_skills._discovery.classify import PRIVATE_PREFIXES
from hatch_skills._discovery.project.config import Project, TomlReader
from hatch_skills._discovery.project.tree import FileTree, is_named_for_skills
from hatch_skills._discovery.results import FileRules, Report
from hatch_skills._discovery.scan.junk import is_junk
from hatch_skills._discovery.survey import find_skills, group_skills, is_packaged, survey
from hatch_skills._hatch.prediction import predict_wheel, shipped_files
from hatch_skills._model.names import ancestors, parent
from hatch_skills._model.problems import Code

Table = dict[str, Any]

KEEP = {"keep-layout": True}


class Choice(NamedTuple):
    table: Table
    report: Report
    changed: list[str]
    """The files of the current wheel that these options still move, rewrite or leave out."""
    unlisted: dict[str, str]
    """The skills of the current wheel that a manifest cannot list, each with the reason."""
    shipped_today: Iterable[str]


def choose_options(project: Project, read: TomlReader) -> Choice:
    """Try option tables from the simplest up, and return the first with the best outcome."""
    today = shipped_files(project.root, read)
    tree = FileTree(
        today, lambda path: str(project.real_path(today[path])) if path in today else path
    )
    wanted, unlisted = _split_listable(project, tree)
    in_defaults = _flat_and_module_skills(project, today, read)

    faults_and_choices = []
    for table in _tables(project, tree, wanted, in_defaults, unlisted):
        report, unchanged = predict_wheel(replace(project, options=table), read)
        changed = [p for p in today if p not in unchanged and not any(map(is_junk, p.split("/")))]
        choice = Choice(table, report, changed, unlisted, today.values())
        faults = _faults(project, choice, [today[path] for path in [*wanted, *in_defaults]])
        if not any(faults):
            return choice
        faults_and_choices.append((faults, choice))
    _, best = min(faults_and_choices, key=itemgetter(0))
    return best


def _faults(project: Project, choice: Choice, skills: list[str]) -> tuple[int, int, int]:
    """Count the worst first: the `skills` that a choice misses, its errors, its changed files."""
    errors = [each for each in choice.report.errors if each.code != Code.NO_SKILLS.code]
    seen = {os.path.normpath(project.root / each.path) for each in errors} | _listed(choice.report)
    return sum(skill not in seen for skill in skills), len(errors), len(choice.changed)


def _tables(
    project: Project, tree: FileTree, wanted: list[str], flat: list[str], unlisted: Iterable[str]
) -> Iterator[Table]:
    yield from ({}, KEEP)
    if len(project.packages) > 1:
        owner = {"package": project.packages[0].name}
        yield from (owner, owner | KEEP)
    for folders in (_grouped_folders(tree, wanted, unlisted), map(parent, wanted)):
        chosen = {*folders, *map(parent, flat)}
        outermost = (each for each in chosen if chosen.isdisjoint(ancestors(each)))
        if paths := sorted(filter(None, (_in_project(project, each) for each in outermost))):
            yield from ({"paths": paths}, {"paths": paths} | KEEP)


def _grouped_folders(tree: FileTree, wanted: list[str], unlisted: Iterable[str]) -> Iterator[str]:
    """Yield whole skills folders, unless they also hold a skill that cannot be listed."""
    mixed = {folder for path in unlisted for folder in ancestors(path)}
    for folder, skills, *_ in group_skills(tree, wanted):
        has_several = len(skills) > 1 and tree.skills_folder(skills[0])
        if (is_named_for_skills(folder) or has_several) and folder not in mixed:
            yield folder
        else:
            yield from map(parent, skills)


def _split_listable(project: Project, tree: FileTree) -> tuple[list[str], dict[str, str]]:
    """Return the wheel's skills that a manifest can list, and why it cannot list the others."""
    found = find_skills(tree)
    report = survey(project.root, tree, found, _without_private(tree, found), FileRules())
    # An unreadable skill has no name. Keep it anyway, so that `check` reports it.
    names: dict[str, object] = {each.path: each for each in report.errors if each.path in found}
    for bundle in report.bundles:
        names |= {each.bundle_path: (bundle.package, each.name) for each in bundle.contents.skills}
    first: dict[object, str] = {}
    unlisted = {}
    for path, name in names.items():
        lacks_folder = is_packaged(path) and tree.lacks_own_folder(path)
        if lacks_folder or not _in_project(project, parent(path)):
            unlisted[path] = "it has no folder of its own inside a package"
        elif (other := first.setdefault(name, path)) != path:
            unlisted[path] = f"it has the same name as {other}"
    return sorted(first.values()), unlisted


def _without_private(tree: FileTree, skills: list[str]) -> list[str]:
    """Drop the skills that the hook would take for hidden: under `_` or `.` in a skills folder."""
    kept = []
    for group in group_skills(tree, skills):
        public = [path for path in group.skills if not _is_private(path[len(group.folder) :])]
        holds_only_skills = bool(public) and tree.skills_folder(public[0]) == group.folder
        kept += public if is_named_for_skills(group.folder) or holds_only_skills else group.skills
    return kept


def _is_private(inner: str) -> bool:
    return any(name.startswith(PRIVATE_PREFIXES) for name in inner.split("/"))


def _flat_and_module_skills(project: Project, today: dict[str, str], read: TomlReader) -> list[str]:
    """Return the flat and module skills that the wheel has in `skills/` or `.agents/skills/`."""
    report, _ = predict_wheel(replace(project, options=KEEP), read)
    listed = _listed(report)
    return [path for path in today if today[path] in listed and not is_packaged(path)]


def _listed(report: Report) -> set[str]:
    contents = [bundle.contents for bundle in report.bundles]
    skills = {skill.file.path for each in contents for skill in each.skills}
    return skills | {module.file.path for each in contents for module in each.modules}


def _in_project(project: Project, folder: str) -> str | None:
    """Return the project's path for a folder of the wheel that lies inside a package."""
    for package in project.packages:
        if folder.startswith(start := f"{package.name.replace('.', '/')}/"):
            return package.join(folder.removeprefix(start))
    return None
