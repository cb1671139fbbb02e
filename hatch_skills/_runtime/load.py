"""The functions that give an application its skills: from a package, a config or text."""

import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from types import ModuleType
from typing import TypeAlias

from hatch_skills._model.create import file_contents
from hatch_skills._model.log import warn_once
from hatch_skills._model.skill import Skill
from hatch_skills._runtime import reader
from hatch_skills._runtime.config import aevaluate, evaluate, skills_in
from hatch_skills._runtime.skillset import SkillSet, merged
from hatch_skills.exceptions import InvalidValueError, NoSkillsError, SkillError

_ConfigItem: TypeAlias = Skill | SkillSet | str | os.PathLike[str]
Config: TypeAlias = _ConfigItem | Iterable[_ConfigItem] | None
"""What `config` can hold, and what a config function returns."""

# One set for each built package, so that every caller shares its search index.
_built_sets: dict[ModuleType, SkillSet] = {}
_warned_of_function: set[ModuleType] = set()


def load_skills(
    package: str | ModuleType,
    config: Config | Callable[..., Config] = None,
    *,
    context: object = None,
    missing_ok: bool = False,
) -> SkillSet:
    """Return the skills that a package ships, merged with the skills of `config`.

    `config` holds skills, skill sets, and paths to a Markdown file, a skill or a skills folder.
    Where a name collides, config wins, with a warning. If `config` is a function, the package's
    skills are ignored and its result is all there is; it gets `context` as its argument.
    With `missing_ok`, a package without skills is no error.
    """
    module = reader.resolve(package)
    if not callable(config):
        return _with_config(_package_skills(module, missing_ok), config)
    skills = _with_config(SkillSet(), evaluate(config, context))
    _warn_if_package_skills_ignored(module, skills)
    return skills


async def aload_skills(
    package: str | ModuleType,
    config: Config | Callable[..., Config | Awaitable[Config]] = None,
    *,
    context: object = None,
    missing_ok: bool = False,
) -> SkillSet:
    """Like `load_skills`, and awaits a config function that is async."""
    if not callable(config):
        return load_skills(package, config, missing_ok=missing_ok)
    module = reader.resolve(package)
    skills = _with_config(SkillSet(), await aevaluate(config, context))
    _warn_if_package_skills_ignored(module, skills)
    return skills


async def merge_config(discovered: SkillSet, config: object, source: str) -> SkillSet:
    """Apply a config as `load_skills` does, to skills that come from no package."""
    if not callable(config):
        return _with_config(discovered, config)
    skills = _with_config(SkillSet(), await aevaluate(config))
    if discovered and discovered.keys().isdisjoint(skills):
        warn_once(f"The config is a function, so the skills of {source} are ignored.")
    return skills


def parse_skill(
    text: str | bytes, *, name: str | None = None, files: Mapping[str, str | bytes] | None = None
) -> Skill:
    """Make a skill from the text of a `SKILL.md`, such as a tenant's, by the rules of a file.

    `name` acts as the name of a flat skill's file does; without it, the frontmatter must have one.
    `files` maps relative paths to their content. Errors raise, and warnings are logged.
    """
    from hatch_skills._runtime.source_tree import skill_from_text

    if not isinstance(text, str | bytes) or not isinstance(name, str | None):
        kinds = f"{type(text).__name__} and {type(name).__name__}"
        raise InvalidValueError(
            f"parse_skill() takes text or bytes, and a string as name: got {kinds}."
        )
    try:
        contents = file_contents(None, files)
    except ValueError as error:
        raise InvalidValueError(f"parse_skill(): {error}.") from None
    # A lone surrogate then gets the same error as any other text that is not UTF-8.
    data = text if isinstance(text, bytes) else text.encode("utf-8", "surrogatepass")
    return skill_from_text(data, name, contents)


def _package_skills(module: ModuleType, missing_ok: bool) -> SkillSet:
    if (known := _built_sets.get(module)) is not None:
        return known
    try:
        skills = SkillSet._from_dict(reader.package_skills(module))
    except NoSkillsError:
        if missing_ok:
            return SkillSet()
        raise
    return _built_sets.setdefault(module, skills) if reader.is_built(module) else skills


def _with_config(discovered: SkillSet, config: object) -> SkillSet:
    return discovered if config is None else merged(discovered, skills_in(config))


def _warn_if_package_skills_ignored(module: ModuleType, returned: SkillSet) -> None:
    """Warn, once, if a config function has returned none of the package's own skills."""
    package = module.__name__
    if module in _warned_of_function or any(each.package == package for each in returned.values()):
        return
    _warned_of_function.add(module)
    # The package's skills are ignored, so their errors must not fail the call.
    with suppress(SkillError, ImportError, OSError):
        if count := len(reader.find_bundle(module)):
            warn_once(
                f"The config is a function, so the skills of package {package!r} are ignored "
                f"({count} in all). To keep them, return load_skills({package!r}) among yours."
            )
