"""The checks on a parsed Markdown skill. To add a check, write a function and list it in CHECKS."""

from collections.abc import Callable, Iterator

from hatch_skills._discovery.checks import links, requirements
from hatch_skills._discovery.checks.context import CheckContext
from hatch_skills._discovery.results import MarkdownSkill
from hatch_skills._discovery.scan.file_names import is_valid_on_windows
from hatch_skills._model.names import MAX_COMPATIBILITY_LENGTH, MAX_DESCRIPTION_LENGTH
from hatch_skills._model.problems import Code, Problem


def check_skill(skill: MarkdownSkill, context: CheckContext) -> list[Problem]:
    return [problem for check in CHECKS for problem in check(skill, context)]


def description_problems(description: str, filename: str, line: int) -> Iterator[Problem]:
    if len(description) > MAX_DESCRIPTION_LENGTH:
        yield Code.LONG_DESCRIPTION(
            filename,
            f"the description has {len(description):,} characters, and strict loaders refuse "
            f"more than {MAX_DESCRIPTION_LENGTH:,}",
            "say only when to use the skill, and move the rest into the body",
            line,
        )


def name_problems(name: str, filename: str, line: int) -> Iterator[Problem]:
    if not name.isascii():
        cause = f"the name {name!r} is not ASCII, which strict loaders refuse"
        yield Code.NON_ASCII_NAME(
            filename, cause, "if they matter to you, use a-z, 0-9 and hyphens", line
        )


def _long_description(skill: MarkdownSkill, context: CheckContext) -> Iterator[Problem]:
    description, line = skill.frontmatter["description"], skill.key_lines["description"]
    return description_problems(description, skill.file.display_path, line)


def _non_ascii_name(skill: MarkdownSkill, context: CheckContext) -> Iterator[Problem]:
    return name_problems(skill.name, skill.file.display_path, skill.key_lines.get("name", 1))


def _device_name(skill: MarkdownSkill, context: CheckContext) -> Iterator[Problem]:
    # If the skill's file or folder has that name too, the walker has already reported it.
    name = skill.name
    if context.contents.keep_layout:
        return
    if not is_valid_on_windows(name) and all(
        map(is_valid_on_windows, skill.file.display_path.split("/")[-2:])
    ):
        cause = f"Windows cannot hold a folder called {name!r}, so the wheel will not install there"
        yield skill.problem_at("name", Code.WINDOWS_NAME, cause, "choose another name")


def _long_compatibility(skill: MarkdownSkill, context: CheckContext) -> Iterator[Problem]:
    if len(skill.frontmatter.get("compatibility", "")) > MAX_COMPATIBILITY_LENGTH:
        cause = (
            f"strict loaders refuse a `compatibility` over {MAX_COMPATIBILITY_LENGTH} characters"
        )
        yield skill.problem_at(
            "compatibility", Code.LONG_COMPATIBILITY, cause, "move the details to the body"
        )


def _empty_body(skill: MarkdownSkill, context: CheckContext) -> Iterator[Problem]:
    if not skill.body.strip():
        cause, fix = "the skill has no instructions", "write them below the frontmatter"
        yield Code.EMPTY_BODY(skill.file.display_path, cause, fix, skill.body_line - 1)


def _nested_metadata(skill: MarkdownSkill, context: CheckContext) -> Iterator[Problem]:
    metadata = skill.frontmatter.get("metadata", {})
    nested = [key for key, value in metadata.items() if isinstance(value, dict | list)]
    # ADK requires `adk_additional_tools` to be a list.
    if keys := [f"`{key}`" for key in nested if key != "adk_additional_tools"]:
        cause = f"strict loaders refuse a list or a map in `metadata`: {', '.join(keys)}"
        fix = "make each of these one string, unless its host needs it as it is"
        yield skill.problem_at("metadata", Code.NESTED_METADATA, cause, fix)


def _undeclared_requirements(skill: MarkdownSkill, context: CheckContext) -> Iterator[Problem]:
    if wanted := skill.frontmatter.get("metadata", {}).get("requires-dist"):
        filename, line = skill.file.display_path, skill.key_lines["metadata"]
        yield from requirements.check_requires_dist(wanted, context.dependencies, filename, line)


CHECKS: tuple[Callable[[MarkdownSkill, CheckContext], Iterator[Problem]], ...] = (
    _long_description,
    _non_ascii_name,
    _device_name,
    _long_compatibility,
    _empty_body,
    _nested_metadata,
    links.broken_links,
    _undeclared_requirements,
)
