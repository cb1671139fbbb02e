"""Decodes a Markdown file and splits it into header and body."""

import re
from typing import NamedTuple

from frontmatter.default_handlers import YAMLHandler

from hatch_skills._discovery import limits
from hatch_skills._discovery.found import SourceFile
from hatch_skills._discovery.walk import read_at_most
from hatch_skills._model.problems import Code, FatalProblemError, Problem
from hatch_skills._model.text import decode, decode_leniently, encoding_of, with_lf

ENCODING = Code("error", "encoding")
NO_HEADER = Code("error", "no-header")
TEXT_ABOVE = Code("error", "text-above-header")
UNCLOSED = Code("error", "unclosed-header")
BANNER = Code("warning", "banner-comment")

HEADER_TO_PASTE = (
    "start the file with this header, and say when to use the skill:\n"
    "---\ndescription: Use when ...\n---"
)

# python-frontmatter's own fence also swallows the blank lines that open the body.
_FENCE = re.compile(r"^-{3,}[^\S\n]*$", re.MULTILINE)
HANDLER = YAMLHandler(fm_boundary=_FENCE)

_PREAMBLE = re.compile(r"(?:[\s\ufeff]++|<!--.*?-->)*+", re.DOTALL)
_SKILL_KEY = re.compile(r"""^["']?(?:name|description)["']? *[:：]""", re.IGNORECASE | re.MULTILINE)
_DESCRIPTION_KEY = re.compile(r"""^["']?description["']? *[:：]""", re.IGNORECASE | re.MULTILINE)


class Document(NamedTuple):
    header: str
    """The YAML, below as many empty lines as make its line numbers those of the file."""
    body: str
    body_line: int
    banner: str
    is_tidy: bool
    """Whether the file is UTF-8 with LF, and has bare fences from its first byte on."""


def read_markdown(file: SourceFile) -> bytes:
    if file.size > limits.MARKDOWN_BYTES:
        raise FatalProblemError(
            limits.LIMIT(
                file.shown,
                f"a skill's Markdown file is over the limit of {limits.MARKDOWN_BYTES >> 20} MiB",
                "move the details to files under references/",
            )
        )
    return read_at_most(file, limits.MARKDOWN_BYTES)


def declares_description(file: SourceFile) -> bool:
    """Whether a README or the like is meant as a skill, however broken its header is."""
    data = read_at_most(file, 2 * limits.HEADER_BYTES)
    text = decode_leniently(data)
    text = text[_preamble_end(text) :]
    return bool(_FENCE.match(text) and _DESCRIPTION_KEY.search(_FENCE.split(text, 2)[1]))


def split(data: bytes, shown: str) -> tuple[Document, list[Problem]]:
    text = _decode(data, shown)
    start = _preamble_end(text)
    preamble, rest = text[:start], text[start:]
    lines_above = preamble.count("\n")
    if not HANDLER.detect(rest):
        raise FatalProblemError(_missing_header(text, shown, lines_above + 1))
    try:
        header, body = HANDLER.split(rest)
    except ValueError:
        cause, fix = "the header is never closed", "end it with a line that holds only ---"
        raise FatalProblemError(UNCLOSED(shown, cause, fix, lines_above + 1)) from None
    if len(header.encode()) - 1 > limits.HEADER_BYTES:
        cause = f"the header is over the limit of {limits.HEADER_BYTES >> 10} KiB"
        fix = "move long text into the body, and check that the header is closed with ---"
        raise FatalProblemError(limits.LIMIT(shown, cause, fix, lines_above + 1))

    banner = preamble.replace("\ufeff", "").strip()
    is_tidy = header.startswith("\n") and data == f"---{header}---{body}".encode()
    body_line = lines_above + header.count("\n") + 2
    document = Document("\n" * lines_above + header, body[1:], body_line, banner, is_tidy)
    if not banner:
        return document, []
    cause = "a comment above the header hides it from other loaders; it ships below the header"
    line = preamble.count("\n", 0, preamble.index("<!--")) + 1
    return document, [BANNER(shown, cause, "move the comment below the header", line)]


def _preamble_end(text: str) -> int:
    preamble = _PREAMBLE.match(text)
    return preamble.end() if preamble else 0


def _decode(data: bytes, shown: str) -> str:
    try:
        return with_lf(decode(data))
    except UnicodeDecodeError as error:
        codec = "utf-16" if encoding_of(data) == "utf-16" else "utf-8"
        line = with_lf(error.object[: error.start].decode(codec, "replace")).count("\n") + 1
        byte = error.object[error.start]
        cause = f"the file is not UTF-8 text: it holds {f'the byte {byte:#x}' if byte else 'a NUL'}"
        fix = "save it as UTF-8" + ("" if byte else ", without NUL characters")
        raise FatalProblemError(ENCODING(shown, cause, fix, line)) from None


def _missing_header(text: str, shown: str, first_line: int) -> Problem:
    above, *below = _FENCE.split(text, 2)
    in_code_block = above.count("```") % 2 == 1
    if len(below) == 2 and _SKILL_KEY.search(below[0]) and not in_code_block:
        header_line = above.count("\n") + 1
        cause = f"there is text above the header, which starts on line {header_line}"
        return TEXT_ABOVE(shown, cause, "move the text below the header", first_line)
    return NO_HEADER(shown, "the file has no header, so no description", HEADER_TO_PASTE, 1)
