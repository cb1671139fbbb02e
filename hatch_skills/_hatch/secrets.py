"""Finds the skills' secrets among the files that Hatch is about to archive."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from hatch_skills._discovery.plan import ArchivePlan
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.project.guarded import (
    guarded_folders,
    has_credentials,
    has_dotenv_name,
    inside_guarded,
)
from hatch_skills._discovery.project.tree import FileTree, is_named_for_skills
from hatch_skills._discovery.results import SourceFile
from hatch_skills._discovery.scan.links import LinkResolver, has_skill_below, is_link
from hatch_skills._discovery.scan.secrets import is_dotenv
from hatch_skills._discovery.scan.walk import secret_problem
from hatch_skills._model.names import SKILL_FILE, ancestors, basename, join, parent, with_ancestors
from hatch_skills._model.problems import Problem


def find_secrets(
    project: Project, files: Mapping[str, str], plan: ArchivePlan
) -> Iterator[tuple[str, Problem]]:
    """Yield (source, problem) for each secret that is a skill's by its real path or in the archive.

    `files` has each file's source by its path in the archive.
    """
    real_root = project.real_path()
    real_path = partial(_real_path, project.links, os.path.join(real_root, ""))
    real_paths = {source: real_path(source) for source in files.values()}
    on_disk = FileTree.of_folder(real_root, _marks(real_root, real_paths.values()))
    guarded_on_disk = guarded_folders(on_disk, list(map(real_path, plan.source_folders)))
    guarded_in_archive = guarded_folders(FileTree(files, files.__getitem__), plan.wheel_roots)
    for package in project.packages:  # A package need not have an `__init__.py`.
        guarded_on_disk.discard(package.path)
        guarded_in_archive -= {package.path, package.name.replace(".", "/")}

    for destination, source in files.items():
        real = real_paths[source]
        inner = join(
            inside_guarded(real, guarded_on_disk), inside_guarded(destination, guarded_in_archive)
        )
        if inner and (problem := _secret_problem(project, source, real, inner)):
            yield source, problem


def _secret_problem(project: Project, source: str, real: str, inner: str) -> Problem | None:
    """Return a problem if a file is a secret. `inner` is its path below a guarded folder."""
    shown = (project.relative_path(source) or real) if is_link(source) else real
    if has_dotenv_name(inner, source):
        # A folder called `.env` gets one message.
        folders = (each for each in ancestors(shown) if is_dotenv(basename(each)))
        return secret_problem(next(folders, shown))
    if has_credentials(source) and not _is_artifact(project, source, real):
        return secret_problem(shown, shown, project.rules.artifacts_table)
    return None


def _is_artifact(project: Project, source: str, real: str) -> bool:
    paths = {real, project.relative_path(source) or real}
    return any(project.rules.is_artifact(SourceFile(source, p, p)) for p in paths)


def _real_path(links: LinkResolver, root: str, path: str) -> str:
    """Return a path with its links resolved, relative to `root`, which ends in a separator."""
    real = links.real_path(path)
    with suppress(ValueError):  # On Windows it may be on another drive.
        real = real[len(root) :] if real.startswith(root) else os.path.relpath(real, root)
    return real.replace(os.sep, "/")


def _marks(root: Path, paths: Collection[str]) -> Iterator[str]:
    """Yield the paths and the files around them that mark a skill or a package, shipped or not."""
    yield from paths
    for folder in with_ancestors(set(map(parent, paths))):
        if folder.endswith(os.pardir):
            continue  # It is above the project's root.
        on_disk = root / folder
        for name in (SKILL_FILE, "__init__.py"):
            if os.path.isfile(on_disk / name):
                yield f"{folder}/{name}"
        if is_named_for_skills(folder) and has_skill_below(str(on_disk)):
            yield f"{folder}/*/{SKILL_FILE}"  # It does not matter which skill.
