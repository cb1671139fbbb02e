"""Reaches the sandbox of a `SandboxAgent`, which only a capability of that agent can see."""

import io
import shlex
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from agents import Agent, FunctionTool, RunContextWrapper, Tool
from agents.sandbox import Capability, SandboxAgent

from hatch_skills import Workspace
from hatch_skills.exceptions import InvalidValueError

_T = TypeVar("_T")
_NAME = "hatch_skills_workspace"

BeforeTurn = Callable[[RunContextWrapper[Any], Workspace], Awaitable[None]]


def with_workspace(agent: Agent[_T], before_turn: BeforeTurn) -> Agent[_T]:
    """Return a copy of the agent that calls a function before each turn, and when it resumes."""
    if not isinstance(agent, SandboxAgent):
        raise InvalidValueError(
            "`workspace=True` needs a SandboxAgent, from agents.sandbox. For an agent without a "
            "sandbox, pass `runner` instead."
        )

    # The SDK copies a capability's attributes for each run, so `before_turn` is in a closure.
    class SkillsWorkspace(Capability):
        def tools(self) -> list[Tool]:
            workspace = _workspace_of(self)

            # No hook of a capability gets the run's context, but a tool's `is_enabled` does.
            async def never(context: RunContextWrapper[Any], agent: object) -> bool:
                await before_turn(context, workspace)
                return False

            return [FunctionTool(_NAME, "", {}, never, strict_json_schema=False, is_enabled=never)]

    return agent.clone(capabilities=[*agent.capabilities, SkillsWorkspace(type=_NAME)])


def _workspace_of(capability: Capability) -> Workspace:
    """Return a workspace that has the user and the working directory of the agent's shell tool."""
    session, scope, user = capability.session, capability.workspace_scope, capability.run_as
    assert session is not None, "The SDK binds a capability before it asks for its tools."

    async def run(command: str) -> tuple[int, str]:
        if scope.cwd is not None:
            folder = session.normalize_path(scope.cwd.as_posix())
            command = f"cd {shlex.quote(folder.as_posix())} && {command}"
        done = await session.exec("sh", "-c", command, shell=False, user=user)
        return done.exit_code, (done.stdout + b"\n" + done.stderr).decode(errors="replace")

    async def write(path: str, data: bytes) -> None:
        await session.write(Path(scope.anchor(path)), io.BytesIO(data), user=user)

    return Workspace(run, write)
