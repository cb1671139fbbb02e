"""Checks the skills' scripts against this environment."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain

from packaging.requirements import InvalidRequirement, Requirement

from hatch_skills._discovery.checks.requirements import requirement_lines
from hatch_skills._discovery.checks.scripts import CodeFile, is_code
from hatch_skills._model.files import File
from hatch_skills._model.problems import Problem
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._runner.interpreters import is_script
from hatch_skills._sources.source import Source
from hatch_skills._tasks.test.environment import Environment


def check_scripts(source: Source, skills: list[Skill]) -> tuple[int, list[Problem]]:
    """Return the number of scripts that were checked, and their problems."""
    environment = _environment_of(source, skills)
    groups = _code_by_folder(source, skills)
    files = list(chain.from_iterable(groups))
    nearby = [file.path for file in files]
    problems: list[Problem] = []
    for group in groups:
        problems += environment.check(group, nearby)
    for skill in skills:
        for requirement in _requires_dist(skill):
            problems += environment.check_requirement(requirement, source.display_path(skill), None)
    return sum(file.is_python and not file.is_sample for file in files), problems


def _environment_of(source: Source, skills: list[Skill]) -> Environment:
    # `python -m` puts the current folder on the path, where a script would not look.
    others = [entry for entry in sys.path if os.path.isabs(entry) and entry != os.getcwd()]
    own_packages = {skill.package.partition(".")[0] for skill in skills if skill.package}
    return Environment([*map(str, source.import_roots), *others], own_packages)


def _code_by_folder(source: Source, skills: list[Skill]) -> list[list[CodeFile]]:
    """Return the code of each skill, and that of each package's shared files."""
    groups = [_code_files(source, skill, content_of(skill).files(), "") for skill in skills]
    any_skill_of = {content_of(skill).folder: skill for skill in skills}
    for folder, skill in any_skill_of.items():
        groups.append(_code_files(source, skill, folder.shared_files(), "../"))
    return groups


def unchecked_scripts(skills: list[Skill]) -> list[str]:
    """Return the scripts without the suffix .py, each as `skill/path`."""
    found = []
    for skill in skills:
        for path, file in sorted(content_of(skill).files().items()):
            if not path.endswith(".py") and is_script(file):
                found.append(f"{skill.name}/{path}")
    return found


def _code_files(source: Source, skill: Skill, files: Mapping[str, File], up: str) -> list[CodeFile]:
    return [
        CodeFile(
            content_of(skill).folder.portable_path(path) if up else path,
            source.display_path(skill, up + path),
            file.read(),
        )
        for path, file in files.items()
        if is_code(path)
    ]


def _requires_dist(skill: Skill) -> Iterator[Requirement]:
    for text in requirement_lines(skill.metadata.get("requires-dist")):
        with suppress(InvalidRequirement):  # `check` warns of these.
            yield Requirement(text)
