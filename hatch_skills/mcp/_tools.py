"""The tools of a `SkillSet`, as MCP tools."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial, wraps
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from mcp.server.extension import ToolBinding
from mcp_types import ToolAnnotations
from pydantic import SkipValidation

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
# Nothing is known of what a script does.
_RUNS = ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=False, open_world_hint=True
)
_SCRIPTS_AT_ONCE = 16


def bind(tool: Callable[..., str], written_names: Mapping[str, str]) -> ToolBinding:
    """The tools give the skills as written, and also know them by their served names."""
    runs_scripts = tool.__name__ == "run_skill_script"
    # With threads of their own, scripts cannot take all those that other requests need.
    limiter = CapacityLimiter(_SCRIPTS_AT_ONCE) if runs_scripts else None

    @wraps(tool)
    async def call(**arguments: Any) -> str:
        if isinstance(name := arguments.get("name"), str):
            arguments["name"] = written_names.get(name, name)
        return await to_thread.run_sync(partial(tool, **arguments), limiter=limiter)

    # The schema stays, but the tools check the values: they forgive more, and answer better.
    signature = inspect.signature(tool)
    unchecked = [
        each.replace(annotation=Annotated[each.annotation, SkipValidation])
        for each in signature.parameters.values()
    ]
    vars(call)["__signature__"] = signature.replace(parameters=unchecked)
    annotations = _RUNS if runs_scripts else _READS
    return ToolBinding(call, kwargs={"annotations": annotations, "structured_output": False})
