"""A set of skills as real folders, in the layout of the Agent Skills specification."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from hatch_skills._model.copies import lasting_copy, temporary_folder, write_file
from hatch_skills._model.files import File
from hatch_skills._model.log import warn_once
from hatch_skills._model.skill import Skill, content_of


@contextmanager
def temporary_copy(skills: Collection[Skill]) -> Iterator[Path]:
    top = temporary_folder()
    try:
        for path, file in (skill_files(skills) | shared_files(skills)).items():
            write_file(file, top / path)
        yield top
    finally:
        # Windows cannot remove a file that is still open, and that is no reason to fail the caller.
        shutil.rmtree(top, ignore_errors=True)


def lasting_directory(skills: Collection[Skill]) -> Path:
    # A plugin keeps its skills in a folder of this name, so the parent is a plugin.
    return lasting_copy("skills", skill_files(skills) | shared_files(skills))


def skill_files(skills: Collection[Skill]) -> dict[str, File]:
    files = {}
    for skill in skills:
        for path, file in content_of(skill).files().items():
            files[f"{skill.name}/{path}"] = file
    return files


def shared_files(skills: Collection[Skill]) -> dict[str, File]:
    """Merge the shared files of the skills' folders. Where two differ, the later wins."""
    merged: dict[str, File] = {}
    for folder in dict.fromkeys(content_of(skill).folder for skill in skills):
        for file in folder.shared_files().values():
            path = folder.portable_path(file.path)
            if path in merged and merged[path].digest() != file.digest():
                warn_once(f"The shared file {merged[path]} is replaced by {file}, which differs.")
            merged[path] = file
    return merged
