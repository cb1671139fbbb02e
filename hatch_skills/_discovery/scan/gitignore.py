"""Git's rules for ignored files.

pathspec matches a pattern against a whole path. Git goes folder by folder, so the two differ where
a `!` pattern follows, and only git's way extends to nested `.gitignore` files.
"""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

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


class Patterns:
    """The lines of one `.gitignore`."""

    def __init__(self, lines: Iterable[str]) -> None:
        # The last line that matches decides, and an alternation takes its first.
        rules = [rule for line in lines if (rule := _parse(line))][::-1]
        self._ignores = [not is_negated for _, is_negated, _ in rules]
        self._for_folders = _any_of(regex for regex, _, _ in rules)
        self._for_files = _any_of(_NOTHING if only else regex for regex, _, only in rules)

    def decide(self, path: str, is_folder: bool) -> bool | None:
        """Return whether the path itself is ignored, or None if no line speaks of it."""
        match = (self._for_folders if is_folder else self._for_files).fullmatch(_bytewise(path))
        return self._ignores[match.lastindex - 1] if match and match.lastindex else None


class GitIgnore:
    """The `.gitignore` files at and below `top`. Git's index does not count."""

    def __init__(self, top: Path) -> None:
        self._top = os.path.join(top, "")
        self._state_of = cache(self._enter)

    def ignores(self, path: str, is_folder: bool = False) -> bool:
        if not path.startswith(self._top):
            return False
        return self._is_ignored(path[len(self._top) :].replace(os.sep, "/"), is_folder)

    def _is_ignored(self, inner: str, is_folder: bool) -> bool:
        files = self._state_of(inner.rpartition("/")[0])
        if files is None:
            return True
        decisions = (patterns.decide(inner[start:], is_folder) for start, patterns in files)
        return next((each for each in decisions if each is not None), False)

    def _enter(self, folder: str) -> list[tuple[int, Patterns]] | None:
        """Return the files that apply in a folder, nearest first, or None if it is ignored."""
        if not folder:
            return [*self._read("", ".gitignore"), *self._read("", ".git/info/exclude")]
        if self._is_ignored(folder, is_folder=True):
            return None
        above = self._state_of(folder.rpartition("/")[0]) or []
        return [*self._read(f"{folder}/", ".gitignore"), *above]

    def _read(self, folder: str, name: str) -> list[tuple[int, Patterns]]:
        if not os.path.isfile(path := self._top + folder + name):
            return []
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as stream:
            return [(len(folder), Patterns(stream.read().split("\n")))]


def gitignore_for(root: Path) -> GitIgnore:
    """Return the rules that govern a project."""
    ancestors = [root, *root.parents]
    marked = (
        each for mark in (".git", ".gitignore") for each in ancestors if os.path.exists(each / mark)
    )
    rules = GitIgnore(next(marked, root))
    # A repository that ignores the whole project, such as one in a home folder, is not its own.
    is_foreign = (root / "PKG-INFO").is_file() or rules.ignores(str(root), is_folder=True)
    return GitIgnore(root) if is_foreign else rules


def submodules_around(root: Path) -> frozenset[str]:
    """Return the absolute paths of the submodules of the repository that holds a project."""
    for folder in (root, *root.parents):
        if os.path.isfile(folder / ".gitmodules"):
            text = (folder / ".gitmodules").read_text("utf-8", "surrogateescape")
            paths = re.findall(r'(?m)^\s*path\s*=\s*"?(.*?)"?\s*$', text)
            return frozenset(os.path.normpath(folder / path) for path in paths)
    return frozenset()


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


def _parse(line: str) -> tuple[str, bool, bool] | None:
    """Return the regex, whether the line is negated, and whether it is for folders only."""
    tokens = _tokens(line)
    if not tokens or tokens[0] == "#":
        return None
    if is_negated := tokens[0] == "!":
        tokens = tokens[1:]
    if is_for_folders := tokens[-1:] == ["/"]:
        tokens = tokens[:-1]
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
    return regex, is_negated, is_for_folders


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


def _any_of(regexes: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(f"({regex})" for regex in regexes) or _NOTHING, re.DOTALL | re.ASCII)


def _bytewise(text: str) -> str:
    """To git, `?` is one byte."""
    return text if text.isascii() else text.encode("utf-8", "surrogateescape").decode("latin-1")
