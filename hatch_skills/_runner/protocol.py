"""What the tools need of a script runner, and how its output reaches the model."""

from collections.abc import Awaitable, Sequence
from typing import Protocol

from hatch_skills._model.skill import Skill

KEPT_AT_EACH_END = 10_000


class ScriptResult(Protocol):
    """The part of `subprocess.CompletedProcess[str]` that reaches the model."""

    @property
    def returncode(self) -> int: ...

    @property
    def stdout(self) -> str: ...

    @property
    def stderr(self) -> str: ...


class Runner(Protocol):
    """Runs a listed file of a skill. To refuse, raise a `SkillError`: the model gets its text."""

    def __call__(
        self, skill: Skill, path: str, args: Sequence[str], /, *, stdin: str
    ) -> ScriptResult: ...


class AsyncRunner(Protocol):
    def __call__(
        self, skill: Skill, path: str, args: Sequence[str], /, *, stdin: str
    ) -> Awaitable[ScriptResult]: ...


def with_gap(start: str, left_out: int, unit: str, end: str) -> str:
    return f"{start}\n[... {left_out:,} {unit} left out ...]\n{end}"


def describe_output(stdout: str, stderr: str) -> str:
    streams = {"Output": stdout, "Error output": stderr}
    parts = [f"{label}:\n{_cut(text.rstrip())}" for label, text in streams.items() if text.strip()]
    return "\n\n".join(parts) or "There was no output."


def _cut(text: str) -> str:
    """Keep the start and the end of long output, for runners that do not do so themselves."""
    left_out = len(text) - 2 * KEPT_AT_EACH_END
    if left_out <= 100:
        return text
    return with_gap(text[:KEPT_AT_EACH_END], left_out, "characters", text[-KEPT_AT_EACH_END:])
