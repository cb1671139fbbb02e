"""Runs a skill's scripts on this machine."""

import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, TypeGuard

from hatch_skills._model.names import expand_placeholders
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._runner.environment import script_environment, search_path
from hatch_skills._runner.interpreters import command_line, launch_of
from hatch_skills._runner.process import Cancellation, run_process
from hatch_skills._runner.protocol import describe_output
from hatch_skills._runner.threads import in_thread
from hatch_skills.exceptions import InvalidValueError, SkillError


class ScriptCommand(NamedTuple):
    """A script that is about to start. `LocalRunner`'s `wrap` may return a changed copy."""

    skill: Skill
    path: str
    """The script, as the skill lists it."""
    argv: list[str]
    env: Mapping[str, str]
    cwd: Path
    folders: list[Path]
    """The skill's own folder, then its package's shared folders."""


class LocalRunner:
    """Runs scripts as child processes, with the rights of the agent. It is no sandbox.

    Scripts start in `cwd`, and `timeout` is in seconds. Of the agent's environment a script gets
    only what any program needs, plus `env`. `python` replaces the agent's own interpreter. Skills
    that no package ships run only with `allow_external`. `wrap` gets each command just before it
    starts, and returns the command to start.
    """

    def __init__(
        self,
        cwd: str | os.PathLike[str],
        *,
        timeout: float = 60,
        env: Mapping[str, str] | None = None,
        python: str | os.PathLike[str] | None = None,
        allow_external: bool = False,
        wrap: Callable[[ScriptCommand], ScriptCommand] | None = None,
    ) -> None:
        self._env = dict(env or {})
        _require_valid(cwd, timeout, self._env, wrap)
        self._wrap = wrap
        self._cwd = Path(cwd).resolve()
        self._timeout = timeout
        self._python = None if python is None else os.fspath(python)
        if self._python and os.path.dirname(self._python):
            self._python = os.path.abspath(self._python)
        self._allow_external = allow_external

    def __call__(
        self, skill: Skill, path: str, args: Sequence[str] = (), stdin: str | None = ""
    ) -> subprocess.CompletedProcess[str]:
        """Run one of `skill.files`. Raises `SkillError` if it cannot start, or times out."""
        return self._run(skill, path, args, stdin, Cancellation())

    async def arun(
        self, skill: Skill, path: str, args: Sequence[str] = (), stdin: str | None = ""
    ) -> subprocess.CompletedProcess[str]:
        """Run a script from async code. Cancelling it ends the script and its children."""
        cancellation = Cancellation()
        try:
            return await in_thread(lambda: self._run(skill, path, args, stdin, cancellation))
        finally:
            cancellation.cancel()

    def _run(
        self,
        skill: Skill,
        path: str,
        args: Sequence[str],
        stdin: str | None,
        cancellation: Cancellation,
    ) -> subprocess.CompletedProcess[str]:
        self._require_allowed(skill)
        if isinstance(args, str) or not all(isinstance(each, str) for each in args):
            raise InvalidValueError("The arguments must be a list of strings.")
        try:
            with ExitStack() as lease:
                command = self._command(skill, path, args, lease)
                return run_process(
                    command.argv, command.cwd, command.env, stdin or "", self._timeout, cancellation
                )
        except subprocess.TimeoutExpired as expired:
            output = describe_output(str(expired.stdout), str(expired.stderr))
            raise SkillError(
                f"{path} was stopped after {self._timeout:g} seconds. It cannot ask questions or "
                f"keep running, so give it its input at the start, or less to do.\n{output}"
            ) from None
        except SkillError:
            raise
        except (OSError, ValueError) as error:
            raise SkillError(f"{path} cannot be started: {error}.") from error

    def _command(
        self, skill: Skill, path: str, args: Sequence[str], lease: ExitStack
    ) -> ScriptCommand:
        content = content_of(skill)
        script = content.file(path)
        folder = content.folder.directory(skill.name, content.source, lease)
        environment = script_environment(folder, self._cwd, self._python, self._env)
        launch = launch_of(script, self._python, environment)
        arguments = (expand_placeholders(each, folder, skill.name) for each in args)
        argv = [*command_line(launch, environment["PATH"]), str(folder / path), *arguments]
        if self._wrap is None:
            return ScriptCommand(skill, path, argv, environment, self._cwd, [folder])
        folders = [folder, *content.folder.shared_folders(skill.name, folder)]
        command = self._wrap(ScriptCommand(skill, path, argv, environment, self._cwd, folders))
        if not isinstance(command, ScriptCommand):
            raise InvalidValueError(f"`wrap` returned {type(command).__name__}, not its command.")
        return command

    def _require_allowed(self, skill: Skill) -> None:
        if skill.package is None and not self._allow_external:
            raise SkillError(
                f"The scripts of skill {skill.name!r} may not run, because no package ships it. "
                "The application can allow this with LocalRunner(allow_external=True)."
            )


def _require_valid(
    cwd: str | os.PathLike[str], timeout: object, env: Mapping[str, object], wrap: object
) -> None:
    if not os.path.isdir(cwd):
        raise InvalidValueError(f"{os.fspath(cwd)!r}, the `cwd`, is not a folder. Create it.")
    if not isinstance(timeout, int | float) or not timeout > 0:
        raise InvalidValueError(f"The timeout is a number of seconds above 0, not {timeout!r}.")
    for key, value in env.items():
        if not isinstance(value, str):
            raise InvalidValueError(f"The value of {key!r} in `env` must be a string.")
    if wrap is not None and not callable(wrap):
        raise InvalidValueError(f"`wrap` is a function of a ScriptCommand, not {wrap!r}.")


def is_local(runner: object) -> TypeGuard[LocalRunner]:
    """Whether this is a `LocalRunner` with no `__call__` of its own, which might ask or isolate."""
    return type(runner).__call__ is LocalRunner.__call__


def refusal(runner: object, skill: Skill, path: str) -> str | None:
    """Return why a runner would refuse a script, as far as that can be known beforehand."""
    try:
        if is_local(runner):
            runner._require_allowed(skill)
            environment = {"PATH": search_path(runner._python, runner._env)}
            launch_of(content_of(skill).file(path), runner._python, environment)
    except SkillError as error:
        return str(error)
    return None
