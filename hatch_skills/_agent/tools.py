"""The tools as a model sees them: as functions, and as JSON schemas."""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from functools import cache, update_wrapper
from typing import Any, Protocol, TypeVar

from hatch_skills._agent.calls import ToolCall

F = TypeVar("F", bound=Callable[..., Any])
Resolve = Callable[[str, dict[str, object]], ToolCall]

LOAD, READ, SEARCH, RUN = "load_skill", "read_skill_file", "search_skills", "run_skill_script"

_JSON_TYPES: dict[object, dict[str, Any]] = {
    str: {"type": "string"},
    int: {"type": "integer"},
    str | None: {"anyOf": [{"type": "string"}, {"type": "null"}]},
    int | None: {"anyOf": [{"type": "integer"}, {"type": "null"}]},
    list[str] | None: {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]},
}


class _Tools(Protocol):
    """The names, parameters and descriptions of the tools. They are written for a model."""

    @staticmethod
    def load_skill(name: str) -> str:
        """Load a skill's instructions and the list of its files.

        Call it before you start a task that fits the skill's description, then follow it.

        Args:
            name: The skill's name, as the catalog or search_skills gives it.
        """

    @staticmethod
    def read_skill_file(
        name: str, path: str, start_line: int = 1, end_line: int | None = None
    ) -> str:
        """Read one of a skill's files. A long file comes in pages that say how to go on.

        Args:
            name: The skill's name.
            path: The file's path, as load_skill lists it.
            start_line: The first line to read, counting from 1.
            end_line: The last line to read. Leave it out to read to the end.
        """

    @staticmethod
    def search_skills(query: str) -> str:
        """Find skills for a task. Use it when no skill that you know of clearly fits.

        Args:
            query: Keywords or the whole task, in plain words.
        """

    @staticmethod
    def run_skill_script(
        name: str, path: str, args: list[str] | None = None, stdin: str | None = None
    ) -> str:
        """Run one of a skill's scripts in the workspace, and get its exit status and output.

        Load the skill first. There is no shell, so quotes, pipes and wildcards mean nothing.

        Args:
            name: The skill's name.
            path: The script's path, as load_skill lists it, without an interpreter.
            args: The command-line arguments, one an item.
            stdin: Text for the script's standard input.
        """


def sync_functions(names: Iterable[str], resolve: Resolve) -> list[Callable[..., str]]:
    def function(name: str) -> Callable[..., str]:
        def call(*positional: object, **named: object) -> str:
            return resolve(name, _bound(name, positional, named)).run().text

        return _declared(call, name)

    return list(map(function, names))


def async_functions(names: Iterable[str], resolve: Resolve) -> list[Callable[..., Awaitable[str]]]:
    def function(name: str) -> Callable[..., Awaitable[str]]:
        async def call(*positional: object, **named: object) -> str:
            return (await resolve(name, _bound(name, positional, named)).arun()).text

        return _declared(call, name)

    return list(map(function, names))


@cache
def tool_schemas() -> dict[str, dict[str, Any]]:
    """Return each tool's `name`, `description` and JSON schema of its `parameters`, by name."""
    schemas = {}
    for name in (LOAD, READ, SEARCH, RUN):
        function = getattr(_Tools, name)
        description, _, listed = (inspect.getdoc(function) or "").partition("\n\nArgs:\n")
        meanings = dict(line.strip().split(": ", 1) for line in listed.splitlines())
        parameters = _signature(name).parameters
        properties = {
            key: _JSON_TYPES[each.annotation] | {"description": meanings.get(key, "")}
            for key, each in parameters.items()
        }
        required = [key for key, each in parameters.items() if each.default is each.empty]
        schema = {"type": "object", "properties": properties, "required": required}
        schemas[name] = {"name": name, "description": description, "parameters": schema}
    return schemas


def _declared(function: F, name: str) -> F:
    """Give a function a tool's name, signature and docstring.

    Unlike `functools.wraps`, this leaves no `__wrapped__`, which some frameworks would call.
    """
    update_wrapper(function, getattr(_Tools, name))
    del vars(function)["__wrapped__"]
    function.__qualname__ = name
    vars(function)["__signature__"] = _signature(name)
    return function


@cache
def _signature(name: str) -> inspect.Signature:
    return inspect.signature(getattr(_Tools, name))


def _bound(
    name: str, positional: tuple[object, ...], named: dict[str, object]
) -> dict[str, object]:
    # When LangChain infers a schema, it renames the parameter `args` to `v__args`.
    named = {key.removeprefix("v__"): value for key, value in named.items()}
    return _signature(name).bind(*positional, **named).arguments
