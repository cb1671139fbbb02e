"""Finds the comments in frontmatter, so that a rewritten file keeps them."""

import re
from bisect import bisect_right

from hatch_skills._discovery.frontmatter.yaml_tree import ParsedYaml

_COMMENT = re.compile(r"#.*")


def comments_by_key(tree: ParsedYaml, key_lines: dict[str, int]) -> dict[str, list[str]]:
    """Each comment, under the key whose entry holds it or, if it is not indented, follows it."""
    if "#" not in tree.text:
        return {}
    lines = tree.text.split("\n")
    # A comment can start only after the last scalar of its line.
    free_from: dict[int, int | None] = {}
    for scalar in tree.scalars:
        start, end = scalar.start_mark, scalar.end_mark
        is_block = scalar.style in ("|", ">")
        free_from.update(dict.fromkeys(range(start.line + is_block, end.line)))
        free_from[end.line] = end.column
    keys = sorted(key_lines, key=key_lines.__getitem__)
    starts = [key_lines[key] for key in keys]
    comments: dict[str, list[str]] = {}
    for index, line in enumerate(lines):
        column = free_from.get(index, 0)
        if column is not None and (comment := _COMMENT.search(line, column)):
            owner = bisect_right(starts, index + 1) - (comment.start() > 0)
            key = keys[min(max(owner, 0), len(keys) - 1)]
            comments.setdefault(key, []).append(comment[0].rstrip())
    return comments
