"""The patterns of a `.gitignore`, matched as git matches them.

pathspec matches a pattern against a whole path. Git goes folder by folder, so the two differ where
a `!` pattern follows, and only git's way extends to nested `.gitignore` files.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

_TOKEN = re.compile(
    r"\\.|\*+|\[[!^]?(?:\[:\w+:\]|\\.|[^\\])(?:\[:\w+:\]|\\.|[^]\\])*\]|.", re.DOTALL
)
_CLASS_MEMBER = re.compile(r"\[:(\w+):\]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_NAMED_CLASSES = {
    "alnum": "0-9A-Za-z", "alpha": "A-Za-z", "blank": r" \t", "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9", "graph": "!-~", "lower": "a-z", "print": " -~", "punct": r"!-/:-@\[-`{-~",
    "space": r"\s", "upper": "A-Z", "xdigit": "0-9A-Fa-f",
}  # fmt: skip
_NOTHING = "(?!)"


class _Rule(NamedTuple):
    regex: str
    is_negated: bool
    is_for_folders: bool


class Patterns:
    """The lines of one `.gitignore`."""

    def __init__(self, lines: Iterable[str], ignores_case: bool = False) -> None:
        # In git the last matching line wins, and in a regex the first alternative, so reverse them.
        self._rules = [rule for line in lines if (rule := _parse(line))][::-1]
        for_files = (_NOTHING if rule.is_for_folders else rule.regex for rule in self._rules)
        self._for_files = _any_of(for_files, ignores_case)
        self._for_folders = _any_of((rule.regex for rule in self._rules), ignores_case)

    def decide(self, path: str, is_folder: bool) -> bool | None:
        """Return whether the path itself is ignored, or None if no line matches it."""
        match = (self._for_folders if is_folder else self._for_files).fullmatch(_bytewise(path))
        if match is None or match.lastindex is None:
            return None
        return not self._rules[match.lastindex - 1].is_negated


def escape(path: str) -> str:
    """Return a pattern that matches just this path."""
    return "/" + re.sub(r"[][*?\\]| \Z", r"\\\g<0>", path)


def is_malformed(line: str) -> bool:
    """Whether a line is a `!` with no pattern, or ends in a backslash that escapes nothing."""
    tokens = _tokens(line)
    return tokens[:1] != ["#"] and (tokens == ["!"] or tokens[-1:] == ["\\"])


def _tokens(line: str) -> list[str]:
    tokens: list[str] = _TOKEN.findall(_bytewise(line))
    while tokens[-1:] == [" "]:
        tokens.pop()
    return tokens


def _parse(line: str) -> _Rule | None:
    tokens = _tokens(line)
    if not tokens or tokens[0] == "#":
        return None
    if is_negated := tokens[0] == "!":
        tokens = tokens[1:]
    if is_for_folders := tokens[-1:] == ["/"]:
        tokens = tokens[:-1]
    return _Rule(_regex_of(tokens), is_negated, is_for_folders)


def _regex_of(tokens: list[str]) -> str:
    # A pattern with a slash is anchored, and any other matches at every depth.
    regex = "" if any("/" in token for token in tokens) else "(?:.*/)?"
    if tokens[:1] == ["/"]:
        tokens = tokens[1:]
    tokens = ["/", *tokens, "/"]
    skips_slash = False
    for at, token in enumerate(tokens[1:-1], 1):
        if skips_slash:
            skips_slash = False
        elif token.startswith("**") and tokens[at - 1] == tokens[at + 1] == "/":
            skips_slash = at + 2 < len(tokens)
            regex += "(?:.*/)?" if skips_slash else ".*"
        else:
            regex += _translate(token)
    return regex


def _translate(token: str) -> str:
    if token[0] == "*":
        return "[^/]*"
    if token[0] != "[":
        return {"?": "[^/]", "\\": _NOTHING}.get(token, re.escape(token[-1]))
    is_negated = token[1:2] in ("!", "^")
    members = ""
    for name, first, last in _CLASS_MEMBER.findall(token[2:-1] if is_negated else token[1:-1]):
        members += _NAMED_CLASSES.get(name, "") if name else re.escape(first)
        members += f"-{re.escape(last)}" if last > first else ""
    if not members:
        return _NOTHING
    return f"(?!/)[^{members}]" if is_negated else f"(?!/)[{members}]"


def _any_of(regexes: Iterable[str], ignores_case: bool) -> re.Pattern[str]:
    flags = re.DOTALL | re.ASCII | (re.IGNORECASE if ignores_case else 0)
    return re.compile("|".join(f"({regex})" for regex in regexes) or _NOTHING, flags)


def _bytewise(text: str) -> str:
    """Return text with one character for each UTF-8 byte, because git's `?` matches a byte."""
    return text if text.isascii() else text.encode("utf-8", "surrogateescape").decode("latin-1")
