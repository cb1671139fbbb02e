"""Parses frontmatter, repairs it where that is safe, and explains it where it is not."""

import re

import yaml

from hatch_skills._discovery.frontmatter import yaml_tree
from hatch_skills._discovery.frontmatter.fields import SPEC_KEYS
from hatch_skills._discovery.frontmatter.yaml_tree import ParsedYaml
from hatch_skills._model.problems import Code, FatalProblemError, Problem

_FORBIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
# Characters that are line breaks in YAML 1.1 but not in 1.2, and a stray byte order mark.
_DISPUTED = re.compile("[\x85\u2028\u2029\ufeff]")
_NOT_PORTABLE = re.compile(
    r"""[\t\x85\u2028\u2029\ufeff]|---|^[ -]*\? |[:-] +[|>][-+0-9]*#""", re.MULTILINE
)
_FULL_WIDTH = re.compile(r" *([\w-]+) *：")
# Pasting from a web page brings no-break spaces, and an input method brings ideographic spaces.
_ODD_SPACE = re.compile(r" *(?:[\w-]+:?)?([^\S \t])")
_SWALLOWED_KEY = re.compile(rf"[^\S ]|(?i:{'|'.join(SPEC_KEYS)})(?:\s*[:：]|[^\S ]$)")
_NO_SPACE = re.compile(r" *([\w-]+):\S")


def parse(frontmatter: str, filename: str) -> tuple[ParsedYaml, list[Problem]]:
    """Parse frontmatter into a mapping. Return it with a problem for each repair that was made."""
    if forbidden := _FORBIDDEN.search(frontmatter):
        raise FatalProblemError(_invisible(frontmatter, forbidden, filename))
    problems: list[Problem] = []
    repaired = frontmatter
    try:
        tree = yaml_tree.load(frontmatter, filename)
    except yaml.YAMLError:
        from hatch_skills._discovery.frontmatter.repair import quote_text_values

        repaired, problems = quote_text_values(frontmatter, filename)
        tree = _load_or_explain(repaired, filename)
    _require_mapping(tree, repaired, filename)

    if "#" in repaired and (line := _description_line(tree)):
        from hatch_skills._discovery.frontmatter.repair import keep_hash_words

        with_hashes, notes = keep_hash_words(repaired, line, filename)
        problems += notes
        if with_hashes != repaired:
            repaired, tree = with_hashes, _load_or_explain(with_hashes, filename)
    if repaired != frontmatter or _NOT_PORTABLE.search(frontmatter) or _ends_in_line_break(tree):
        tree.is_portable = False
    return tree, problems


def _description_line(tree: ParsedYaml) -> int | None:
    key = next((key for key in tree.value if key.lower() == "description"), "")
    key = "description" if "description" in tree.value else key
    return tree.key_lines.get(key) if isinstance(tree.value.get(key), yaml_tree.Plain) else None


def _ends_in_line_break(tree: ParsedYaml) -> bool:
    """Whether the last value is a block scalar that ends in a line break.

    Loaders differ on whether the line break before the closing fence belongs to the value.
    """
    last = tree.scalars[-1] if tree.scalars else None
    return last is not None and last.style in ("|", ">") and last.value.endswith("\n")


def _load_or_explain(frontmatter: str, filename: str) -> ParsedYaml:
    try:
        return yaml_tree.load(frontmatter, filename)
    except yaml.YAMLError as error:
        raise FatalProblemError(_explain(error, frontmatter, filename)) from None


def _require_mapping(tree: ParsedYaml, frontmatter: str, filename: str) -> None:
    if tree.value is None:
        tree.value = {}
    if isinstance(tree.value, dict):
        _refuse_swallowed_keys(tree, frontmatter, filename)
        return
    first = frontmatter.count("\n", 0, len(frontmatter) - len(frontmatter.lstrip())) + 1
    what = "a list" if isinstance(tree.value, list) else "plain text"
    raise FatalProblemError(
        _common_typo(frontmatter, [first], filename)
        or Code.NOT_A_MAPPING(
            filename,
            f"the frontmatter is {what}, not `key: value` lines",
            "write it like `description: Use when ...`",
            first,
        )
    )


def _refuse_swallowed_keys(tree: ParsedYaml, frontmatter: str, filename: str) -> None:
    """Raise for what parses, but not as meant: `description：a: b`, or an indented `author：me`."""
    suspects = [line for key, line in tree.key_lines.items() if _SWALLOWED_KEY.match(key)]
    if isinstance(metadata := tree.value.get("metadata"), str) and "：" in metadata:
        suspects.append(tree.key_lines.get("metadata", 0) + 1)
    if suspects and (typo := _common_typo(frontmatter, suspects, filename)):
        raise FatalProblemError(typo)


def _explain(error: yaml.YAMLError, frontmatter: str, filename: str) -> Problem:
    if disputed := _DISPUTED.search(frontmatter):
        return _invisible(frontmatter, disputed, filename)
    context, spot = (getattr(error, name, None) for name in ("context_mark", "problem_mark"))
    last_line = frontmatter.rstrip().count("\n") + 1
    line = min(spot.line + 1, last_line) if spot else last_line
    began = context.line + 1 if context else line
    doing = getattr(error, "context", None) or ""
    # An unfinished key, quote or list is noticed lines later; the fault is where it began.
    culprit = began if re.search("simple key|quoted|flow", doing) else line
    cause = " ".join(filter(None, [getattr(error, "problem", str(error)), doing]))
    if typo := _common_typo(frontmatter, [culprit, line, line - 1], filename):
        return typo
    return Code.FRONTMATTER_SYNTAX(
        filename,
        f"the frontmatter is not valid YAML: {cause}",
        "check the quotes, brackets and indentation here, and that --- closes the frontmatter",
        culprit,
    )


def _common_typo(frontmatter: str, suspects: list[int], filename: str) -> Problem | None:
    """Return a problem if one of these lines has a well-known typo."""
    lines = frontmatter.split("\n")
    for number in suspects:
        text = lines[number - 1] if 0 < number <= len(lines) else ""
        if text.lstrip(" ").startswith("\t"):
            return Code.TAB_INDENT(
                filename, "the line is indented with a tab", "use spaces", number
            )
        if key := _FULL_WIDTH.match(text):
            cause = f"a full-width colon (：) follows `{key[1]}`"
            fix = f"type an ASCII colon and a space: `{key[1]}: ...`"
            return Code.FULL_WIDTH_COLON(filename, cause, fix, number)
        if space := _ODD_SPACE.match(text):
            cause = f"U+{ord(space[1]):04X} looks like a space, but YAML does not take it for one"
            return Code.FRONTMATTER_SYNTAX(
                filename, cause, "retype the spaces around the key", number
            )
        if (key := _NO_SPACE.match(text)) and "://" not in key.string[: key.end() + 1]:
            cause = f"no space follows the colon after `{key[1]}`"
            return Code.FRONTMATTER_SYNTAX(filename, cause, f"write `{key[1]}: ...`", number)
    return None


def _invisible(frontmatter: str, character: re.Match[str], filename: str) -> Problem:
    cause = f"the frontmatter holds the invisible character U+{ord(character[0]):04X}"
    return Code.FRONTMATTER_SYNTAX(
        filename, cause, "delete it", frontmatter.count("\n", 0, character.start()) + 1
    )
