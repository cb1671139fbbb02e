"""`check_skills`: skills from somebody whom the application does not trust."""

from pathlib import Path
from typing import NamedTuple

from hatch_skills._discovery.results import MarkdownSkill, Report
from hatch_skills._discovery.upload import discover_upload
from hatch_skills._discovery.upload_files import Upload, files_of
from hatch_skills._model import limits
from hatch_skills._model.files import MemoryFiles
from hatch_skills._model.names import SKILL_FILE
from hatch_skills._model.problems import FatalProblemError, Problem, sorted_problems
from hatch_skills._model.skill import UPLOADED, Skill
from hatch_skills._model.text import printable
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills.exceptions import InvalidValueError


class CheckedSkills(NamedTuple):
    skills: SkillSet
    """The skills that have no error."""
    problems: list[Problem]
    """The errors, warnings and notes, with paths that are relative to the upload."""


def check_skills(source: Upload, *, max_bytes: int = limits.UPLOAD_BYTES) -> CheckedSkills:
    """Read and check an upload: a zip's bytes, a path, or a mapping from paths to contents.

    Nothing in the content makes it raise, and it logs nothing. The skills are held in memory. In a
    conversation they bring no tools, and get no `values`.
    """
    if type(max_bytes) is not int or max_bytes < 0:
        raise InvalidValueError(f"`max_bytes` must be a whole number from 0 up, not {max_bytes!r}.")
    skills, report = read_upload(source, max_bytes)
    problems = sorted_problems([*report.problems, *report.find_notes()])
    return CheckedSkills(SkillSet(skills), problems)


def read_upload(source: Upload, max_bytes: int) -> tuple[list[Skill], Report]:
    try:
        report = discover_upload(files_of(source, max_bytes))
    except FatalProblemError as fatal:
        return [], Report([], [fatal.problem], Path())
    found = sorted(report.bundles[0].contents.skills, key=lambda skill: skill.name)
    return list(map(_in_memory, found)), report


def _in_memory(skill: MarkdownSkill) -> Skill:
    contents = {path: file.read() for path, file in skill.resources.items()}
    executable = frozenset(path for path, file in skill.resources.items() if file.executable)
    files = MemoryFiles(contents | {SKILL_FILE: skill.content}, executable)
    return Skill(skill.frontmatter, files, printable(skill.file.display_path), UPLOADED)
