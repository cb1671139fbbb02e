"""Loads a package's skills and merges the config's into them."""

import os
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any, TypeAlias

from hatch_skills._model.log import warn_once
from hatch_skills._model.skill import Skill
from hatch_skills._runtime import reader
from hatch_skills._runtime.skillset import SkillSet, merged
from hatch_skills.exceptions import InvalidValueError, NoSkillsError, SkillError

_Entry: TypeAlias = Skill | SkillSet | str | os.PathLike[str]
Config: TypeAlias = _Entry | Iterable[_Entry] | None
"""What `config` can hold, and what a config function returns."""

_warned_of_function: set[ModuleType] = set()


def load_skills(
    package: str | ModuleType,
    config: Config | Callable[..., Config] = None,
    *,
    context: object = None,
    missing_ok: bool = False,
) -> SkillSet:
    """The skills that a package ships, merged with those of `config`.

    `config` holds skills, skill sets, and paths to a Markdown file, a skill or a skills folder.
    Where a name collides, config wins, with a warning. If `config` is a function, the package's
    skills are ignored and its result is all there is; it gets `context` as its argument.
    With `missing_ok`, a package without skills is no error.
    """
    module = reader.resolve(package)
    if not callable(config):
        return _with_config(_package_skills(module, missing_ok), config)
    return _instead_of(module, skills_of_config(config, context))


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
    return _instead_of(reader.resolve(package), await _from_function(config, context))


def skills_of_config(config: object, context: object = None) -> SkillSet:
    """Return the skills that a config holds or, if it is a function, returns."""
    result = _call(config, context) if callable(config) else config
    if isinstance(result, Awaitable):
        getattr(result, "close", lambda: None)()
        raise InvalidValueError("The config function is async: use `await aload_skills(...)`.")
    return _with_config(SkillSet(), result)


async def merge_config(discovered: SkillSet, config: object, source: str) -> SkillSet:
    """The same rules, for skills that come from something other than a package."""
    if not callable(config):
        return _with_config(discovered, config)
    skills = await _from_function(config, None)
    if discovered and discovered.keys().isdisjoint(skills):
        warn_once(f"The config is a function, so the skills of {source} are ignored.")
    return skills


async def _from_function(function: Callable[..., Any], context: object) -> SkillSet:
    result = _call(function, context)
    return _with_config(SkillSet(), await result if isinstance(result, Awaitable) else result)


def _package_skills(module: ModuleType, missing_ok: bool) -> SkillSet:
    try:
        return reader.package_skills(module)
    except NoSkillsError:
        if missing_ok:
            return SkillSet()
        raise


def _with_config(discovered: SkillSet, config: object) -> SkillSet:
    return discovered if config is None else merged(discovered, _skills_in(config))


def _skills_in(config: object) -> Iterator[Skill]:
    # A dict would yield its keys, and bytes their numbers.
    is_one = isinstance(config, str | bytes | Mapping)
    for entry in config if isinstance(config, Iterable) and not is_one else [config]:
        if isinstance(entry, Skill):
            yield entry
        elif isinstance(entry, SkillSet):
            yield from entry.values()
        elif isinstance(entry, str | os.PathLike):
            yield from SkillSet.from_path(entry).values()
        else:
            raise InvalidValueError(
                f"The config holds a value of type {type(entry).__name__}. It can hold skills "
                "from create_skill(), SkillSets and paths, or be a function that returns them."
            )


def _call(function: Callable[..., Any], context: object) -> Any:
    from inspect import signature

    try:
        parameters = signature(function).parameters.values()
    except ValueError:  # Some built-in callables have no signature.
        return function()
    for parameter in parameters:
        if context is None and parameter.default is not parameter.empty:
            continue
        if parameter.kind < parameter.KEYWORD_ONLY:
            return function(context)
        if parameter.name == "context":
            return function(context=context)
    return function()


def _instead_of(module: ModuleType, skills: SkillSet) -> SkillSet:
    """Return a config function's skills, and warn once if the package's own are not among them."""
    package = module.__name__
    if module in _warned_of_function or any(each.package == package for each in skills.values()):
        return skills
    _warned_of_function.add(module)
    # These skills are not wanted, so nothing that is wrong with them may fail the call.
    with suppress(SkillError, ImportError, OSError):
        if count := len(reader.find_bundle(module)):
            warn_once(
                f"The config is a function, so the skills of package {package!r} are ignored "
                f"({count} in all). To keep them, return load_skills({package!r}) among yours."
            )
    return skills
