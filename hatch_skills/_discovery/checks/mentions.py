"""Finds scripts and references that the instructions name in code, and that the skill lacks.

Instructions also speak of the user's own files and of imagined ones, so a path counts only where
something shows that it means this skill's.
"""

import re
from collections.abc import Iterator

from hatch_skills._discovery.checks.links import with_folders
from hatch_skills._discovery.checks.markdown import CODE_SPAN, outside_code_blocks
from hatch_skills._discovery.results import MarkdownSkill
from hatch_skills._model.names import PLACEHOLDER, SKILL_FILE
from hatch_skills._model.problems import Code, Problem
from hatch_skills._model.text import did_you_mean

_PATH = r"(?:[\w-]+/)*[\w-]+(?:\.[\w-]+)+(?!\.?[\w-]|[*{<\[/])"
_IN_USUAL_FOLDER = re.compile(rf"(?<![\w/.}}>-])(?:\./)?((?:scripts|references)/{_PATH})")
_AS_MODULE = re.compile(r"\bpython[\d.]* +-m +(scripts(?:\.\w+)+)")
_IS_RUN = re.compile(r"\b(?:python[\d.]*|uv run|bash|sh|node) +\Z")
_SAYS_TO_RUN = re.compile(r"\b(?:run|execute|use|call)\b", re.IGNORECASE)
_SPEAKS_OF_EXAMPLES = re.compile(r"\b(?:examples?|e\.g|such as|would|might|could)\b", re.IGNORECASE)


def missing_files(skill: MarkdownSkill, siblings: list[MarkdownSkill]) -> Iterator[Problem]:
    known = with_folders([SKILL_FILE, *skill.resources])
    explicit = re.compile(rf"(?:{PLACEHOLDER}|\bskills/{re.escape(skill.name)})/({_PATH})")
    for number, code, prose in _code_in(skill.body):
        # Other folders may hold what a script writes at run time.
        paths = [
            m[1] for m in explicit.finditer(code) if m[1].startswith(("scripts/", "references/"))
        ]
        if not _SPEAKS_OF_EXAMPLES.search(prose):
            is_command = not prose or _SAYS_TO_RUN.search(prose) is not None
            paths += _implicit_paths(code, is_command, known)
        for path in paths:
            if path not in known and not _is_of_sibling(path, skill.body, number, siblings):
                known.add(path)
                cause = f"the instructions name {path}, which the skill lacks"
                hint = did_you_mean(path, skill.resources) if len(known) < 1000 else ""
                fix = f"add the file or correct the path, unless it is the user's own.{hint}"
                yield Code.MISSING_FILE(
                    skill.file.display_path, cause, fix, skill.body_line + number
                )


def _implicit_paths(code: str, is_command: bool, known: set[str]) -> Iterator[str]:
    for match in _IN_USUAL_FOLDER.finditer(code):
        is_run = is_command and _IS_RUN.search(code, max(match.start() - 20, 0), match.start())
        if is_run or match[1].partition("/")[0] in known:
            yield match[1]
    for match in _AS_MODULE.finditer(code):
        if (module := match[1].replace(".", "/")) not in known:
            yield f"{module}.py"


def _is_of_sibling(path: str, body: str, number: int, siblings: list[MarkdownSkill]) -> bool:
    around = " ".join(body.split("\n")[max(number - 3, 0) : number + 3])
    return any(path in each.resources and each.name in around for each in siblings)


def _code_in(body: str) -> Iterator[tuple[int, str, str]]:
    """Yield each line of a code block and each code span, with the prose around it."""
    lines = body.split("\n")
    for number, (line, prose) in enumerate(zip(lines, outside_code_blocks(lines), strict=True)):
        if "scripts" not in line and "references/" not in line:
            continue
        if not prose:
            yield number, line, ""
        for span in CODE_SPAN.finditer(prose):
            if "](" not in span[0]:  # That shows how to write a link.
                yield number, span[0], prose
