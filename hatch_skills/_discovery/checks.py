"""The checks on a Markdown skill that could be read. To add one, write it and list it in CHECKS."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hatch_skills._discovery import links, requirements
from hatch_skills._discovery.found import MarkdownSkill
from hatch_skills._discovery.walk import WINDOWS_NAME, fits_windows, unreadable
from hatch_skills._model.names import MAX_COMPATIBILITY_LENGTH, MAX_DESCRIPTION_LENGTH, SKILL_FILE
from hatch_skills._model.problems import Code, Problem
from hatch_skills._model.text import is_text

LONG_DESCRIPTION = Code("warning", "long-description")
LONG_COMPATIBILITY = Code("warning", "long-compatibility")
EMPTY_BODY = Code("warning", "empty-body")
NON_ASCII_NAME = Code("warning", "non-ascii-name")
NESTED_METADATA = Code("warning", "nested-metadata")
BINARY_REFERENCE = Code("warning", "binary-reference")


@dataclass(slots=True)
class Draft:
    """A skill, with what a check needs to point at a line of the author's file."""

    skill: MarkdownSkill
    body: str
    body_line: int
    key_lines: dict[str, int]
    dependencies: requirements.Dependencies | None = None
    """The project's, or None if they are not known."""

    def at(self, key: str, code: Code, cause: str, fix: str) -> Problem:
        return code(self.skill.file.shown, cause, fix, self.key_lines.get(key, 1))


def check(draft: Draft) -> list[Problem]:
    return [problem for each in CHECKS for problem in each(draft)]


def description_problems(description: str, shown: str, line: int) -> Iterator[Problem]:
    if len(description) > MAX_DESCRIPTION_LENGTH:
        yield LONG_DESCRIPTION(
            shown,
            f"the description has {len(description):,} characters, and strict loaders refuse "
            f"more than {MAX_DESCRIPTION_LENGTH:,}",
            "say only when to use the skill, and move the rest into the body",
            line,
        )


def name_problems(name: str, shown: str, line: int) -> Iterator[Problem]:
    if not name.isascii():
        cause = f"the name {name!r} is not ASCII, which strict loaders refuse"
        yield NON_ASCII_NAME(shown, cause, "if they matter to you, use a-z, 0-9 and hyphens", line)


def _long_description(draft: Draft) -> Iterator[Problem]:
    description, line = draft.skill.frontmatter["description"], draft.key_lines["description"]
    return description_problems(description, draft.skill.file.shown, line)


def _non_ascii_name(draft: Draft) -> Iterator[Problem]:
    return name_problems(draft.skill.name, draft.skill.file.shown, draft.key_lines.get("name", 1))


def _device_name(draft: Draft) -> Iterator[Problem]:
    # Where the file or folder has that name too, the walk has already said so.
    name = draft.skill.name
    if not fits_windows(name) and all(map(fits_windows, draft.skill.file.shown.split("/")[-2:])):
        cause = f"Windows cannot hold a folder called {name!r}, so the wheel will not install there"
        yield draft.at("name", WINDOWS_NAME, cause, "choose another name")


def _long_compatibility(draft: Draft) -> Iterator[Problem]:
    if len(draft.skill.frontmatter.get("compatibility", "")) > MAX_COMPATIBILITY_LENGTH:
        cause = (
            f"strict loaders refuse a `compatibility` over {MAX_COMPATIBILITY_LENGTH} characters"
        )
        yield draft.at("compatibility", LONG_COMPATIBILITY, cause, "move the details to the body")


def _empty_body(draft: Draft) -> Iterator[Problem]:
    if not draft.body or draft.body.isspace():
        cause, fix = "the skill has no instructions", "write them below the header"
        yield EMPTY_BODY(draft.skill.file.shown, cause, fix, draft.body_line - 1)


def _nested_metadata(draft: Draft) -> Iterator[Problem]:
    metadata = draft.skill.frontmatter.get("metadata", {})
    if nested := [f"`{key}`" for key, value in metadata.items() if not isinstance(value, str)]:
        cause = f"strict loaders refuse a list or a map in `metadata`: {', '.join(nested)}"
        yield draft.at("metadata", NESTED_METADATA, cause, "make each value one string")


def _binary_references(draft: Draft) -> Iterator[Problem]:
    for path, file in draft.skill.resources.items():
        if path.startswith("references/") and path.lower().endswith((".md", ".txt")):
            try:
                with open(file.path, "rb") as stream:
                    if not is_text(stream):
                        cause = "it is not UTF-8 text, so it ships but a model cannot read it"
                        yield BINARY_REFERENCE(file.shown, cause, "save it as UTF-8")
            except OSError as error:
                yield unreadable(file.shown, error)


def _broken_links(draft: Draft) -> Iterator[Problem]:
    shipped = [SKILL_FILE, *draft.skill.resources]
    return links.broken(draft.body, shipped, draft.skill.file.shown, draft.body_line)


def _undeclared_requirements(draft: Draft) -> Iterator[Problem]:
    if wanted := draft.skill.frontmatter.get("metadata", {}).get("requires-dist"):
        shown, line = draft.skill.file.shown, draft.key_lines["metadata"]
        yield from requirements.unmet(wanted, draft.dependencies, shown, line)


CHECKS: tuple[Callable[[Draft], Iterator[Problem]], ...] = (
    _long_description,
    _non_ascii_name,
    _device_name,
    _long_compatibility,
    _empty_body,
    _nested_metadata,
    _binary_references,
    _broken_links,
    _undeclared_requirements,
)
