"""Repairs the no-break and zero-width spaces that pasting leaves around fences and keys."""

import re

from hatch_skills._model.problems import Code, Problem

_ZERO_WIDTH = "\u200b-\u200d\u2060\ufeff"
_ODD = f"\xa0\u2000-\u200a\u202f\u205f\u3000{_ZERO_WIDTH}"
_ODD_SPACE = re.compile(f"[{_ODD}]")
# Few files need these patterns, so they are compiled on first use.
_NO_WIDTH = f"[{_ZERO_WIDTH}]"
_FENCE = rf"[{_ODD}]*-{{3,}}[\s{_ODD}]*"
_KEY = rf"([ {_ODD}]*)([\w-]+)([ {_ODD}]*):([{_ODD}][ {_ODD}]*|(?= |\t|$))(.*)"


def repair_spaces(text: str, filename: str) -> tuple[str, list[Problem]]:
    """Replace odd spaces around fences and keys. Values and line numbers stay the same."""
    if text.isascii() or not _ODD_SPACE.search(text):
        return text, []
    lines = text.split("\n")
    fences = [number for number, line in enumerate(lines) if re.fullmatch(_FENCE, line)][:2]
    if len(fences) < 2:
        return text, []
    problems = []
    for number, line in (_repaired_fences(lines, *fences) | _repaired_keys(lines, *fences)).items():
        if line != lines[number] and (odd := _ODD_SPACE.search(lines[number])):
            cause = f"YAML does not take the invisible U+{ord(odd[0]):04X} for a space; repaired"
            problems.append(Code.INVISIBLE_SPACE(filename, cause, "retype the line", number + 1))
            lines[number] = line
    return "\n".join(lines), problems


def _repaired_fences(lines: list[str], first: int, last: int) -> dict[int, str]:
    # `split` already skips spaces after a fence and before the first fence.
    repaired = {}
    if re.search(_NO_WIDTH, lines[first].lstrip("\ufeff")):
        repaired[first] = "---"
    if lines[last].rstrip().strip("-"):
        repaired[last] = "---"
    return repaired


def _repaired_keys(lines: list[str], first: int, last: int) -> dict[int, str]:
    repaired, value_indent = {}, None
    for number in range(first + 1, last):
        line = lines[number]
        if value_indent is not None and line.startswith(" " * (value_indent + 1)):
            continue  # The line continues a value, such as French text with a colon.
        if match := re.fullmatch(_KEY, line):
            indent, key, value = len(re.sub(_NO_WIDTH, "", match[1])), match[2], match[5]
            if _ODD_SPACE.search(line, 0, match.start(5)):
                repaired[number] = f"{' ' * indent}{key}: {value.lstrip(' ')}".rstrip(" ")
            has_value = value.strip()[:1] not in ("", "#", "&") or key.lower() == "description"
            value_indent = indent if has_value else None
    return repaired
