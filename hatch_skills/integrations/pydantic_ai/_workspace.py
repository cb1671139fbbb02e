"""A pydantic-ai run's workspace as our `Workspace`."""

from typing import Any

from pydantic_ai import RunContext, workspaces

from hatch_skills import Workspace
from hatch_skills.exceptions import InvalidValueError


def workspace_of(ctx: RunContext[Any]) -> Workspace:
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
