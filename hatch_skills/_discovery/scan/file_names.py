"""Finds file names that a wheel, Windows or macOS cannot hold."""

import re

from hatch_skills._model.names import case_folded
from hatch_skills._model.problems import Code, Problem

_NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*\\\x00-\x1f]|[. ]\Z|\A(?:con|prn|aux|nul|com[1-9]|lpt[1-9]) *(?:\.|\Z)', re.IGNORECASE
)
_NOT_IN_A_WHEEL = re.compile("[\r\n\ud800-\udfff]")


def name_problem(name: str, display_path: str, siblings: dict[str, str]) -> Problem | None:
    """Check a file's name, and add it to `siblings`, the names seen in its folder so far."""
    if _NOT_IN_A_WHEEL.search(name):
        cause = "the name holds a line break, or is not valid UTF-8"
        return Code.FILE_NAME(display_path, cause, "rename it")
    if (other := siblings.setdefault(case_folded(name), display_path)) != display_path:
        return case_clash(display_path, other)
    if not is_valid_on_windows(name):
        return Code.WINDOWS_NAME(
            display_path,
            "Windows cannot hold a file of this name, so the wheel will not install there",
            'rename it: no <>:"|?*\\, no final dot or space, no device name such as aux',
        )
    return None


def is_valid_on_windows(name: str) -> bool:
    return _NOT_ON_WINDOWS.search(name) is None


def case_clash(display_path: str, other: str) -> Problem:
    return Code.CASE_CLASH(
        display_path,
        f"it differs from {other} only in letter case or Unicode form, "
        "so one would replace the other on macOS and Windows",
        "rename one of them",
    )
