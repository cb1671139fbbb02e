"""From an author's Markdown file to a named skill and the `SKILL.md` that ships."""

from hatch_skills._discovery import document, fields, header
from hatch_skills._discovery.checks import Draft
from hatch_skills._discovery.comments import comments_by_key
from hatch_skills._discovery.found import Kind, MarkdownSkill, SourceFile
from hatch_skills._model.names import name_fault, normalize_name
from hatch_skills._model.problems import Code, FatalProblemError, Problem
from hatch_skills._model.render import render_skill_file, with_name_line

BAD_NAME = Code("error", "bad-name")
RENAMED = Code("warning", "name-mismatch")


def read_skill(
    kind: Kind, label: str, file: SourceFile, resources: dict[str, SourceFile]
) -> tuple[Draft, list[Problem]]:
    """`label` is the name of a flat skill's file, without suffix, or of a packaged one's folder."""
    return parse_skill(document.read_markdown(file), kind, label, file, resources)


def parse_skill(
    data: bytes, kind: Kind, label: str, file: SourceFile, resources: dict[str, SourceFile]
) -> tuple[Draft, list[Problem]]:
    parts, problems = document.split(data, file.shown)
    tree, repairs = header.parse(parts.header, file.shown)
    (values, lines, as_written), notes = fields.resolve(tree, file.shown)
    name, renames = _name(kind, label, values.get("name"), file.shown, lines.get("name", 1))

    frontmatter = values | {"name": name} if "name" in values else {"name": name} | values
    is_portable = parts.is_tidy and tree.is_portable and as_written
    if is_portable and values.get("name") == name:
        content = data
    elif is_portable and "name" not in values and not tree.scalars[0].start_mark.column:
        content = with_name_line(data, name)
    else:
        body = f"{parts.banner}\n{parts.body}" if parts.banner else parts.body
        comments = comments_by_key(tree, {key: lines[key] for key in values})
        content = render_skill_file(frontmatter, body, comments)
    skill = MarkdownSkill(kind, name, frontmatter, file, content, content != data, resources)
    return Draft(skill, parts.body, parts.body_line, lines), problems + repairs + notes + renames


def _name(
    kind: Kind, label: str, declared: str | None, shown: str, line: int
) -> tuple[str, list[Problem]]:
    holder = "file" if kind == "flat" else "folder"
    from_header = kind == "packaged" and declared is not None
    wanted = declared if from_header and declared else label
    name = normalize_name(wanted)
    if fault := name_fault(name):
        fix = "choose another `name`" if from_header else f"rename the {holder}"
        raise FatalProblemError(BAD_NAME(shown, f"the name {wanted[:80]!r} {fault}", fix, line))

    # However many of the three spellings differ, that is one fault.
    differences, fixes = [], []
    if declared not in (None, name):
        differences.append(f"its header says {declared!r}")
        fixes.append(f"write `name: {name}`")
    if label != name:
        differences.append(f"its {holder} is called {label!r}")
        fixes.append(f"rename the {holder} to {name}{'.md' if kind == 'flat' else ''}")
    if not differences:
        return name, []
    cause = f"the skill ships as {name!r}, but {' and '.join(differences)}"
    return name, [RENAMED(shown, cause, ", and ".join(fixes), line)]
