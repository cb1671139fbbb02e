"""Turns an author's Markdown file into a named skill and its portable `SKILL.md`."""

import re
from bisect import bisect_right

from hatch_skills._discovery.frontmatter import fields, parse, split
from hatch_skills._discovery.frontmatter.yaml_tree import ParsedYaml
from hatch_skills._discovery.results import MarkdownKind, MarkdownSkill, SourceFile
from hatch_skills._model.names import SKILL_FILE, name_error, normalize_name
from hatch_skills._model.problems import Code, FatalProblemError, Problem
from hatch_skills._model.render import render_skill_file, with_name_line

_COMMENT = re.compile(r"#.*")
_HOLDER = {"flat": "file", "packaged": "folder"}


def parse_markdown(
    data: bytes,
    kind: MarkdownKind,
    label: str | None,
    file: SourceFile,
    resources: dict[str, SourceFile],
    *,
    any_label: bool = False,
) -> tuple[MarkdownSkill, list[Problem]]:
    """Parse the Markdown file of a skill.

    `label` is the name of a flat skill's file without its suffix, or of a packaged skill's folder.
    With `any_label`, it need not match the name in the frontmatter.
    """
    parts, problems = split.split(data, file.display_path)
    tree, repairs = parse.parse(parts.frontmatter, file.display_path)
    (values, lines, as_written), notes = fields.resolve(tree, file.display_path)
    if any_label and "name" in values:
        label = None
    name, renames = _name(kind, label, values.get("name"), file.display_path, lines.get("name", 1))

    frontmatter = values | {"name": name} if "name" in values else {"name": name} | values
    is_portable = parts.is_canonical and tree.is_portable and as_written
    if is_portable and values.get("name") == name:
        content = data
    elif is_portable and "name" not in values and not tree.scalars[0].start_mark.column:
        content = with_name_line(data, name)
    else:
        body = f"{parts.banner}\n{parts.body}" if parts.banner else parts.body
        comments = _comments_by_key(tree, {key: lines[key] for key in values})
        content = render_skill_file(frontmatter, body, comments)
    skill = MarkdownSkill(
        kind=kind,
        name=name,
        frontmatter=frontmatter,
        file=file,
        content=content,
        rewritten=content != data,
        resources=resources,
        body_start=len(content) - len(parts.body.encode()),
        body_line=parts.body_line,
        key_lines=lines,
        bundle_path=f"{name}/{SKILL_FILE}",
    )
    return skill, problems + repairs + notes + renames


def _name(
    kind: MarkdownKind, label: str | None, declared: str | None, filename: str, line: int
) -> tuple[str, list[Problem]]:
    if label is None and declared is None:
        cause, fix = "the skill has no name", "add `name` to the frontmatter"
        raise FatalProblemError(Code.BAD_NAME(filename, cause, fix, line))
    label = normalize_name(declared or "") if label is None else label
    is_declared = kind == "packaged" and declared is not None
    wanted = declared if is_declared and declared else label
    name = normalize_name(wanted)
    if reason := name_error(name):
        fix = "choose another `name`" if is_declared else f"rename the {_HOLDER[kind]}"
        raise FatalProblemError(
            Code.BAD_NAME(filename, f"the name {wanted[:80]!r} {reason}", fix, line)
        )
    return name, _mismatch(kind, label, declared, name, filename, line)


def _mismatch(
    kind: MarkdownKind, label: str, declared: str | None, name: str, filename: str, line: int
) -> list[Problem]:
    """Return one problem, whether the frontmatter, the label or both differ from the name."""
    holder = _HOLDER[kind]
    differences, fixes = [], []
    if declared not in (None, name):
        differences.append(f"its frontmatter says {declared!r}")
        fixes.append(f"write `name: {name}`")
    if label != name:
        differences.append(f"its {holder} is called {label!r}")
        fixes.append(f"rename the {holder} to {name}{'.md' if kind == 'flat' else ''}")
    if not differences:
        return []
    cause = f"the skill ships as {name!r}, but {' and '.join(differences)}"
    return [Code.NAME_MISMATCH(filename, cause, ", and ".join(fixes), line)]


def _comments_by_key(tree: ParsedYaml, key_lines: dict[str, int]) -> dict[str, list[str]]:
    """Return the comments by key, so that a rewritten file can keep them.

    An unindented comment belongs to the key that follows it.
    """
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
