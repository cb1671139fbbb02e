"""Copies a conversation's loaded skills into the sandbox that the agent's own shell uses."""

from collections.abc import Awaitable, Callable, Generator
from functools import partial
from typing import Any

from hatch_skills._agent.conversation import Conversation
from hatch_skills._agent.lookup import shortened
from hatch_skills._agent.workspace_commands import (
    FOLDER,
    Inventory,
    inventory_command,
    unpack_command,
)
from hatch_skills._agent.workspace_files import (
    Entry,
    Layout,
    archive_of,
    named_siblings,
    needs_copy,
)
from hatch_skills._model.log import warn_once
from hatch_skills._model.skill import Skill
from hatch_skills._runner.threads import wait_for
from hatch_skills.exceptions import SkillError

RunCommand = Callable[[str], tuple[int, str] | Awaitable[tuple[int, str]]]
WriteFile = Callable[[str, bytes], object]
# A copy yields each operation and gets its result back, so one piece of logic serves sync and
# async callers.
_Steps = Generator[Callable[[], Any], Any, None]


class Workspace:
    """An agent's sandbox, as two operations that may be sync or async. Make one for each run.

    `run(command)` runs a command line in a POSIX shell, and returns its exit status and output.
    `write(path, data)` writes a file, or raises. It gets a path relative to the shell's working
    directory and, if that raises, the absolute one.
    """

    def __init__(self, run: RunCommand, write: WriteFile) -> None:
        self._run = run
        self._write = write
        self._copied: dict[str, Skill] = {}
        self._failed: set[str] = set()

    def copy(self, conversation: Conversation) -> str:
        """Bring the loaded skills into the workspace. Call it before each request to the model.

        It calls no operation if nothing new is loaded. It returns a message for the model if a
        copy has just failed, and else "".
        """
        steps = self._steps(conversation, messages := list[str]())
        operation = next(steps, None)
        while operation:
            try:
                result = operation()
                result = wait_for(result) if isinstance(result, Awaitable) else result
            except Exception as error:
                result = error
            operation = _resume(steps, result)
        return "\n".join(messages)

    async def acopy(self, conversation: Conversation) -> str:
        """Like `copy`, for async code."""
        steps = self._steps(conversation, messages := list[str]())
        operation = next(steps, None)
        while operation:
            try:
                result = operation()
                result = await result if isinstance(result, Awaitable) else result
            except Exception as error:
                result = error
            operation = _resume(steps, result)
        return "\n".join(messages)

    def _steps(self, conversation: Conversation, messages: list[str]) -> _Steps:
        """Copy the skills that are new to this run, and add a message for each that fails."""
        done = self._copied.keys() | self._failed
        new = {name: skill for name, skill in _needed(conversation).items() if name not in done}
        if not new:
            return
        layout = Layout()
        # The earlier skills count, because a shared folder holds the files of all packages.
        for name, skill in (self._copied | new).items():
            try:
                layout.add(skill)
            except SkillError as error:
                messages.append(self._fail(name, error))
                new.pop(name, None)
        try:
            yield from self._transfer(layout.entries()) if new else ()
            self._copied |= new
        except SkillError as error:
            messages += (self._fail(name, error) for name in new)

    def _transfer(self, entries: list[Entry]) -> _Steps:
        output = _output((yield partial(self._run, inventory_command(e.version for e in entries))))
        if (inventory := Inventory.parse(output)) is None:
            raise SkillError(f"the workspace's shell answered {shortened(output.strip())!r}")
        if not inventory.missing:
            return
        archive = archive_of(each for each in entries if each.version in inventory.missing)
        path = inventory.archive_path
        result = yield partial(self._write, path, archive)
        if isinstance(result, Exception):  # Hosted sandboxes take only absolute paths.
            result = yield partial(self._write, f"{inventory.working_directory}/{path}", archive)
        _raise_if_failed(result)
        _output((yield partial(self._run, unpack_command(inventory))))

    def _fail(self, name: str, error: SkillError) -> str:
        self._failed.add(name)
        cause = f"The files of skill {name} could not be copied to {FOLDER}/{name}: {error}"
        warn_once(cause := f"{cause.rstrip('.')}.")
        return f"{cause} Open them with read_skill_file instead."


def _needed(conversation: Conversation) -> dict[str, Skill]:
    toolbox = conversation._toolbox
    loaded = list(filter(needs_copy, toolbox.loaded.values()))
    readable = toolbox.reachable() if loaded else {}
    siblings = [each for skill in loaded for each in named_siblings(skill, readable)]
    return {skill.name: skill for skill in (*loaded, *siblings)}


def _resume(steps: _Steps, result: object) -> Callable[[], Any] | None:
    try:
        return steps.send(result)
    except StopIteration:
        return None


def _output(result: Any) -> str:
    """Return the output of a command that has succeeded."""
    _raise_if_failed(result)
    status, output = result
    if status:
        raise SkillError(shortened(" ".join(output.split())) or f"exit status {status}")
    return str(output)


def _raise_if_failed(result: object) -> None:
    if isinstance(result, SkillError):
        raise result
    if isinstance(result, Exception):
        # The text of another library's exception may hold keys, so give only its type.
        raise SkillError(f"the workspace raised {type(result).__name__}") from result
