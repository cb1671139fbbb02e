"""Copies a conversation's loaded skills into the sandbox that the agent's own shell uses."""

import os
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from hatch_skills._agent import workspace_commands as commands
from hatch_skills._agent.conversation import Conversation
from hatch_skills._agent.lookup import shortened
from hatch_skills._agent.workspace_commands import Inventory
from hatch_skills._agent.workspace_files import Copy, needs_copy
from hatch_skills._model.log import warn_once
from hatch_skills._runner.threads import call_async, call_sync
from hatch_skills.exceptions import SkillError

T = TypeVar("T")

RunCommand = Callable[[str], tuple[int, str] | Awaitable[tuple[int, str]]]
WriteFile = Callable[[str, bytes], object]


class Workspace:
    """An agent's sandbox, as two operations that may be sync or async. Make one for each run.

    `run(command)` runs a command line in a POSIX shell, and returns its exit status and output.
    `write(path, data)` writes a file, or raises. It gets a path relative to the shell's working
    directory and, if that raises, the absolute one.
    """

    def __init__(self, run: RunCommand, write: WriteFile) -> None:
        self._run = run
        self._write = write
        self._tried: set[str] = set()
        """The skills that this run has copied, found in place, or failed to copy."""

    def copy(self, conversation: Conversation) -> str:
        """Bring the loaded skills into the workspace. Call it before each request to the model.

        It calls no operation unless a skill is new to this run, or was loaded again. It returns a
        message for the model if a copy has just failed, and else "".
        """
        return _complete(self._copy(conversation, _call_blocking))

    async def acopy(self, conversation: Conversation) -> str:
        """Like `copy`, for async code."""
        return await self._copy(conversation, call_async)

    def ensure(self, conversation: Conversation, name: str) -> str:
        """Make the copy of one skill, unless it is there. Call it when the model loads the skill.

        It returns a line to add to the load's answer: the folder's absolute path, or why the copy
        failed. The line is "" for a skill that needs no copy.
        """
        return _complete(self._ensure(conversation, name, _call_blocking))

    async def aensure(self, conversation: Conversation, name: str) -> str:
        """Like `ensure`, for async code."""
        return await self._ensure(conversation, name, call_async)

    async def _copy(self, conversation: Conversation, call: Callable[..., Awaitable[Any]]) -> str:
        toolbox = conversation._toolbox
        due = [name for name in toolbox.loaded if name not in self._tried or name in toolbox.fresh]
        transfer = _Transfer(self._run, self._write, call)
        await transfer.send(self._take(conversation, due))
        return "\n".join(transfer.failures)

    async def _ensure(
        self, conversation: Conversation, name: str, call: Callable[..., Awaitable[Any]]
    ) -> str:
        copies = self._take(conversation, [name])
        transfer = _Transfer(self._run, self._write, call)
        await transfer.send(copies)
        if transfer.failures or not copies:
            return "\n".join(transfer.failures)
        return f"In this sandbox the skill's folder is {transfer.directory}/{copies[0].folder}."

    def _take(self, conversation: Conversation, names: list[str]) -> list[Copy]:
        """Mark some skills as dealt with, and return the copies that they need."""
        toolbox = conversation._toolbox
        self._tried.update(names)
        toolbox.fresh.difference_update(names)
        skills = [toolbox.skills[name] for name in names]
        return [Copy(skill, toolbox.visible) for skill in skills if needs_copy(skill)]


class _Transfer:
    """Sends the copies that a workspace lacks. `call` calls a function that is sync or async."""

    def __init__(
        self, run: RunCommand, write: WriteFile, call: Callable[..., Awaitable[Any]]
    ) -> None:
        self._run = run
        self._write = write
        self._call = call
        self.directory = ""
        self.failures: list[str] = []

    async def send(self, copies: list[Copy]) -> None:
        sendable = [each for each in copies if self._check(each)]
        if not sendable:
            return
        try:
            inventory = await self._inventory(sendable)
        except Exception as error:
            for copy in sendable:
                self._fail(copy, error)
            return
        self.directory = inventory.working_directory.rstrip("/")
        # Each copy travels alone, so that one that fails costs no other.
        for copy in sendable:
            try:
                if copy.digest not in inventory.present:
                    await self._send_one(copy, inventory.has_gzip)
            except Exception as error:
                self._fail(copy, error)

    def _check(self, copy: Copy) -> bool:
        try:
            copy.require_sendable()
        except SkillError as error:
            self._fail(copy, error)
            return False
        return True

    async def _inventory(self, copies: list[Copy]) -> Inventory:
        command = commands.inventory_command(each.digest for each in copies)
        status, output = await self._call(self._run, command)
        if (inventory := Inventory.parse(output)) is None:
            raise _shell_error(status, output)
        return inventory

    async def _send_one(self, copy: Copy, has_gzip: bool) -> None:
        archive = await self._call(copy.archive, has_gzip)
        token = os.urandom(8).hex()
        try:
            await self._upload(commands.upload_path(token), archive)
            command = commands.unpack_command(token, copy.digest, has_gzip)
            status, output = await self._call(self._run, command)
        except Exception:
            with suppress(Exception):
                await self._call(self._run, commands.discard_command(token))
            raise
        if not commands.is_unpacked(output):
            raise _shell_error(status, output)

    async def _upload(self, path: str, archive: bytes) -> None:
        try:
            await self._call(self._write, path, archive)
        except Exception:  # Hosted sandboxes take only absolute paths.
            await self._call(self._write, f"{self.directory}/{path}", archive)

    def _fail(self, copy: Copy, error: Exception) -> None:
        # The text of another library's exception may hold keys, so give only its type.
        is_ours = isinstance(error, SkillError)
        reason = str(error) if is_ours else f"the workspace raised {type(error).__name__}"
        cause = f"The files of skill {copy.skill.name} could not be copied: {reason.rstrip('.')}."
        warn_once(cause)
        self.failures.append(f"{cause} Open them with read_skill_file, or load it again to retry.")


def _shell_error(status: int, output: str) -> SkillError:
    said = shortened(" ".join(output.split()))
    if status:
        return SkillError(said or f"exit status {status}")
    return SkillError(f"the workspace's shell answered {said!r}")


async def _call_blocking(function: Callable[..., Any], *arguments: object) -> Any:
    return call_sync(function, *arguments)


def _complete(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never suspends, so that sync and async callers share one logic."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise AssertionError("A blocking copy awaits nothing but `_call_blocking`.")
