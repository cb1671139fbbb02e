"""Turns an application's config into a plain list of skills."""

import os
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import Any

from hatch_skills._model.skill import Skill
from hatch_skills.exceptions import InvalidValueError


def skills_in(config: object) -> Iterator[Skill]:
    """Yield the skills of a config value. A config function must be evaluated first."""
    if config is None:
        return
    # Do not iterate over these: a dict would yield its keys, and bytes their numbers.
    if isinstance(config, str | bytes | Mapping) or not isinstance(config, Iterable):
        config = [config]
    for entry in config:
        if isinstance(entry, Skill):
            yield entry
        elif isinstance(entry, Mapping) and not isinstance(entry, MutableMapping):
            yield from entry.values()  # A SkillSet. Importing that class here would be circular.
        elif isinstance(entry, str | os.PathLike):
            yield from skills_at(entry).values()
        else:
            raise InvalidValueError(
                f"The config holds a value of type {type(entry).__name__}. It can hold skills "
                "from create_skill(), SkillSets and paths, or be a function that returns them."
            )


def skills_at(path: str | os.PathLike[str], missing_ok: bool = False) -> dict[str, Skill]:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise InvalidValueError(f"Expected the path of a skill or a folder, not {path!r}.")
    expanded = Path(os.path.expanduser(path))
    if missing_ok and not os.path.lexists(expanded):
        return {}
    from hatch_skills._runtime.source_tree import read_path

    return read_path(expanded, missing_ok)


def evaluate(config: object, context: object = None) -> object:
    """Return the config or, if it is a function, its result."""
    result = _call(config, context) if callable(config) else config
    if isinstance(result, Awaitable):
        getattr(result, "close", lambda: None)()
        raise InvalidValueError("The config function is async: use `await aload_skills(...)`.")
    return result


async def aevaluate(function: Callable[..., Any], context: object = None) -> object:
    result = _call(function, context)
    return await result if isinstance(result, Awaitable) else result


def _call(function: Callable[..., Any], context: object) -> Any:
    """Call a config function, with the context if it takes one. None leaves its default alone."""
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
