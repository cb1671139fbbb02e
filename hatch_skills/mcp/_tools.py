"""The tools of a `SkillSet`, as MCP tools."""

import asyncio
import inspect
from collections.abc import Mapping
from functools import wraps
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from mcp.server.extension import ToolBinding
from mcp_types import ToolAnnotations
from pydantic import SkipValidation, TypeAdapter, WithJsonSchema

from hatch_skills._agent.toolbox import Toolbox
from hatch_skills._agent.tools import RUN, sync_functions

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
# Nothing is known of what a script does.
_RUNS = ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=False, open_world_hint=True
)
_SCRIPTS_AT_ONCE = 16


def bind(toolbox: Toolbox, tool: str, written_names: Mapping[str, str]) -> ToolBinding:
    """Return a toolbox's tool as an MCP tool.

    The tool returns skills as their authors wrote them. `written_names` maps the names that MCP
    serves to the authors' names, so that the tool accepts both.
    """
    [function] = sync_functions([tool], toolbox.resolve)
    scripts = CapacityLimiter(_SCRIPTS_AT_ONCE)

    @wraps(function)
    async def call(**arguments: Any) -> str:
        if isinstance(name := arguments.get("name"), str):
            arguments["name"] = written_names.get(name, name)
        resolved = await to_thread.run_sync(toolbox.resolve, tool, arguments)
        if tool == RUN and _is_on_asyncio():
            async with scripts:
                return (await resolved.arun()).text
        limiter = scripts if tool == RUN else None
        return (await to_thread.run_sync(resolved.run, limiter=limiter)).text

    signature = inspect.signature(function)
    parameters = [_unchecked(each) for each in signature.parameters.values()]
    vars(call)["__signature__"] = signature.replace(parameters=parameters)
    annotations = _RUNS if tool == RUN else _READS
    return ToolBinding(call, kwargs={"annotations": annotations, "structured_output": False})


def _unchecked(parameter: inspect.Parameter) -> inspect.Parameter:
    """Keep a parameter's schema but skip its validation: our tools are more lenient and clearer.

    The SDK parses any text that looks like JSON, unless the parameter's type is `str`.
    """
    schema = WithJsonSchema(TypeAdapter(parameter.annotation).json_schema())
    return parameter.replace(annotation=Annotated[str, SkipValidation, schema])


def _is_on_asyncio() -> bool:
    """Whether asyncio is running. On trio a script runs in a thread, and cannot be cancelled."""
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False
