"""Decodes a Markdown file and splits it into frontmatter and body."""

import re
from typing import NamedTuple

from hatch_skills._discovery.frontmatter.spaces import repair_spaces
from hatch_skills._discovery.results import SourceFile
from hatch_skills._discovery.scan.links import RESTORE_LINK, link_as_text
from hatch_skills._model import limits
from hatch_skills._model.problems import Code, FatalProblemError, Problem
from hatch_skills._model.text import decode, decode_leniently, with_lf

FRONTMATTER_EXAMPLE = (
    "start the file with this, and say when to use the skill:\n---\ndescription: Use when ...\n---"
)

# It ends with its line, so that the body keeps the blank lines that open it.
_FENCE = re.compile(r"^-{3,}[^\S\n]*$", re.MULTILINE)

CONFLICT = re.compile(r"^<{7} .*\n(?:(?!={7}$).*\n)*={7}\n(?:.*\n)*?>{7} ", re.MULTILINE)
LFS_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\s+oid sha256:\w{64}\s")
FETCH_LFS = "run `git lfs pull`; in CI, check out with LFS"

_PREAMBLE = re.compile(r"(?:[\s\ufeff]+|<!--.*?-->)*", re.DOTALL)
_SKILL_KEY = re.compile(r"""^["']?(?:name|description)["']? *[:：]""", re.IGNORECASE | re.MULTILINE)
_DESCRIPTION_KEY = re.compile(r"""^["']?description["']? *[:：]""", re.IGNORECASE | re.MULTILINE)


class Document(NamedTuple):
    frontmatter: str
    """The YAML, padded with empty lines so that its line numbers match the file's."""
    body: str
    body_line: int
    banner: str
    is_canonical: bool
    """Whether the file is UTF-8 with LF, starts with its fence, and both fences are just `---`."""


def require_size_within_limit(file: SourceFile) -> None:
    if file.size > limits.MARKDOWN_BYTES:
        raise FatalProblemError(
            Code.LIMIT(
                file.display_path,
                f"a skill's Markdown file is over the limit of {limits.MARKDOWN_BYTES >> 20} MiB",
                "move the details to files under references/",
            )
        )


def read_markdown(file: SourceFile) -> bytes:
    require_size_within_limit(file)
    data = file.read(limits.MARKDOWN_BYTES)
    if LFS_POINTER.match(data):
        cause, fix = "it is a Git LFS pointer, and not the skill", FETCH_LFS
    elif not data.startswith(b"---") and (target := link_as_text(file)):
        cause, fix = f"it is a link to {target} that git checked out as text", RESTORE_LINK
    else:
        return data
    raise FatalProblemError(Code.NO_FRONTMATTER(file.display_path, cause, fix, 1))


def raw_frontmatter(file: SourceFile) -> str | None:
    """Return the unparsed text between a file's fences, or None if it has no opening fence."""
    text = decode_leniently(file.read(2 * limits.FRONTMATTER_BYTES))
    text = text[_preamble_end(text) :]
    return _FENCE.split(text, 2)[1] if _FENCE.match(text) else None


def declares_description(file: SourceFile) -> bool:
    """Whether a page's frontmatter has a `description`."""
    return _DESCRIPTION_KEY.search(raw_frontmatter(file) or "") is not None


def declares_skill_key(file: SourceFile) -> bool:
    """Whether a page's frontmatter has a `name` or a `description`."""
    return _SKILL_KEY.search(raw_frontmatter(file) or "") is not None


def declares_name(file: SourceFile, name: str) -> bool:
    """Whether a page's frontmatter has this `name`."""
    line = rf"""^["']?name["']? *[:：] *["']?{re.escape(name)}["']?\s*$"""
    return re.search(line, raw_frontmatter(file) or "", re.IGNORECASE | re.MULTILINE) is not None


def split(data: bytes, filename: str) -> tuple[Document, list[Problem]]:
    text, problems = repair_spaces(_decode(data, filename), filename)
    start = _preamble_end(text)
    preamble, rest = text[:start], text[start:]
    lines_above = preamble.count("\n")
    if not _FENCE.match(rest):
        raise FatalProblemError(_missing_frontmatter(text, filename, lines_above + 1))
    try:
        _, frontmatter, body = _FENCE.split(rest, 2)
    except ValueError:
        cause, fix = "the frontmatter is never closed", "end it with a line of just ---"
        raise FatalProblemError(
            Code.UNCLOSED_FRONTMATTER(filename, cause, fix, lines_above + 1)
        ) from None
    if len(frontmatter.encode()) - 1 > limits.FRONTMATTER_BYTES:
        cause = f"the frontmatter is over the limit of {limits.FRONTMATTER_BYTES >> 10} KiB"
        fix = "move long text into the body, and close the frontmatter with ---"
        raise FatalProblemError(Code.LIMIT(filename, cause, fix, lines_above + 1))

    if conflict := "<<<<<<< " in frontmatter and CONFLICT.search(rest):
        line = lines_above + rest.count("\n", 0, conflict.start()) + 1
        cause, fix = "the frontmatter has merge conflict markers", "resolve the conflict"
        if conflict.start() <= len(frontmatter):
            raise FatalProblemError(Code.FRONTMATTER_SYNTAX(filename, cause, fix, line))

    banner = preamble.replace("\ufeff", "").strip()
    is_canonical = frontmatter.startswith("\n") and data == f"---{frontmatter}---{body}".encode()
    body_line = lines_above + frontmatter.count("\n") + 2
    document = Document("\n" * lines_above + frontmatter, body[1:], body_line, banner, is_canonical)
    if not banner:
        return document, problems
    cause = "a comment above the frontmatter hides it from other loaders; it ships in the body"
    line = preamble.count("\n", 0, preamble.index("<!--")) + 1
    return document, [
        *problems,
        Code.BANNER_COMMENT(filename, cause, "move the comment below the frontmatter", line),
    ]


def _preamble_end(text: str) -> int:
    preamble = _PREAMBLE.match(text)
    return preamble.end() if preamble else 0


def _decode(data: bytes, filename: str) -> str:
    try:
        return with_lf(decode(data))
    except UnicodeDecodeError as error:
        above = error.object[: error.start].decode(error.encoding, "replace")
        cause, fix = f"it holds the byte {error.object[error.start]:#x}", "save it as UTF-8"
    except UnicodeError:
        above = decode_leniently(data).partition("\0")[0]
        cause, fix = "it holds a NUL", "save it as UTF-8, without NUL characters"
    line = with_lf(above).count("\n") + 1
    problem = Code.ENCODING(filename, f"the file is not UTF-8 text: {cause}", fix, line)
    raise FatalProblemError(problem)


def _missing_frontmatter(text: str, filename: str, first_line: int) -> Problem:
    above, *below = _FENCE.split(text, 2)
    in_code_block = above.count("```") % 2 == 1
    if len(below) == 2 and _SKILL_KEY.search(below[0]) and not in_code_block:
        fence_line = above.count("\n") + 1
        cause = f"there is text above the frontmatter, which starts on line {fence_line}"
        return Code.TEXT_ABOVE_FRONTMATTER(
            filename, cause, "move the text below the frontmatter", first_line
        )
    return Code.NO_FRONTMATTER(
        filename, "the file has no frontmatter, so no description", FRONTMATTER_EXAMPLE, 1
    )
