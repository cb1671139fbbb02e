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
    first, last = fences
    # `split` already skips spaces after a fence and before the first fence.
    repaired = {
        first: "---" if re.search(_NO_WIDTH, lines[first].lstrip("\ufeff")) else lines[first],
        last: lines[last] if lines[last].rstrip().strip("-") == "" else "---",
    }
    value_indent = None
    for number in range(first + 1, last):
        line = lines[number]
        if value_indent is not None and line.startswith(" " * (value_indent + 1)):
            continue  # The line continues a value, such as French text with a colon.
        if key := re.fullmatch(_KEY, line):
            indent = " " * len(re.sub(_NO_WIDTH, "", key[1]))
            if _ODD_SPACE.search(line, 0, key.start(5)):
                repaired[number] = f"{indent}{key[2]}: {key[5].lstrip(' ')}".rstrip(" ")
            has_value = key[5].strip()[:1] not in ("", "#", "&") or key[2].lower() == "description"
            value_indent = len(indent) if has_value else None
    problems = []
    for number, line in repaired.items():
        if line != lines[number] and (odd := _ODD_SPACE.search(lines[number])):
            cause = f"YAML does not take the invisible U+{ord(odd[0]):04X} for a space; repaired"
            problems.append(Code.INVISIBLE_SPACE(filename, cause, "retype the line", number + 1))
            lines[number] = line
    return "\n".join(lines), problems
