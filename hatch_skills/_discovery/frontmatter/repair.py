"""Quotes the values that an author meant as text and YAML does not read as text.

Every repair keeps the number of lines, so that later messages have the right line numbers.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from hatch_skills._discovery.frontmatter.fields import SPEC_KEYS
from hatch_skills._discovery.frontmatter.yaml_tree import is_well_formed
from hatch_skills._model.problems import Code, Problem

_ENTRY = re.compile(r"(?P<lead>(?P<indent> *(?:- +)*)(?P<key>\w[\w./ -]*):(?= |\t|$))(?P<value>.*)")
_COMMENT = re.compile(r"(?:^|(?<=[ \t]))#+(?:[ \t].*)?$")
_HASH_WORD = re.compile(r"(?<!\S)#+[^\s#]\S*")
_COLON = re.compile(r":(?:\s|$)")
_BLOCK_SCALAR = re.compile(r"[|>][-+0-9]*(?:\s|$)")
_TEXT_AFTER_QUOTES = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'(?!'))\s*[^\s#]""")
_ALIAS = re.compile(r"\*[\w-]+")


class _KeyValue(NamedTuple):
    """A `key: value` line with the more deeply indented lines that continue its value."""

    start: int
    lead: str
    key: str
    lines: list[str]

    def text(self) -> str:
        """Return the value folded like a plain scalar, without `# comments` but with `#words`."""
        stripped = [_COMMENT.sub("", line).strip(" \t") for line in self.lines]
        kept = [new for new, old in zip(stripped, self.lines, strict=True) if new or "#" not in old]
        folded = "\n".join(kept).strip("\n")
        return re.sub(r"\n(\n*)", lambda match: match[1] or " ", folded)

    def quote_in(self, lines: list[str]) -> None:
        comments = [match[0] for line in self.lines if (match := _COMMENT.search(line))]
        quoted = " ".join([self.lead, json.dumps(self.text(), ensure_ascii=False), *comments])
        lines[self.start : self.start + len(self.lines)] = [quoted] + [""] * (len(self.lines) - 1)


def quote_text_values(frontmatter: str, filename: str) -> tuple[str, list[Problem]]:
    """Repair frontmatter that does not parse, by quoting the values that are meant as text."""
    lines, problems = frontmatter.split("\n"), []
    for entry in list(_entries(lines)):
        if reason := _why_not_yaml(entry):
            entry.quote_in(lines)
            cause = f"the value of `{entry.key}` {reason}, which is not valid YAML; read as text"
            problems.append(
                Code.UNQUOTED_VALUE(filename, cause, "put the value in quotes", entry.start + 1)
            )
    return "\n".join(lines), problems


def keep_hash_words(frontmatter: str, line: int, filename: str) -> tuple[str, list[Problem]]:
    """Quote the description on `line` if YAML would take a `#word` in it for a comment."""
    lines = frontmatter.split("\n")
    entry = next(_entries(lines, line - 1), None)
    if entry is None or entry.start != line - 1 or not _is_plain(entry.text()):
        return frontmatter, []
    if word := _HASH_WORD.search(entry.text()):
        entry.quote_in(lines)
        cause = f"YAML would end the description at {word[0]!r}, as a comment; it is kept as text"
        return "\n".join(lines), [
            Code.HASH_IN_DESCRIPTION(filename, cause, "put the description in quotes", line)
        ]
    for number, text in enumerate(entry.lines, line):
        if (comment := _COMMENT.search(text)) and text[: comment.start()].strip():
            cause = f"{comment[0]!r} is a YAML comment, and not part of the description"
            fix = "to keep it, put the description in quotes; if not, give it a line of its own"
            return frontmatter, [Code.HASH_IN_DESCRIPTION(filename, cause, fix, number)]
    return frontmatter, []


def _entries(lines: list[str], start: int = 0) -> Iterator[_KeyValue]:
    while start < len(lines):
        match, end = _ENTRY.match(lines[start]), start + 1
        # A key with no value opens a map or a list, but a description can only be text.
        if match and (
            match["value"].strip()[:1] not in ("", "#", "&")
            or (match["key"].lower() == "description" and not match["indent"])
        ):
            deeper = " " * (len(match["indent"]) + 1)
            while end < len(lines) and (lines[end].startswith(deeper) or not lines[end].strip()):
                end += 1
            value = [match["value"], *lines[start + 1 : end]]
            yield _KeyValue(start, match["lead"], match["key"].strip(), value)
        start = end


def _why_not_yaml(entry: _KeyValue) -> str | None:
    text = entry.text()
    if not text or _BLOCK_SCALAR.match(text) or _swallows_a_key(entry):
        return None
    if text.startswith("{{") or (text.startswith("!") and not text.startswith("!!")):
        return f"starts with `{text[0]}`"
    if is_well_formed("key:" + "\n".join(entry.lines)):
        return None
    if _is_plain(text):
        if _COLON.search(text):
            return "holds an unquoted `: `"
        return "holds an unquoted `#`" if _HASH_WORD.search(text) else None
    return f"starts with `{text[0]}`" if _is_meant_as_text(text) else None


def _is_plain(text: str) -> bool:
    return text[:1] not in "\"'[]{}|>&*!%@`," and not text.startswith(("- ", "? "))


def _is_meant_as_text(text: str) -> bool:
    """Whether an invalid value is meant as text, and is not YAML with an unclosed quote or list."""
    if text[0] in "\"'":
        return _TEXT_AFTER_QUOTES.match(text) is not None
    if text[0] in "[{":
        return text.count("[") == text.count("]") and text.count("{") == text.count("}")
    return not _ALIAS.fullmatch(text) and not text.startswith("!!")


def _swallows_a_key(entry: _KeyValue) -> bool:
    """Whether a continuation line is really a key of the specification with a stray indent."""
    matches = map(_ENTRY.match, entry.lines[1:])
    return any(match and match["key"] in SPEC_KEYS for match in matches)
