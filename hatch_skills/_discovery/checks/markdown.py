"""Tells the prose of a Markdown text from its code."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})(.*)")
_LIST_ITEM = re.compile(r" *(?:[-*+]|\d+[.)])\s")
CODE_SPAN = re.compile(r"(?<!`)(`{1,9})(?!`)(?:[^\n]|\n(?!\n)){1,1000}?(?<!`)\1(?!`)")
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def without_code(body: str) -> str:
    """Return the text with code and comments blanked, and every line still in its place."""
    prose = "\n".join(outside_code_blocks(body.split("\n")))
    for pattern in (CODE_SPAN, _HTML_COMMENT):
        prose = pattern.sub(lambda match: " " + "\n" * match[0].count("\n"), prose)
    return prose


def outside_code_blocks(lines: list[str]) -> Iterator[str]:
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
