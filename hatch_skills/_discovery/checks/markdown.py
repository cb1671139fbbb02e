"""Separates the prose of a Markdown text from its code."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})(.*)")
_QUOTE = re.compile(r" {0,3}> ?")
# After five spaces or more, the item's content starts at the second, and is code.
_LIST_ITEM = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)])(?: {1,4}(?! )| |$)")
_MAX_NESTING = 32
CODE_SPAN = re.compile(r"(?<!`)(`{1,9})(?!`)(?:[^\n]|\n(?!\n)){1,1000}?(?<!`)\1(?!`)")
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def without_code(body: str) -> str:
    """Return the text with code and HTML comments blanked out. Line numbers stay the same."""
    prose = "\n".join(outside_code_blocks(body.split("\n")))
    for pattern in (CODE_SPAN, _HTML_COMMENT):
        prose = pattern.sub(lambda match: " " + "\n" * match[0].count("\n"), prose)
    return prose


def outside_code_blocks(lines: list[str]) -> Iterator[str]:
    """Yield each line, with "" in place of the lines of fenced and indented code blocks."""
    fences: list[str] = []
    blocks = _Blocks()
    for line in lines:
        is_indented_code = not fences and blocks.is_indented_code(line)
        if (fence := _FENCE.match(line)) and (not fences or fence[1].startswith(fences[-1])):
            # Authors nest examples without lengthening the outer fence: ```md, ```sh, ```, ```.
            if fences and not fence[2].strip():
                fences.pop()
            else:
                fences.append(fence[1])
            blocks.in_paragraph = False
            yield ""
        else:
            yield "" if fences or is_indented_code else line


class _Blocks:
    """Tracks the open block quotes and list items, because indentation is relative to them."""

    def __init__(self) -> None:
        self.in_paragraph = False
        self._open: list[int] = []
        """For each open block: the indentation of a list item's content, or 0 for a quote."""

    def is_indented_code(self, line: str) -> bool:
        rest, continued = self._continue(line.expandtabs(4))
        opened: list[int] = []
        while len(continued) + len(opened) < _MAX_NESTING and (
            mark := _QUOTE.match(rest) or _LIST_ITEM.match(rest)
        ):
            opened.append(0 if mark.re is _QUOTE else mark.end())
            rest = rest[mark.end() :]
        # A paragraph may continue without the markers of the blocks around it.
        continues_paragraph = self.in_paragraph and not opened and rest.strip() != ""
        is_code = not continues_paragraph and rest.startswith("    ")
        if not continues_paragraph:
            self._open = continued + opened
        self.in_paragraph = not is_code and rest.strip()[:1] not in ("", "#")
        return is_code

    def _continue(self, line: str) -> tuple[str, list[int]]:
        """Strip the markers of the open blocks from a line. Return the rest and those blocks."""
        for depth, width in enumerate(self._open):
            if width and not line[:width].strip():
                line = line[width:]
            elif not width and (mark := _QUOTE.match(line)):
                line = line[mark.end() :]
            else:
                return line, self._open[:depth]
        return line, self._open
