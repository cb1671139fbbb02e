"""What can be wrong with an author's files, as data."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from hatch_skills._model.text import printable

Severity = Literal["error", "warning"]

# Each code is declared beside the check that raises it, and collected here.
CODES: dict[str, Severity] = {}


class Problem(NamedTuple):
    path: str
    line: int | None
    severity: Severity
    code: str
    cause: str
    fix: str

    @property
    def place(self) -> str:
        return printable(self.path if self.line is None else f"{self.path}:{self.line}")

    @property
    def label(self) -> str:
        return f"{self.severity}[{self.code}]"

    @property
    def advice(self) -> str:
        return "  fix: " + "\n       ".join(map(printable, self.fix.split("\n")))

    def __str__(self) -> str:
        return f"{self.place}: {self.label}: {printable(self.cause)}\n{self.advice}"


class Code:
    """One kind of problem. Call it to report an instance."""

    def __init__(self, severity: Severity, name: str) -> None:
        self.severity: Severity = severity
        self.name = name
        CODES[name] = severity

    def __call__(self, path: str, cause: str, fix: str, line: int | None = None) -> Problem:
        return Problem(path, line, self.severity, self.name, cause, fix)


class FatalProblemError(Exception):
    """Ends the reading of one file or folder. Discovery catches it and goes on with the next."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


def errors_in(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.severity == "error"]


def in_reading_order(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(
        set(problems), key=lambda each: (each.path, each.line or 0, each.code, each.cause)
    )


def tally(problems: Iterable[Problem]) -> str:
    """For example "1 error, 2 warnings"."""
    severities = [problem.severity for problem in problems]
    return ", ".join(counted(severities.count(kind), kind) for kind in ("error", "warning"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
