"""Finds the skills folders in a file tree that has no hook. `folder.py` reads them."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from hatch_skills._discovery.classify import looks_like_flat_skill, written_as_skill
from hatch_skills._discovery.project.tree import FileTree, is_named_for_skills, parent
from hatch_skills._discovery.results import SourceFile
from hatch_skills._discovery.scan.walk import source_file
from hatch_skills._model.export_record import RECORD, read_record
from hatch_skills._model.files import measure_path
from hatch_skills._model.names import ancestors, is_skill_file
from hatch_skills._model.problems import FatalProblemError


class SkillGroup(NamedTuple):
    """A folder to read, and the skills that were found in it."""

    folder: str
    skills: list[str]
    """The paths of the skills' main files."""
    parts: list[str]
    """The paths to read: the whole folder if it is named like `skills`, else the skills' own."""
    is_one_skill: bool


def is_packaged(main_file: str) -> bool:
    return is_skill_file(main_file.rpartition("/")[2])


def own_path(tree: FileTree, main_file: str) -> str:
    """Return a skill's folder or, if the skill has no folder of its own, its main file."""
    has_folder = is_packaged(main_file) and not tree.lacks_own_folder(main_file)
    return parent(main_file) if has_folder else main_file


def file_at(tree: FileTree, path: str) -> SourceFile:
    return source_file(on_disk := tree.on_disk(path), path, path, os.lstat(on_disk))


def flat_folders(tree: FileTree, packaged: Iterable[str]) -> set[str]:
    """Return the folders whose pages and modules may be skills."""
    tops = (tree.skills_folder(path) or "" for path in packaged)
    return tree.default_folders.union(filter(is_named_for_skills, tops))


def find_skills(tree: FileTree, flat_at_top: bool = False) -> list[str]:
    """Return the main file of each skill, whether it is meant for release or not.

    With `flat_at_top`, a page with a description at the top of the tree counts too.
    """
    packaged = tree.packaged_skills()
    own_paths = {own_path(tree, path) for path in packaged}
    folders = flat_folders(tree, packaged).union([""] if flat_at_top else [])
    flat = (
        path
        for path in tree.paths
        if parent(path) in folders and own_paths.isdisjoint([path, *ancestors(path)])
        if not is_packaged(path) and _is_written_as_skill(tree, path)
    )
    return sorted([*packaged, *flat])


def group_skills(tree: FileTree, skills: Iterable[str]) -> list[SkillGroup]:
    """Group skills by the folder to read them from, with the default folders first."""
    groups: defaultdict[tuple[str, bool], list[str]] = defaultdict(list)
    for path in skills:
        if not is_packaged(path):
            groups[parent(path), False].append(path)
        elif tree.lacks_own_folder(path):
            groups[parent(path), True].append(path)
        else:
            top = tree.skills_folder(path)
            groups[parent(parent(path)) if top is None else top, False].append(path)
    skill_groups = []
    for (folder, is_one_skill), found in groups.items():
        parts = [own_path(tree, path) for path in found]
        if is_named_for_skills(folder) and not is_one_skill:
            parts = [folder]
        elif not is_one_skill and (
            not is_packaged(found[0]) or tree.skills_folder(found[0]) == folder
        ):
            parts += tree.shared_folders(folder)
        skill_groups.append(SkillGroup(folder, found, parts, is_one_skill))
    return sorted(
        skill_groups, key=lambda each: (each.folder not in tree.default_folders, each.folder)
    )


def without_copies(tree: FileTree, skills: list[str]) -> list[str]:
    """Drop duplicate skills with the same name and files, and keep the copy nearest the top."""
    by_name: defaultdict[str, list[str]] = defaultdict(list)
    for path in sorted(skills, key=lambda path: (path.startswith("."), path.count("/"))):
        by_name["/".join(path.split("/")[-2:])].append(path)
    kept: list[str] = []
    for namesakes in by_name.values():
        if len(namesakes) == 1:
            kept += namesakes
        else:
            kept += {tuple(_digests(tree, path)): path for path in reversed(namesakes)}.values()
    return sorted(kept)


def without_exports(tree: FileTree, skills: Collection[str]) -> list[str]:
    """Drop the skills that `export --sync` wrote into a folder below the top of the tree."""
    written = {
        f"{folder}/{entry}"
        for folder in (parent(path) for path in tree.paths if path.endswith(f"/{RECORD}"))
        for owners in read_record(Path(tree.on_disk(folder))).formats.values()
        for entries in owners.values()
        for entry in entries
    }
    return [path for path in skills if written.isdisjoint([path, *ancestors(path)])]


def _is_written_as_skill(tree: FileTree, path: str) -> bool:
    if not path.lower().endswith((".md", ".py")) or not os.path.isfile(tree.on_disk(path)):
        return False
    # The top of the tree needs a description, because an issue template has a `name` too.
    is_skill = written_as_skill if parent(path) else looks_like_flat_skill
    try:
        return is_skill(path.rpartition("/")[2], file_at(tree, path))
    except FatalProblemError:
        return True  # The reader reports that it cannot be read.


def _digests(tree: FileTree, skill: str) -> Iterator[tuple[str, object]]:
    skill_path = own_path(tree, skill)
    for path in tree.at(skill_path):
        if os.path.isfile(on_disk := tree.on_disk(path)):
            yield path.removeprefix(skill_path), measure_path(on_disk)
