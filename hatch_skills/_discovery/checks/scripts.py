"""Reads a skill's scripts, and what they say that they require. No script is run."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement

from hatch_skills._discovery.checks.python import (
    CompileError,
    is_test_module,
    needs_newer_python,
    parse_python,
)
from hatch_skills._discovery.checks.requirements import why_unmet
from hatch_skills._discovery.compat import tomllib
from hatch_skills._discovery.project.config import Dependencies
from hatch_skills._model.problems import Code, Problem
from hatch_skills._model.text import decode_leniently

_TEMPLATE_FOLDERS = frozenset({"assets", "templates"})
_SAMPLE_FOLDERS = frozenset({"references", "examples", "evals", "tests"})
# PEP 723. The block ends at the comment's last `# ///`, since a string in it may hold that line.
_INLINE_METADATA = re.compile(r"^# /// script\n((?:#(?: .*)?\n)*)# ///$", re.MULTILINE)
_OPENING_COMMENT = re.compile(r"^# /// script\n(?:#(?: .*)?\n)*", re.MULTILINE)
_BAD_TOML = (ValueError, RecursionError)
# pip also takes paths, archives and URLs, which name no distribution, and fills in ${NAME}.
_NAMES_NO_DISTRIBUTION = re.compile(
    r"[.~]|[^@;]*[/\\]|[^@;]*\.(?:whl|zip|tar\.gz|tgz)\b|[\w+]+:|.*\$\{[A-Z0-9_]+\}"
)


class CodeFile(NamedTuple):
    path: str
    """The path inside the skill or, for a shared file, inside the skills folder."""
    display_path: str
    content: bytes

    @property
    def is_python(self) -> bool:
        return self.path.endswith(".py")

    @property
    def is_run_by_uv(self) -> bool:
        """Whether the shebang asks for `uv run`, which installs what the PEP 723 block requires."""
        return self.is_python and re.match(rb"#!.*\buv run\b", self.content) is not None

    @property
    def is_sample(self) -> bool:
        """Whether the file is a test or an example, rather than a script for an agent to run."""
        *folders, name = self.path.split("/")
        return is_test_module(name) or not _SAMPLE_FOLDERS.isdisjoint(folders)


def is_code(path: str) -> bool:
    """Whether a file is Python or a `requirements.txt`, outside the folders for templates."""
    *folders, name = path.split("/")
    is_template = not _TEMPLATE_FOLDERS.isdisjoint(folders)
    return not is_template and (posixpath.splitext(name)[1] == ".py" or name == "requirements.txt")


def script_notes(
    files: Iterable[CodeFile], dependencies: Dependencies | None, requires_python: str
) -> Iterator[Problem]:
    for file in files:
        if file.is_python:
            yield from _syntax_notes(file, requires_python)
        for line, requirement in declared_requirements(file):
            if isinstance(requirement, str):
                fix = "write PEP 508 requirements, such as `pypdf>=5`"
                yield Code.SCRIPT_REQUIREMENT(file.display_path, requirement, fix, line)
            elif dependencies is None or file.is_run_by_uv:
                continue
            elif reason := why_unmet(requirement, dependencies):
                cause = f"it requires {requirement}, but {reason}"
                fix = f"add {str(requirement)!r} to `dependencies` in [project]"
                yield Code.SCRIPT_REQUIREMENT(file.display_path, cause, or_use_uv(fix, file), line)


def _syntax_notes(file: CodeFile, requires_python: str) -> Iterator[Problem]:
    try:
        parse_python(file.content)
    except CompileError as error:
        if not needs_newer_python(required_python(file)[1] or requires_python):
            fix = "correct the code; if it is a template, move it to assets/"
            cause = f"the script does not compile: {error}"
            yield Code.SCRIPT_SYNTAX(file.display_path, cause, fix, error.line)


def or_use_uv(fix: str, file: CodeFile) -> str:
    """Extend the fix for a Python script with the advice to use uv in case of a clash."""
    if not file.is_python:
        return fix
    return (
        f"{fix}; if that clashes, start the script with `#!/usr/bin/env -S uv run --script`, and "
        "have the runner use uv: see docs/scripts.md"
    )


def declared_requirements(file: CodeFile) -> Iterator[tuple[int, Requirement | str]]:
    """Yield (line, requirement), with a message in place of a requirement that is invalid."""
    if file.is_sample:
        return
    text = decode_leniently(file.content)
    try:
        declared = list(_inline_requirements(text) if file.is_python else _requirements_txt(text))
    except (*_BAD_TOML, TypeError) as error:
        line = text.count("\n", 0, text.index("# /// script")) + 1
        yield line, f"its `# /// script` block cannot be read: {error}"
        return
    for line, written in declared:
        try:
            yield line, Requirement(written)
        except (InvalidRequirement, RecursionError):
            yield line, f"{written!r} is not a requirement"


def _inline_metadata(text: str) -> re.Match[str] | None:
    # Try each comment once: a plain search would start over at each opening line inside it.
    blocks = (
        _INLINE_METADATA.match(text, each.start()) for each in _OPENING_COMMENT.finditer(text)
    )
    return next(filter(None, blocks), None)


def _inline_requirements(text: str) -> Iterator[tuple[int, str]]:
    if block := _inline_metadata(text):
        if not isinstance(declared := _table(block).get("dependencies", []), list):
            raise TypeError("`dependencies` must be a list")
        for written in map(str, declared):
            yield _line_of(written, block), written


def required_python(file: CodeFile) -> tuple[int, str]:
    """Return the line and the value of PEP 723's `requires-python`, or "" if there is none."""
    text = decode_leniently(file.content) if b"///" in file.content else ""
    if block := _inline_metadata(text):
        with suppress(*_BAD_TOML):
            wanted = _table(block).get("requires-python", "")
            return _line_of("requires-python", block), str(wanted)
    return 1, ""


def _line_of(written: str, block: re.Match[str]) -> int:
    return block.string.count("\n", 0, block.start() + max(block[0].find(written), 0)) + 1


def _table(block: re.Match[str]) -> dict[str, Any]:
    return tomllib.loads(re.sub(r"(?m)^# ?", "", block[1]))


def _requirements_txt(text: str) -> Iterator[tuple[int, str]]:
    """Read a requirements file as pip does: join continued lines, drop comments and options."""
    start, joined = 1, ""
    for number, line in enumerate(f"{text}\n".split("\n"), 1):
        is_comment = line.lstrip().startswith("#")
        if line.endswith("\\") and not is_comment:
            joined += line.strip("\\")
            continue
        whole = joined if is_comment else joined + line
        written = re.split(r"(?:^|\s)(?:#|--?[A-Za-z])", whole, maxsplit=1)[0].strip()
        if written and not _NAMES_NO_DISTRIBUTION.match(written):
            yield start, written
        start, joined = number + 1, ""
