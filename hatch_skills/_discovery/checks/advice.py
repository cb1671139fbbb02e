"""Notes on how well a model can choose and load skills."""

import re
from collections.abc import Iterator

from hatch_skills._discovery.results import BundleContents, MarkdownSkill
from hatch_skills._model.problems import Code, Problem
from hatch_skills._model.text import estimate_tokens

# The template text that `hatch-skills new` writes.
NEW_DESCRIPTION = "Use when ... (a model reads only this line to decide whether to load the skill)"
NEW_INSTRUCTIONS = "Write here what the model should do once it has loaded this skill."

# The specification's advice.
_MAX_BODY_LINES = 500
_MAX_BODY_TOKENS = 5000
XML_TAG = re.compile(r"</?[A-Za-z][^<>]{0,100}>")


def advise(contents: BundleContents) -> Iterator[Problem]:
    described: list[tuple[str, str, int | None]] = [
        (skill.frontmatter["description"], skill.file.display_path, skill.key_lines["description"])
        for skill in contents.skills
    ]
    described += (
        (m.literals.get("description", ""), m.file.display_path, None) for m in contents.modules
    )
    first: dict[str, str] = {}
    for description, filename, line in described:
        folded = " ".join(description.casefold().split())
        if description == NEW_DESCRIPTION:
            cause, fix = "the description is still the template's", "say when to use the skill"
            yield Code.TEMPLATE_TEXT(filename, cause, fix, line)
        elif folded and (other := first.setdefault(folded, filename)) != filename:
            cause = f"{other} has the same description, so a model cannot tell which to load"
            yield Code.DUPLICATE_DESCRIPTION(filename, cause, "say what sets each apart", line)
        if tag := XML_TAG.search(description):
            cause = f"claude.ai refuses a description with an XML tag, such as {tag[0]}"
            yield Code.TAG_IN_DESCRIPTION(filename, cause, "drop the angle brackets", line)
    for skill in contents.skills:
        yield from _body_notes(skill)


def argument_notes(skill: MarkdownSkill) -> Iterator[Problem]:
    """Yield a note if the body has text like `$1`, which Claude Code takes for an argument."""
    takes_arguments = not {"arguments", "argument-hint"}.isdisjoint(skill.frontmatter)
    if not takes_arguments and (match := re.search(r"\$\d+", skill.body, re.ASCII)):
        line = skill.body_line + skill.body.count("\n", 0, match.start())
        cause = (
            f"Claude Code replaces {match[0]} by an argument, which spoils a price or an example"
        )
        fix = "write `15 USD` or `${1}`; if it is meant as an argument, declare `argument-hint`"
        yield Code.ARGUMENT_PLACEHOLDER(skill.file.display_path, cause, fix, line)


def _body_notes(skill: MarkdownSkill) -> Iterator[Problem]:
    filename, body = skill.file.display_path, skill.body
    if NEW_INSTRUCTIONS in body and skill.frontmatter["description"] != NEW_DESCRIPTION:
        line = skill.body_line + body.count("\n", 0, body.index(NEW_INSTRUCTIONS))
        cause = "the instructions still hold the template's text"
        yield Code.TEMPLATE_TEXT(filename, cause, "write what the model should do", line)
    lines, tokens = body.strip().count("\n") + 1, estimate_tokens(body.strip())
    if lines > _MAX_BODY_LINES or tokens > _MAX_BODY_TOKENS:
        cause = (
            f"the body has {lines:,} lines and about {tokens:,} tokens, and the specification "
            f"advises at most {_MAX_BODY_LINES} and {_MAX_BODY_TOKENS:,}"
        )
        yield Code.LONG_BODY(filename, cause, "move details to references/, and link to them")
