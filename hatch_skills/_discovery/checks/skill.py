"""The checks on a Markdown skill that could be read. To add one, write it and list it in CHECKS."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from hatch_skills._discovery.checks import links, requirements
from hatch_skills._discovery.project.config import Dependencies
from hatch_skills._discovery.results import BundleContents, MarkdownSkill
from hatch_skills._discovery.scan.file_names import is_valid_on_windows
from hatch_skills._model.invocation import POLICY_FILE, allows_model_invocation
from hatch_skills._model.names import MAX_COMPATIBILITY_LENGTH, MAX_DESCRIPTION_LENGTH
from hatch_skills._model.problems import Code, Problem


@dataclass
class CheckContext:
    """What a check may know beyond the skill itself."""

    contents: BundleContents = field(default_factory=BundleContents)
    dependencies: Dependencies | None = None
    """The project's, or None if they are not known."""
    other_paths: Collection[str] = ()
    """More landings that a link may lead to."""

    @cached_property
    def reachable(self) -> set[str]:
        """The landings of what a model can open from any skill."""
        paths = [*self.contents.shared_files(), *self.other_paths]
        for skill in self.contents.skills:
            policy = skill.resources.get(POLICY_FILE)
            if allows_model_invocation(skill.frontmatter, policy.read() if policy else b""):
                paths += skill.files_by_path()
        return links.with_folders(paths)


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
    # Where the file or folder has that name too, the walk has already said so.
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
    # ADK takes nothing but a list for this one.
    if keys := [f"`{key}`" for key in nested if key != "adk_additional_tools"]:
        cause = f"strict loaders refuse a list or a map in `metadata`: {', '.join(keys)}"
        fix = "make each of these one string, unless its host needs it as it is"
        yield skill.problem_at("metadata", Code.NESTED_METADATA, cause, fix)


def _broken_links(skill: MarkdownSkill, context: CheckContext) -> Iterator[Problem]:
    return links.broken(skill, lambda: context.reachable, context.contents.keep_layout)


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
    _broken_links,
    _undeclared_requirements,
)
