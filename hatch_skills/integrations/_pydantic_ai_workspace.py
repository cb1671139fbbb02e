"""Copies a run's skills into its workspace, by way of a tool that no model is offered.

In a Temporal workflow that tool runs as an activity. The workflow itself may open no file, and it
would hang on an archive that is over the limit for a payload.
"""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai import RunContext, Tool, workspaces
from pydantic_ai.toolsets import ToolsetTool

from hatch_skills import Workspace
from hatch_skills.exceptions import InvalidValueError
from hatch_skills.integrations._loaded import LoadedSkills
from hatch_skills.integrations._pydantic_ai_tools import ToolsOfRun
from hatch_skills.integrations._records import Loads
from hatch_skills.integrations._setup import RunInputs, Setup

_COPY = "hatch_skills_workspace"

# Unset in an activity, which gets the inputs and the workspace from its context again.
_of_run: ContextVar[tuple[RunInputs, Workspace]] = ContextVar("of_run")


def copy_tool(setup: Setup) -> Tool[Any]:
    async def copy(ctx: RunContext[Any], loads: Loads) -> str:
        given = _of_run.get(None) or (await setup.ainputs_for(ctx.deps), _workspace_of(ctx))
        inputs, workspace = given
        return await workspace.acopy(LoadedSkills(inputs, loads).chat)

    return Tool.from_schema(copy, _COPY, "", {"type": "object"}, takes_ctx=True)


@dataclass
class Copies:
    """What a run has copied. It outlasts the toolset, of which pydantic-ai makes copies."""

    workspace: Workspace | None = None
    names: set[str] = field(default_factory=set)


@dataclass
class ToolsWithWorkspace(ToolsOfRun):
    copies: Copies

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        """Copy the newly loaded skills, and return the tools to offer.

        pydantic-ai calls this before each request, and before the tool call that resumes a run.
        """
        skills, copies = self.run.skills, self.copies
        copies.workspace = copies.workspace or _workspace_of(ctx)
        # Only names decide, so that a replay takes the same steps after a skill has changed.
        if new := {*skills.inputs.preloaded, *skills.loads} - copies.names:
            tool = (await self.wrapped.get_tools(ctx))[_COPY]
            token = _of_run.set((skills.inputs, copies.workspace))
            try:
                failures = await self.wrapped.call_tool(_COPY, {"loads": skills.loads}, ctx, tool)
            finally:
                _of_run.reset(token)
            copies.names |= new
            # One note each, since an activity reports the earlier failures again.
            for failure in failures.splitlines():
                self.run.add_note(failure)
        tools = await super().get_tools(ctx)
        tools.pop(_COPY, None)  # It would be offered if a skill named it as its tool.
        return tools


def _workspace_of(ctx: RunContext[Any]) -> Workspace:
    sandbox = ctx.workspace
    backend: object = sandbox
    while isinstance(backend, workspaces.Workspace):
        backend = (
            backend.wrapped if isinstance(backend, workspaces.WrapperWorkspace) else backend.backend
        )
    if (
        not sandbox.attached
        or sandbox.read_only
        or not isinstance(backend, workspaces.SupportsCommands)
    ):
        raise InvalidValueError(
            "`workspace=True` needs a workspace that can run commands and write files. Add one to "
            "the agent's capabilities, such as LocalWorkspace(folder), or pass `runner` instead."
        )

    async def run(command: str) -> tuple[int, str]:
        done = await sandbox.run(command, shell=True)
        return done.exit_code, f"{done.stdout}\n{done.stderr}"

    return Workspace(run, sandbox.write_bytes)
