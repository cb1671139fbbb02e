"""A tool call that has been resolved: running it, and describing and logging its result."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from traceback import extract_tb
from typing import Any, Literal, NamedTuple

from hatch_skills._agent.lookup import BadCallError, NotFoundError
from hatch_skills._agent.scripts import describe_result
from hatch_skills._model.log import warn_once
from hatch_skills._model.skill import Skill, version_of
from hatch_skills._model.text import printable
from hatch_skills._runner.local import is_local
from hatch_skills._runner.protocol import ScriptResult
from hatch_skills._runner.threads import call_async, call_sync, in_thread
from hatch_skills.exceptions import SkillError

LOGGER = logging.getLogger("hatch_skills.tools")

Signals = tuple[type[Exception], ...]


class ToolResult(NamedTuple):
    """The answer to a tool call."""

    text: str
    outcome: Literal["ok", "not-found", "invalid", "error"] = "ok"
    media_type: str | None = None
    """Set if the answer is an image or a PDF. `text` is then for a model that takes neither."""
    data: bytes = b""
    loaded: str | None = None
    """The name of the skill, if `text` is its instructions."""


@dataclass
class ToolCall:
    """A model's tool call, resolved but not yet run. Get one from `Conversation.resolve`."""

    tool: str
    skill: Skill | None = None
    path: str | None = None
    """The file, as the skill lists it."""
    args: list[str] | None = None
    """The script's arguments. None unless this call would run a script."""
    stdin: str = ""
    _work: Callable[[], ToolResult] | None = field(default=None, repr=False)
    _runner: Any = field(default=None, repr=False)
    _was_split: bool = field(default=False, repr=False)

    @property
    def version(self) -> str | None:
        """Identifies the code that a script's call would run, so that an approval can name it.

        It covers the skill and its package's shared files. It is None for any other call.
        """
        if self.skill is None or self.args is None:
            return None
        try:
            return version_of(self.skill)
        except SkillError:
            return "unreadable"

    def run(self, signals: Signals = ()) -> ToolResult:
        """Run the call. An exception becomes an answer for the model, unless it is in `signals`."""
        with self._answering(signals) as results:
            if self._work:
                results.append(self._work())
            else:
                finished = call_sync(self._runner, *self._script, stdin=self.stdin)
                results.append(self._describe(finished))
        return results[0]

    async def arun(self, signals: Signals = ()) -> ToolResult:
        """Like `run`. Cancelling it ends a script of `LocalRunner` or of an async runner."""
        if self._work:
            return await in_thread(lambda: self.run(signals))
        runner = self._runner.arun if is_local(self._runner) else self._runner
        with self._answering(signals) as results:
            finished = await call_async(runner, *self._script, stdin=self.stdin)
            results.append(self._describe(finished))
        return results[0]

    @property
    def _script(self) -> tuple[object, ...]:
        return self.skill, self.path, self.args

    def _describe(self, finished: ScriptResult) -> ToolResult:
        text = describe_result(finished, self.args if self._was_split else None)
        return ToolResult(text, "error" if finished.returncode else "ok")

    @contextmanager
    def _answering(self, signals: Signals) -> Iterator[list[ToolResult]]:
        """Yield a list for the block's result, turn a failure into a result, and log the call."""
        results: list[ToolResult] = []
        began = time.perf_counter()
        try:
            yield results
        except signals:
            raise
        except Exception as error:
            results.append(self._failure(error))
        log_call(self, results[0], began)

    def _failure(self, error: Exception) -> ToolResult:
        if isinstance(error, BadCallError):
            return ToolResult(
                str(error), "not-found" if isinstance(error, NotFoundError) else "invalid"
            )
        if isinstance(error, SkillError) and self.args is not None:
            return ToolResult(str(error), "error")  # The runner refused.
        # The model is not at fault, so the operator is warned too. The text of another library's
        # exception is left out, since it may hold arguments or keys.
        is_ours = isinstance(error, SkillError)
        cause = str(error) if is_ours else f"{self.tool} raised {_where(error)}."
        warn_once(cause)
        return ToolResult(f"This failed, and trying again will not help: {cause}", "error")


def log_call(call: ToolCall, result: ToolResult, began: float) -> None:
    """Log a call, without any text that came from a model or a user."""
    if not LOGGER.isEnabledFor(logging.INFO):
        return
    seconds = time.perf_counter() - began
    name = package = digest = None
    if call.skill:
        name, package = call.skill.name, call.skill.package
        with suppress(SkillError):
            digest = call.skill.digest
    fields = {"tool": call.tool, "skill": name, "path": call.path, "outcome": result.outcome}
    more = {"package": package, "digest": digest, "seconds": seconds}
    subject = printable(" ".join(filter(None, [call.tool, name, call.path])))
    LOGGER.info("%s: %s", subject, result.outcome, extra=fields | more)


def _where(error: Exception) -> str:
    frame = extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
