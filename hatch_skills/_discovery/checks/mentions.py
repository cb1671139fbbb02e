"""Finds scripts and references that the instructions name, and that the skill lacks.

Instructions also mention the user's own files and made-up examples, so a path counts only where the
context shows that it belongs to the skill.
"""

import re
from collections.abc import Iterator

from hatch_skills._discovery.checks.context import with_folders
from hatch_skills._discovery.checks.links import MAX_REPORTED, suggest_files
from hatch_skills._discovery.checks.markdown import CODE_SPAN, outside_code_blocks
from hatch_skills._discovery.results import MarkdownSkill
from hatch_skills._model.names import PLACEHOLDER, SKILL_FILE
from hatch_skills._model.problems import Code, Problem

# A path with a line number is a place in a sample report or traceback.
_LINE_NUMBER = r"""(?::L?|#L|\(|["']?,? line )\d"""
_PATH = rf"(?:[\w-]+/){{0,32}}[\w-]+(?:\.[\w-]+)+(?!\.?[\w-]|[*{{<\[/]|{_LINE_NUMBER})"
_IN_USUAL_FOLDER = re.compile(rf"(?<![\w/.}}>-])(?:\./)?((?:scripts|references)/{_PATH})")
_AS_MODULE = re.compile(r"\bpython[\d.]* +-m +(scripts(?:\.\w+)+)")
_IS_RUN = re.compile(r"\b(?:python[\d.]*|uv run|bash|sh|node) +\Z")
_SAYS_TO_RUN = re.compile(r"\b(?:run|execute|use|call)\b", re.IGNORECASE)
_SPEAKS_OF_EXAMPLES = re.compile(r"\b(?:examples?|e\.g|such as|would|might|could)\b", re.IGNORECASE)
_TABLE_OR_LIST = re.compile(r"[\s>]*(?:\||[-*+]\s|\d+[.)]\s)")
# A reference at the start of a table cell or list item, perhaps after a short label, and not in a
# link.
_LISTED_REFERENCE = re.compile(
    rf"(?:\||^[\s>]*(?:[-*+]|\d+[.)])\s)"
    rf"([^|`:\[]{{1,60}}:)?[ `*_]{{0,9}}(?:\./)?(references/{_PATH})"
)


def missing_files(skill: MarkdownSkill, siblings: list[MarkdownSkill]) -> Iterator[Problem]:
    known, lines = with_folders([SKILL_FILE, *skill.resources]), skill.body.split("\n")
    first_mentions: dict[str, int] = {}
    for number, path in _mentions(lines, skill.name, known):
        is_new = path not in known and path not in first_mentions
        around = lines[max(number - 3, 0) : number + 3]
        if is_new and not _belongs_to_sibling(path, around, siblings):
            first_mentions[path] = number
            if len(first_mentions) == MAX_REPORTED:
                break
    for path, number in first_mentions.items():
        cause = f"the instructions name {path}, which the skill lacks"
        hint = suggest_files(path, skill, len(known) * len(first_mentions))
        fix = f"add the file or correct the path, unless it is the user's own.{hint}"
        yield Code.MISSING_FILE(skill.file.display_path, cause, fix, skill.body_line + number)


def _mentions(lines: list[str], name: str, known: set[str]) -> Iterator[tuple[int, str]]:
    explicit = re.compile(rf"(?:{PLACEHOLDER}|\bskills/{re.escape(name)})/({_PATH})")
    for number, (line, prose) in enumerate(zip(lines, outside_code_blocks(lines), strict=True)):
        if "scripts" in line or "references/" in line:
            for path in [*_listed_references(prose), *_paths_in_code(line, prose, explicit, known)]:
                yield number, path


def _paths_in_code(
    line: str, prose: str, explicit: re.Pattern[str], known: set[str]
) -> Iterator[str]:
    """Yield the skill's paths in a line's code spans or, if `prose` is empty, in a line of code."""
    is_example = _SPEAKS_OF_EXAMPLES.search(_IN_USUAL_FOLDER.sub("", prose)) is not None
    is_command = not prose or _SAYS_TO_RUN.search(prose) is not None
    # A code span that holds a link is only an example of link syntax.
    spans = [span[0] for span in CODE_SPAN.finditer(prose) if "](" not in span[0]]
    for code in spans if prose else [line]:
        for match in explicit.finditer(code):
            # Other folders may hold what a script writes at run time.
            if match[1].startswith(("scripts/", "references/")):
                yield match[1]
        if not is_example:
            yield from _implicit_paths(code, is_command, known)


def _listed_references(prose: str) -> Iterator[str]:
    """Yield the `references/` paths in a table row or list item.

    Such a path is meant as the skill's file even if the skill has no `references/` folder.
    """
    if not _TABLE_OR_LIST.match(prose):
        return
    for match in _LISTED_REFERENCE.finditer(prose):
        if not _SPEAKS_OF_EXAMPLES.search(match[1] or ""):
            yield match[2]


def _implicit_paths(code: str, is_command: bool, known: set[str]) -> Iterator[str]:
    for match in _IN_USUAL_FOLDER.finditer(code):
        is_run = is_command and _IS_RUN.search(code, max(match.start() - 20, 0), match.start())
        if is_run or match[1].partition("/")[0] in known:
            yield match[1]
    for match in _AS_MODULE.finditer(code):
        if (module := match[1].replace(".", "/")) not in known:
            yield f"{module}.py"


def _belongs_to_sibling(path: str, around: list[str], siblings: list[MarkdownSkill]) -> bool:
    owners = (each.name for each in siblings if path in each.resources)
    return any(name in line for name in owners for line in around)
