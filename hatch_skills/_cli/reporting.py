"""What `check` and `test` share: `--ignore`, `--error` and `--output-format`."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from hatch_skills._cli.terminal import print_problems, print_text
from hatch_skills._discovery.project.options import why_not_ignorable
from hatch_skills._model.problems import Code, Problem, sorted_problems
from hatch_skills._model.text import did_you_mean
from hatch_skills._sources.source import Source, UsageError

_FORMATS = ("text", "json", "github")
_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--output-format", choices=_FORMATS, default="text", help="default: text")
    for flag, summary in ("--ignore", "silence a code"), ("--error", "make a code an error"):
        parser.add_argument(flag, action="append", default=[], metavar="CODE", help=summary)


class Reporting:
    """The user's choices of which problems to show, at what severity and in what format."""

    def __init__(self, options: Namespace) -> None:
        self._format = "json" if options.json else options.output_format
        self._ignored, self._raised = set(options.ignore), set(options.error)
        for code in options.ignore:
            if refusal := why_not_ignorable(code):
                raise UsageError(f"--ignore {code}: {'; '.join(refusal)}")
        codes = [each.code for each in Code]
        for code in options.error:
            if code not in codes:
                raise UsageError(
                    f"--error {code}: there is no such code.{did_you_mean(code, codes)}"
                )
            if code in self._ignored:
                raise UsageError(f"Both --error and --ignore name {code}. Keep one.")

    @property
    def is_json(self) -> bool:
        return bool(self._format == "json")

    def judged(self, problems: Iterable[Problem]) -> list[Problem]:
        """Apply `--ignore` and `--error` to problems, and return the rest sorted."""
        return sorted_problems(
            each._replace(severity="error") if each.code in self._raised else each
            for each in problems
            if each.code not in self._ignored
        )

    def print(self, source: Source, problems: list[Problem]) -> None:
        root = source.report.root if source.report else Path()
        if self._format != "github":
            print_problems(root, problems, sys.stdout)
            return
        for problem in problems:
            # An archive's files are not in the checkout, so keep their paths in the archive.
            print_text(_annotation(Path() if source.archive else root, problem))


def _annotation(root: Path, problem: Problem) -> str:
    """Return a workflow command, which GitHub Actions shows beside the line."""
    # GitHub looks for files from the top of the checkout, wherever the step runs.
    top = Path(os.environ.get("GITHUB_WORKSPACE", "")).absolute()
    path = Path(os.path.abspath(root / problem.path))
    file = (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()
    properties = {"title": f"hatch-skills ({problem.code})", "file": file, "line": problem.line}
    listed = (
        f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items() if value
    )
    return (
        f"::{_LEVELS[problem.severity]} {','.join(listed)}::{str(problem).translate(_IN_MESSAGE)}"
    )
