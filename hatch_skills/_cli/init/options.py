"""Chooses the hook's options so that the wheel stays as it is, with every skill listed."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from hatch_skills._discovery.frontmatter.skill_file import parse_markdown
from hatch_skills._discovery.frontmatter.split import read_markdown
from hatch_skills._discovery.project.config import Project, TomlReader
from hatch_skills._discovery.project.tree import FileTree, is_named_for_skills, parent
from hatch_skills._discovery.results import Report
from hatch_skills._discovery.scan.junk import is_junk
from hatch_skills._discovery.scan.walk import source_file
from hatch_skills._hatch.prediction import predict_wheel, shipped_files
from hatch_skills._model.names import SKILL_FILE, ancestors
from hatch_skills._model.problems import Code, FatalProblemError

Table = dict[str, Any]

KEEP = {"keep-layout": True}


class Choice(NamedTuple):
    table: Table
    report: Report
    changed: list[str]
    """The files of today's wheel that even these options move, rewrite or leave out."""
    unlisted: dict[str, str]
    """The skills of today's wheel that cannot be listed, each with the reason."""
    shipped_today: Iterable[str]


def choose_options(project: Project, read: TomlReader) -> Choice:
    """Try tables from the smallest up, and return the first that does best."""
    today = shipped_files(project.root, read)
    tree = FileTree(today)
    wanted, unlisted = _split_listable(project, tree, today)
    in_defaults = _flat_and_module_skills(project, today, read)

    def outcome(table: Table) -> tuple[tuple[int, int, int], Choice]:
        report, unchanged = predict_wheel(replace(project, options=table), read)
        errors = [each for each in report.errors if each.code != Code.NO_SKILLS.code]
        seen = {os.path.normpath(project.root / each.path) for each in errors} | _listed(report)
        missed = sum(today[path] not in seen for path in [*wanted, *in_defaults])
        changed = [p for p in today if p not in unchanged and not any(map(is_junk, p.split("/")))]
        return (missed, len(errors), len(changed)), Choice(
            table, report, changed, unlisted, today.values()
        )

    outcomes = []
    for table in _tables(project, tree, wanted, in_defaults, unlisted):
        outcomes.append(outcome(table))
        if not any(outcomes[-1][0]):
            break
    return min(outcomes, key=lambda each: each[0])[1]


def _tables(
    project: Project, tree: FileTree, wanted: list[str], flat: list[str], unlisted: Iterable[str]
) -> Iterator[Table]:
    yield from ({}, KEEP)
    if len(project.packages) > 1:
        owner = {"package": project.packages[0].name}
        yield from (owner, owner | KEEP)
    # A folder that also holds a skill that cannot be listed must not be taken whole.
    mixed = {folder for path in unlisted for folder in ancestors(path)}
    tops = [tree.skills_folder(path) or "" for path in wanted]
    whole = {
        top for top in tops if top and (tops.count(top) > 1 or is_named_for_skills(top))
    } - mixed
    grouped = [
        top if top in whole else parent(path) for path, top in zip(wanted, tops, strict=True)
    ]
    for folders in (grouped, map(parent, wanted)):
        chosen = {*folders, *map(parent, flat)}
        outermost = (each for each in chosen if chosen.isdisjoint(ancestors(each)))
        if paths := sorted(filter(None, (_in_project(project, each) for each in outermost))):
            yield from ({"paths": paths}, {"paths": paths} | KEEP)


def _split_listable(
    project: Project, tree: FileTree, today: dict[str, str]
) -> tuple[list[str], dict[str, str]]:
    """Return the wheel's packaged skills that can be listed, and why each of the others cannot."""
    defaults = tuple(f"{each}/" for each in tree.default_folders())
    first: dict[tuple[str, str], str] = {}
    unlisted = {}
    found = (path for path in tree.skills() if path.endswith(f"/{SKILL_FILE}"))
    for path in sorted(found, key=lambda path: not path.startswith(defaults)):
        top = tree.skills_folder(path) or parent(parent(path))
        below = path.removeprefix(top)
        is_private = is_named_for_skills(top) and ("/_" in below or "/." in below)
        if tree.lacks_own_folder(path) or not _in_project(project, parent(path)):
            unlisted[path] = "it has no folder of its own inside a package"
        elif not is_private:
            key = tree.package_of(top), _name_of(path, today[path])
            if (other := first.setdefault(key, path)) != path:
                unlisted[path] = f"it has the same name as {other}"
    return sorted(first.values()), unlisted


def _flat_and_module_skills(project: Project, today: dict[str, str], read: TomlReader) -> list[str]:
    """Return those that the wheel has in a default folder, the only place where they are sure."""
    report, _ = predict_wheel(replace(project, options=KEEP), read)
    listed = _listed(report)
    return [
        path for path in today if today[path] in listed and not path.lower().endswith("/skill.md")
    ]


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


def _name_of(path: str, source: str) -> str:
    file, label = source_file(source, path, path, os.stat(source)), path.split("/")[-2]
    try:
        return parse_markdown(read_markdown(file), "packaged", label, file, {})[0].name
    except FatalProblemError:
        return label
