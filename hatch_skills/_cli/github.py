"""Problems as workflow commands, which GitHub Actions shows beside the lines."""

import os
from pathlib import Path

from hatch_skills._model.names import from_os, to_os
from hatch_skills._model.problems import Problem

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(root: Path, problem: Problem) -> str:
    # GitHub looks for files from the top of the checkout, wherever the step runs.
    top = Path(os.environ.get("GITHUB_WORKSPACE", "")).absolute()
    path = Path(os.path.abspath(root / to_os(problem.path)))
    file = from_os((path.relative_to(top) if path.is_relative_to(top) else path).as_posix())
    properties = {"title": f"hatch-skills ({problem.code})", "file": file, "line": problem.line}
    listed = (
        f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items() if value
    )
    return (
        f"::{_LEVELS[problem.severity]} {','.join(listed)}::{str(problem).translate(_IN_MESSAGE)}"
    )
