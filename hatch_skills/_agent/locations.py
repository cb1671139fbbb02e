"""Writes a skill's real folder into its instructions, so that their commands run as they stand."""

import posixpath
import re
from collections import Counter

from hatch_skills._model.names import PLACEHOLDER, ancestors, expand_placeholders
from hatch_skills._model.skill import Skill
from hatch_skills._model.text import printable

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
_FOLDER_WORDS = "(?:-(?:base|dir|directory|folder|home|location|path|root))"


def with_folder(skill: Skill, folder: str) -> str:
    """Return the instructions, with `folder` in place of each way to spell the skill's folder."""
    rewriter = _Rewriter(skill, folder)
    return expand_placeholders(_PATH.sub(rewriter.rewrite, skill.instructions), folder, skill.name)


def how_to_import(skill: Skill) -> str:
    """Return the advice on importing the skill's Python modules, or "" if it has none."""
    counts = Counter(posixpath.dirname(path) for path in skill.files if path.endswith(".py"))
    if not counts:
        return ""
    home = min(counts, key=lambda each: (each != "scripts", each.count("/"), -counts[each]))
    if not home:
        return "To import its Python modules, put the folder in PYTHONPATH."
    return (
        f"Its Python modules are in {printable(home)}/: to import them, put that subfolder and the "
        "skill's folder in PYTHONPATH."
    )


class _Rewriter:
    def __init__(self, skill: Skill, folder: str) -> None:
        self._name = skill.name
        self._folder = folder
        self._own = set(skill.files)
        for path in skill.files:
            self._own.update(ancestors(path))

    def rewrite(self, match: re.Match[str]) -> str:
        path, text = match[0], match.string
        before = text[max(match.start() - 3, 0) : match.start()]
        after = text[match.end() : match.end() + 1]
        if match["url"] or not self._may_lead_here(path, before, after):
            return path
        parts = re.split(r"/(?![^<]*>)", path)
        folder = f'"{self._folder}"' if path.startswith('"') else self._folder
        for count in range(1, len(parts) + 1):
            start, rest = parts[:count], "/".join(parts[count:])
            is_placeholder = count == 1 and self._is_placeholder(start[0])
            if (is_placeholder or start[-1] == self._name) and self._is_own(rest):
                return f"{folder}/{rest}"
            is_certain = is_placeholder or start[-2:] == ["skills", self._name]
            if is_certain and before == "cd " and not rest:
                return folder
        return path

    def _may_lead_here(self, path: str, before: str, after: str) -> bool:
        """Rule out `../` paths, URLs, globs, ends of longer paths, and paths within the skill."""
        if "/" not in path and before != "cd ":
            return False
        if "../" in path or _HOST.match(path) or self._is_own(path.removeprefix("./")):
            return False
        if path.endswith("/") and after and after in "*?[{<$":
            return False
        is_continued = any(_CONTINUED_PATH.fullmatch(before[-n:] + path[:1]) for n in (1, 2))
        return not is_continued and not before.endswith("@")

    def _is_own(self, path: str) -> bool:
        """Whether a path is a file or folder of the skill, perhaps with a sentence's rest on it."""
        in_ascii = re.split(r"(?<=[^/])[^\0-\x7f]", path, maxsplit=1)[0]
        return path.rstrip("./") in self._own or in_ascii.rstrip(".") in self._own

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
