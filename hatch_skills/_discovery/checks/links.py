"""Finds relative links that lead nowhere once the skill has shipped.

A false warning costs more than a missed one, so examples in code and placeholders are passed over.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from hatch_skills._model.problems import Code, Problem
from hatch_skills._model.text import did_you_mean

# Each starts with a literal, which lets the regex engine skip through a long text.
_LINKS = (
    re.compile(
        r"""\]\([ ]{0,9}(?:<([^<>\n]{1,500})>|((?:[^\s()]|\([^\s()]{0,99}\)){1,500}+))"""
        r"""(?=[ ]{0,9}(?:\)|["'(]))"""
    ),
    re.compile(r"""\n {0,3}\[(?!\^)[^\[\]\n]{1,200}\]: +<?([^\s<>]{1,500})>? *(?=["'(]|\n|\Z)"""),
    re.compile(r"""<(?:a|img) [^<>]{0,500}?\b(?:href|src)=["']([^"'<>\n]{1,500})["']"""),
)
_NOT_RELATIVE = re.compile(r"[a-zA-Z][\w+.-]*:|[/#~@]|www\.")
_PLACEHOLDER = re.compile(r"[{}<>$*|\[\]\"`]|\.\.\.|…|\bpath/to/")
_NAMES_A_FILE = re.compile(r"/|\.[A-Za-z][A-Za-z0-9]{0,9}\Z")
_FENCE = re.compile(r"[\s>]*+(?:(?:[-*+]|\d+[.)]) +)?(`{3,}+(?=[^`]*$)|~{3,})(.*)")
_LIST_ITEM = re.compile(r" *(?:[-*+]|\d+[.)])\s")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,9}+)(?!`)(?:[^\n]|\n(?!\n)){1,1000}?(?<!`)\1(?!`)")
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_MAX_REPORTED = 200


def broken(body: str, shipped: Iterable[str], filename: str, first_line: int) -> Iterator[Problem]:
    """One warning for each target, at its first mention."""
    paths = {path for _, path in _targets(body)} if "]" in body or "<" in body else set()
    if not paths:
        return
    known = {".", *shipped}
    known |= {path[:end] for path in known for end, char in enumerate(path) if char == "/"}
    if paths <= known:
        return
    prose = _without_code(body)
    missing: dict[str, int] = {}
    for position, path in sorted(_targets(prose)):
        if path not in known:
            missing.setdefault(path, position)
    for number, (path, position) in enumerate(missing.items()):
        line = first_line + prose.count("\n", 0, position)
        if number == _MAX_REPORTED:
            cause = f"from here on, {len(missing) - number:,} more links lead nowhere"
            yield Code.BROKEN_LINK(filename, cause, "fix the links above, and check again", line)
            return
        if path.partition("/")[0] == "..":
            cause = f"the link to {path} leads outside the skill, where a model cannot follow it"
            yield Code.BROKEN_LINK(
                filename, cause, "copy the file into the skill, or name the skill", line
            )
        else:
            hint = did_you_mean(path, known) if len(known) * len(missing) < 5000 else ""
            cause = f"the link to {path} leads to no file that ships with the skill"
            yield Code.BROKEN_LINK(
                filename, cause, f"add the file, or correct the link.{hint}", line
            )


def _targets(text: str) -> Iterator[tuple[int, str]]:
    for pattern in _LINKS:
        for match in pattern.finditer(text):
            group = match.lastindex or 0
            target = re.split("[#?]", match[group], maxsplit=1)[0]
            if _NOT_RELATIVE.match(target) or _PLACEHOLDER.search(target):
                continue
            if _NAMES_A_FILE.search(target) and text[match.start() - 1] != "\\":
                unescaped = re.sub(r"\\([_() #&-])", r"\1", target)
                yield match.start(group), posixpath.normpath(unquote(unescaped))


def _without_code(body: str) -> str:
    """The text with code and comments blanked, and every line still in its place."""
    prose = "\n".join(_outside_code_blocks(body.split("\n")))
    for pattern in (_CODE_SPAN, _HTML_COMMENT):
        prose = pattern.sub(lambda match: " " + "\n" * match[0].count("\n"), prose)
    return prose


def _outside_code_blocks(lines: list[str]) -> Iterator[str]:
    fences: list[str] = []
    in_list, may_start_code = False, True
    for line in lines:
        if (fence := _FENCE.match(line)) and (not fences or fence[1].startswith(fences[-1])):
            # Authors nest examples without lengthening the outer fence: ```md, ```sh, ```, ```.
            if fences and not fence[2].strip():
                fences.pop()
            else:
                fences.append(fence[1])
            yield ""
        elif fences or (may_start_code and not in_list and line.startswith(("    ", "\t"))):
            yield ""
        else:
            may_start_code = not line.strip() or line.startswith("#")
            if _LIST_ITEM.match(line):
                in_list = True
            elif line[:1].strip():
                in_list = False
            yield line
