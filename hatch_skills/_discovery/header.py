"""Parses a header, repairs it where that is safe, and explains it where it is not."""

import re

import yaml

from hatch_skills._discovery import repairs, yaml_tree
from hatch_skills._discovery.fields import SPEC_KEYS
from hatch_skills._discovery.yaml_tree import Tree
from hatch_skills._model.problems import Code, FatalProblemError, Problem

SYNTAX = Code("error", "header-syntax")
NOT_A_MAPPING = Code("error", "not-a-mapping")
FULL_WIDTH_COLON = Code("error", "full-width-colon")
TAB_INDENT = Code("error", "tab-indent")

_FORBIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
# Line breaks to YAML 1.1 and ordinary characters to 1.2, and a stray byte order mark.
_DISPUTED = re.compile("[\x85\u2028\u2029\ufeff]")
_NOT_PORTABLE = re.compile(
    r"""[\t\x85\u2028\u2029\ufeff]|---|^[ -]*\? |[:-] +[|>][-+0-9]*#""", re.MULTILINE
)
_FULL_WIDTH = re.compile(r" *([\w-]++) *：")
# Pasting from a web page brings no-break spaces, and an input method ideographic ones.
_ODD_SPACE = re.compile(r" *(?:[\w-]++:?)?([^\S \t])")
_SWALLOWED_KEY = re.compile(rf"[^\S ]|(?i:{'|'.join(SPEC_KEYS)})(?:\s*[:：]|[^\S ]$)")
_NO_SPACE = re.compile(r" *([\w-]++):\S")


def parse(header: str, shown: str) -> tuple[Tree, list[Problem]]:
    """The header as a tree whose value is a dict, and the repairs that this took."""
    if forbidden := _FORBIDDEN.search(header):
        raise FatalProblemError(_invisible(header, forbidden, shown))
    problems: list[Problem] = []
    repaired = header
    try:
        tree = yaml_tree.load(header, shown)
    except yaml.YAMLError:
        repaired, problems = repairs.quote_text_values(header, shown)
        tree = _load_or_explain(repaired, shown)
    _require_mapping(tree, repaired, shown)

    if "#" in repaired and (line := _description_line(tree)):
        with_hashes, notes = repairs.keep_hash_words(repaired, line, shown)
        problems += notes
        if with_hashes != repaired:
            repaired, tree = with_hashes, _load_or_explain(with_hashes, shown)
    if repaired != header or _NOT_PORTABLE.search(header) or _ends_in_line_break(tree):
        tree.is_portable = False
    return tree, problems


def _description_line(tree: Tree) -> int | None:
    key = next((key for key in tree.value if key.lower() == "description"), "")
    key = "description" if "description" in tree.value else key
    return tree.key_lines.get(key) if isinstance(tree.value.get(key), yaml_tree.Plain) else None


def _ends_in_line_break(tree: Tree) -> bool:
    """Loaders differ on whether the line break before the closing fence belongs to a block."""
    last = tree.scalars[-1] if tree.scalars else None
    return last is not None and last.style in ("|", ">") and last.value.endswith("\n")


def _load_or_explain(header: str, shown: str) -> Tree:
    try:
        return yaml_tree.load(header, shown)
    except yaml.YAMLError as error:
        raise FatalProblemError(_explain(error, header, shown)) from None


def _require_mapping(tree: Tree, header: str, shown: str) -> None:
    if tree.value is None:
        tree.value = {}
    if isinstance(tree.value, dict):
        # These parse, though not as meant: `description：a: b` and an indented `author：me`.
        suspects = [line for key, line in tree.key_lines.items() if _SWALLOWED_KEY.match(key)]
        if isinstance(metadata := tree.value.get("metadata"), str) and "：" in metadata:
            suspects.append(tree.key_lines.get("metadata", 0) + 1)
        if suspects and (slip := _slip(header, suspects, shown)):
            raise FatalProblemError(slip)
        return
    first = header.count("\n", 0, len(header) - len(header.lstrip())) + 1
    what = "a list" if isinstance(tree.value, list) else "plain text"
    raise FatalProblemError(
        _slip(header, [first], shown)
        or NOT_A_MAPPING(
            shown,
            f"the header is {what}, not `key: value` lines",
            "write it like `description: Use when ...`",
            first,
        )
    )


def _explain(error: yaml.YAMLError, header: str, shown: str) -> Problem:
    if disputed := _DISPUTED.search(header):
        return _invisible(header, disputed, shown)
    context, spot = (getattr(error, name, None) for name in ("context_mark", "problem_mark"))
    last_line = header.rstrip().count("\n") + 1
    line = min(spot.line + 1, last_line) if spot else last_line
    began = context.line + 1 if context else line
    doing = getattr(error, "context", None) or ""
    # An unfinished key, quote or list is noticed lines later; the fault is where it began.
    culprit = began if re.search("simple key|quoted|flow", doing) else line
    cause = " ".join(filter(None, [getattr(error, "problem", str(error)), doing]))
    return _slip(header, [culprit, line, line - 1], shown) or SYNTAX(
        shown,
        f"the header is not valid YAML: {cause}",
        "check the quotes, brackets and indentation here, and that --- closes the header",
        culprit,
    )


def _slip(header: str, suspects: list[int], shown: str) -> Problem | None:
    """A well-known typing slip on one of these lines."""
    lines = header.split("\n")
    for number in suspects:
        text = lines[number - 1] if 0 < number <= len(lines) else ""
        if text.lstrip(" ").startswith("\t"):
            return TAB_INDENT(shown, "the line is indented with a tab", "use spaces", number)
        if key := _FULL_WIDTH.match(text):
            cause = f"a full-width colon (：) follows `{key[1]}`"
            fix = f"type an ASCII colon and a space: `{key[1]}: ...`"
            return FULL_WIDTH_COLON(shown, cause, fix, number)
        if space := _ODD_SPACE.match(text):
            cause = f"U+{ord(space[1]):04X} looks like a space, but YAML does not take it for one"
            return SYNTAX(shown, cause, "retype the spaces around the key", number)
        if (key := _NO_SPACE.match(text)) and "://" not in key.string[: key.end() + 1]:
            cause = f"no space follows the colon after `{key[1]}`"
            return SYNTAX(shown, cause, f"write `{key[1]}: ...`", number)
    return None


def _invisible(header: str, character: re.Match[str], shown: str) -> Problem:
    cause = f"the header holds the invisible character U+{ord(character[0]):04X}"
    return SYNTAX(shown, cause, "delete it", header.count("\n", 0, character.start()) + 1)
