"""The one rule for secrets: which folders of a tree are a skill's, and what may not ship from them.

A build applies it to the files that are about to be archived, and `check` to a finished archive.
"""

import os
import re
from collections.abc import Collection, Container
from pathlib import Path

from hatch_skills._discovery.project.tree import FileTree, is_named_for_skills
from hatch_skills._discovery.scan.junk import is_environment
from hatch_skills._discovery.scan.links import link_and_target
from hatch_skills._discovery.scan.secrets import is_credential, is_dotenv
from hatch_skills._model.names import SKILL_FILE, ancestors, join, parent

_OF_AN_EDITOR = re.compile(r"\.[\w-]+/skills")


def guarded_folders(tree: FileTree, read: Collection[str]) -> set[str]:
    """Return the skills folders of a tree, and the folders that have a `SKILL.md`.

    The tree's root, a top-level package, tests and examples are none, unless they are in `read`.
    """
    folders = {each for each in tree.default_folders if not tree.is_sample(join(each, SKILL_FILE))}
    for skill in tree.main_files():
        if not tree.is_sample(skill):
            folders.add(parent(skill))
            folders.update(filter(is_named_for_skills, ancestors(skill)))
    folders.update(filter(_OF_AN_EDITOR.fullmatch, tree.folders()))
    too_wide = {each for each in folders if tree.lacks_own_folder(join(each, SKILL_FILE))}
    return (folders - too_wide).union(read)


def inside_guarded(path: str, guarded: Container[str]) -> str:
    """Return the part of a path below the outermost guarded folder around it, or "" for none."""
    for folder in reversed(list(ancestors(path))):
        if folder in guarded:
            return path[len(folder) + 1 :]
    return ""


def has_dotenv_name(inner: str, on_disk: str) -> bool:
    """Whether a file is a `.env`, leads to one, or lies in one. No option can ship it."""
    *folders, name = inner.split("/")
    if any(map(is_dotenv, [name, *map(os.path.basename, link_and_target(on_disk))])):
        return True
    # `.env` is also a usual name for a virtual environment.
    around = (str(each) for each in Path(on_disk).parents if is_dotenv(each.name))
    return any(map(is_dotenv, folders)) and not any(map(is_environment, around))


def has_credentials(on_disk: str) -> bool:
    """Whether a file is, or leads to, a key or the like. `artifacts` can ship it."""
    return any(map(is_credential, link_and_target(on_disk)))
