"""Writes a skill's real folder into its instructions, so that their commands run as they stand."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from hatch_skills._model.names import PLACEHOLDER, ancestors, expand_placeholders, parent
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._model.text import printable
from hatch_skills._runner.interpreters import is_script

# A part of a path that stands for a folder, such as "$HOME", $(pwd), <skill dir> or {{root}}.
_VARIABLE = r"""
    "\$\{?\w+\}?" | \$\([^()\n]{1,80}\) | \$?\{\{?[^{}\n]{1,60}\}\}? | <[^<>\n]{1,60}>
    | \[[\w\ -]{1,60}\] | %\w+% | \$(?:env:)?\w+
"""
# The first part is ASCII, because Chinese and Japanese put no space before a path. A later part
# may go on after a space, as in "Application Support".
_PATH = re.compile(
    rf"""
    (?P<url> ://[^\s"'`)>]* )
    | (?: (?:{_VARIABLE})(?=/) | (?<=cd\ )(?:{_VARIABLE})(?![\w-]) | \b[A-Za-z]:(?=/[^/])
        | [A-Za-z0-9_.~][A-Za-z0-9_.~-]* | (?=/) )
      (?: / (?: (?:{_VARIABLE})(?=/) | (?: [\w.~@+-] | \\\  | \ (?=[A-Z][a-z]+/) )* ) )*
    """,
    re.VERBOSE,
)
_HOST = re.compile(r"[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}/")
_CONTINUED_PATH = re.compile(r"""(?:[\w*?)}\]]|\S["'])/""")
_SAYS_SKILL = re.compile(rf"(?i:skill)|{PLACEHOLDER}")
_FOLDER_WORDS = "(?:-(?:base|dir|directory|folder|home|location|path|root))"


def with_folder(skill: Skill, folder: str) -> str:
    """Return the instructions, with `folder` in place of each way to spell the skill's folder."""
    rewriter = _Rewriter(skill)
    text = _PATH.sub(lambda match: rewriter.rewrite(match, folder), skill.instructions)
    return expand_placeholders(text, folder, skill.name)


def how_to_import(skill: Skill) -> str:
    """Return the advice on importing the skill's Python modules, or "" if it has none."""
    counts = Counter(parent(path) for path in skill.files if path.endswith(".py"))
    if not counts:
        return ""
    home = min(counts, key=lambda each: (each != "scripts", each.count("/"), -counts[each]))
    if not home:
        return "To import its Python modules, put the folder in PYTHONPATH."
    return (
        f"Its Python modules are in {printable(home)}/: to import them, put that subfolder and the "
        "skill's folder in PYTHONPATH."
    )


class _Reading(NamedTuple):
    """A path, taken as a spelling of the skill's folder and then a path within the skill."""

    spelling: str
    rest: str
    is_certain: bool
    """False if the spelling only bears the skill's name, as /etc/nginx or $KAFKA_HOME may."""


class _Rewriter:
    def __init__(self, skill: Skill) -> None:
        self._name = skill.name
        self._own = set(skill.files)
        for path in skill.files:
            self._own.update(ancestors(path))
        self._proven: set[str] = set()
        """The spellings that lead to one of the skill's scripts somewhere in the text."""
        for match in _PATH.finditer(skill.instructions):
            for spelling, rest, _ in self._readings(match):
                path = self._own_path(rest)
                if path in skill.files and is_script(content_of(skill).file(path)):
                    self._proven.add(spelling)

    def rewrite(self, match: re.Match[str], folder: str) -> str:
        if match[0].startswith('"'):
            folder = f'"{folder}"'
        for spelling, rest, is_certain in self._readings(match):
            if is_certain or spelling in self._proven:
                return f"{folder}/{rest}" if rest else folder
        return match[0]

    def _readings(self, match: re.Match[str]) -> Iterator[_Reading]:
        path, text = match[0], match.string
        before = text[max(match.start() - 3, 0) : match.start()]
        after = text[match.end() : match.end() + 1]
        if match["url"] or not self._may_lead_here(path, before, after):
            return
        parts = re.split(r"/(?![^<]*>)", path)
        for count in range(1, len(parts) + 1):
            start, rest = parts[:count], "/".join(parts[count:])
            if not self._own_path(rest) and (rest or before != "cd "):
                continue
            if start[-1] == self._name:
                yield _Reading("/".join(start), rest, start[-2:-1] == ["skills"])
            elif count == 1 and self._is_placeholder(start[0]):
                yield _Reading(start[0], rest, bool(_SAYS_SKILL.search(start[0])))

    def _may_lead_here(self, path: str, before: str, after: str) -> bool:
        """Rule out `../` paths, URLs, globs, ends of longer paths, and paths within the skill."""
        if "/" not in path and before != "cd ":
            return False
        if "../" in path or _HOST.match(path) or self._own_path(path.removeprefix("./")):
            return False
        if path.endswith("/") and after and after in "*?[{<$":
            return False
        is_continued = any(_CONTINUED_PATH.fullmatch(before[-n:] + path[:1]) for n in (1, 2))
        return not is_continued and not before.endswith("@")

    def _own_path(self, text: str) -> str:
        """Return the skill's file or folder that a path names, or "". A sentence may follow it."""
        in_ascii = re.split(r"(?<=[^/])[^\0-\x7f]", text, maxsplit=1)[0]
        for path in (text.rstrip("./"), in_ascii.rstrip(".")):
            if path in self._own:
                return path
        return ""

    def _is_placeholder(self, part: str) -> bool:
        if re.fullmatch(PLACEHOLDER, part):
            return True
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", part.removeprefix("$env:"))
        words = "-".join(re.findall(r"[^\W_]+", spaced.lower()))
        # Without brackets or a dollar sign, "skill" alone may be a real folder.
        repeat = "+" if part[:1].isalnum() else "*"
        lead = "(?:(?:absolute|claude|current|path|the|this|to)-)*"
        subject = f"(?:skill|{re.escape(self._name)}(?:-skill)?)"
        return re.fullmatch(f"{lead}{subject}{_FOLDER_WORDS}{repeat}", words) is not None
