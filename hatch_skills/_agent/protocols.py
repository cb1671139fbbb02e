"""What the tools need of a script runner."""

from collections.abc import Sequence
from typing import Protocol

from hatch_skills._model.skill import Skill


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
