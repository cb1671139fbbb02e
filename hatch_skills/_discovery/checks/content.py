"""Finds damaged content, such as conflict markers and LFS pointers, and invisible text."""

import io
import json
import re
from collections.abc import Callable, Iterator

from hatch_skills._discovery.checks.markdown import outside_code_blocks
from hatch_skills._discovery.checks.python import CompileError, parse_python
from hatch_skills._discovery.frontmatter.split import CONFLICT, FETCH_LFS, LFS_POINTER
from hatch_skills._discovery.results import BundleContents, MarkdownSkill, SourceFile
from hatch_skills._model import limits
from hatch_skills._model.problems import Code, FatalProblemError, Problem
from hatch_skills._model.text import decode_leniently, is_text

# The flags of England, Scotland and Wales are the only legitimate use of tag characters.
_TAGS = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f|([\U000e0000-\U000e007f])")
# The first byte of a tag character. It is rare, and one byte is much faster to find than two.
_TAG_IN_UTF8 = b"\xf3"
_MAX_POINTER_BYTES = 1024
_SHELL_SHEBANG = re.compile(rb"#![^\n]*\b(?:ba|da|k|z)?sh\b")
_FIXTURE = re.compile(
    r"(?:^|/)(?:assets|evals|examples|fixtures|templates|tests?)/|\.(?:diff|patch)$"
)


def check_files(contents: BundleContents) -> Iterator[Problem]:
    groups = [contents.shared_files()]
    for skill in contents.skills:
        yield from check_skill_file(skill, skill.file.read)
        groups.append(skill.resources)
    checked = set()
    for files in groups:
        for path, file in files.items():
            checked.add(file.path)
            yield from _unless_unreadable(_check_file(path, file))
    for _, file in contents.extras:
        if file.path not in checked:
            yield from _unless_unreadable(_lfs_pointer(file))


def _unless_unreadable(problems: Iterator[Problem]) -> Iterator[Problem]:
    try:
        yield from problems
    except FatalProblemError as fatal:
        yield fatal.problem


def _lfs_pointer(file: SourceFile) -> Iterator[Problem]:
    if LFS_POINTER.match(file.read(_MAX_POINTER_BYTES)):
        cause = "it is a Git LFS pointer, and not the file"
        yield Code.LFS_POINTER(file.display_path, cause, FETCH_LFS)


def check_skill_file(skill: MarkdownSkill, as_written: Callable[[], bytes]) -> Iterator[Problem]:
    filename = skill.file.display_path
    yield from _conflict(skill.body, filename, skill.body_line, is_markdown=True)
    if _TAG_IN_UTF8 in skill.content:
        # Search the author's file, which has the comments, and the parsed values, where YAML
        # escapes can spell tag characters.
        texts = [
            decode_leniently(as_written()),
            json.dumps(skill.frontmatter, ensure_ascii=False),
        ]
        yield from [problem for text in texts for problem in _hidden_text(text, filename)][:1]
    elif b"\\U000" in skill.content:
        yield from _hidden_text(json.dumps(skill.frontmatter, ensure_ascii=False), filename)


def _check_file(path: str, file: SourceFile) -> Iterator[Problem]:
    data = file.read(limits.MARKDOWN_BYTES)
    yield from _lfs_pointer(file)
    yield from _crlf_script(path, file, data)
    must_be_text = _must_be_text(path)
    is_suspect = _TAG_IN_UTF8 in data or b"<<<<<<< " in data
    if not (must_be_text or is_suspect):
        return
    if _is_text_file(file, data):
        if is_suspect or b"\0" in data:  # Text with NULs is UTF-16.
            yield from _check_text(path.lower(), file.display_path, data)
    elif must_be_text:
        cause = "it is not UTF-8 text, so a model cannot read it"
        yield Code.BINARY_REFERENCE(file.display_path, cause, "save it as UTF-8")


def _crlf_script(path: str, file: SourceFile, data: bytes) -> Iterator[Problem]:
    is_shell = path.lower().endswith((".sh", ".bash", ".zsh")) or _SHELL_SHEBANG.match(data)
    if is_shell and b"\r\n" in data:
        cause = "a shell cannot run a script with CRLF line ends"
        fix = "save it with LF, and put `*.sh text eol=lf` into .gitattributes"
        yield Code.CRLF_SCRIPT(file.display_path, cause, fix)


def _must_be_text(path: str) -> bool:
    suffixes = (".md", ".txt") if path.startswith("references/") else (".md",)
    return path.lower().endswith(suffixes)


def _is_text_file(file: SourceFile, start: bytes) -> bool:
    whole = start if len(start) == file.size else file.content
    with open(file.path, "rb") if whole is None else io.BytesIO(whole) as stream:
        return is_text(stream)


def _check_text(path: str, filename: str, data: bytes) -> Iterator[Problem]:
    text, is_markdown = decode_leniently(data), path.endswith(".md")
    yield from _hidden_text(text, filename)
    if is_markdown or not (_FIXTURE.search(path) or _is_valid_python(path, data)):
        yield from _conflict(text, filename, 1, is_markdown)


def _conflict(text: str, filename: str, first_line: int, is_markdown: bool) -> Iterator[Problem]:
    """Find merge conflict markers, except in a code block, where they may be an example."""
    if "<<<<<<< " not in text:
        return
    lines = text.split("\n")
    for number, line in enumerate(outside_code_blocks(lines) if is_markdown else lines):
        if line.startswith("<<<<<<< "):
            if CONFLICT.match("\n".join(lines[number:])):
                cause, fix = "the file has merge conflict markers", "resolve the conflict"
                yield Code.CONFLICT_MARKERS(filename, cause, fix, first_line + number)
            return


def _hidden_text(text: str, filename: str) -> Iterator[Problem]:
    if tags := [match for match in _TAGS.finditer(text) if match[1]]:
        spelled = "".join(chr(ord(match[1]) - 0xE0000) for match in tags[:80])
        cause = (
            f"invisible tag characters, from U+{ord(tags[0][1]):X} on, spell {spelled!r}: "
            "a model reads them, and a reviewer does not"
        )
        line = text.count("\n", 0, tags[0].start()) + 1
        yield Code.HIDDEN_TEXT(
            filename, cause, "delete them, and find out who put them there", line
        )


def _is_valid_python(path: str, data: bytes) -> bool:
    """Whether the file compiles, in which case any conflict markers are inside a string."""
    try:
        is_checked = path.endswith(".py") and len(data) <= limits.CHECKED_SCRIPT_BYTES
        return is_checked and bool(parse_python(data))
    except CompileError:
        return False
