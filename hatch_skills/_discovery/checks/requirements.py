"""Compares what skills need with what the project depends on."""

from collections.abc import Iterator

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from hatch_skills._discovery.project.config import Dependencies
from hatch_skills._model.problems import Code, Problem


def check_requires_dist(
    wanted: object, dependencies: Dependencies | None, filename: str, line: int
) -> Iterator[Problem]:
    """Yield a warning for each line of `metadata.requires-dist` that is invalid or undeclared."""
    for text in requirement_lines(wanted):
        try:
            requirement = Requirement(text)
        except (InvalidRequirement, RecursionError):
            cause = f"{text!r} in `requires-dist` is not a PEP 508 requirement"
            yield Code.BAD_REQUIREMENT(
                filename, cause, "write one a line, such as `pypdf>=5`", line
            )
            continue
        if dependencies is not None and (cause := why_unmet(requirement, dependencies)):
            fix = f"add {text!r} to `dependencies` in [project]"
            yield Code.UNDECLARED_REQUIREMENT(
                filename, f"the skill requires {text}, but {cause}", fix, line
            )


def requirement_lines(wanted: object) -> list[str]:
    items = wanted if isinstance(wanted, list) else [wanted]
    texts = (text.strip() for item in items if isinstance(item, str) for text in item.split("\n"))
    return list(filter(None, texts))


def why_unmet(wanted: Requirement, dependencies: Dependencies) -> str:
    declared = dependencies.get(canonicalize_name(wanted.name))
    if declared is None:
        return "the project does not depend on it"
    pins = [
        specifier.version
        for requirement in declared
        for specifier in requirement.specifier
        if specifier.operator == "==" and "*" not in specifier.version
    ]
    if pins and not any(wanted.specifier.contains(pin, prereleases=True) for pin in pins):
        return f"the project pins version {pins[0]}"
    return ""
