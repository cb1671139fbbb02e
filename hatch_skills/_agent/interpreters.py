"""Chooses the program that runs a script."""

import os
import posixpath
import re
import sys

from hatch_skills._model.files import File, FileInfo
from hatch_skills.exceptions import SkillError

_POWERSHELL_FLAGS = ["-NoProfile", "-NonInteractive", "-File"]
# By suffix: the programs to try, and the flags that go before the script.
_BY_SUFFIX: dict[str, tuple[list[str], list[str]]] = {
    ".py": (["python"], []),
    ".sh": (["bash", "sh"], []),
    ".bash": (["bash"], []),
    ".zsh": (["zsh"], []),
    ".js": (["node"], []),
    ".mjs": (["node"], []),
    ".cjs": (["node"], []),
    ".rb": (["ruby"], []),
    ".pl": (["perl"], []),
    ".ps1": (["pwsh", "powershell"], _POWERSHELL_FLAGS),
}
_PYTHON = re.compile(r"python(?:3(?:\.\d+)?)?")


def looks_like_script(path: str, info: FileInfo) -> bool:
    """Guess without reading the file."""
    return info.executable or path.startswith("scripts/") or _suffix(path) in _BY_SUFFIX


def interpreter_for(script: File, python: str | None, search_path: str) -> list[str]:
    """Return the command that takes the script's path as its next argument."""
    shebang = [] if _suffix(script.path) == ".py" else _shebang(script)
    if not shebang and _suffix(script.path) not in _BY_SUFFIX:
        raise SkillError(
            f"{script.path} is not a script: it has no #! line, and its suffix is none of "
            f"{', '.join(_BY_SUFFIX)}. To see it, use read_skill_file."
        )
    programs, flags = (shebang[:1], shebang[1:]) if shebang else _BY_SUFFIX[_suffix(script.path)]
    if _PYTHON.fullmatch(posixpath.basename(programs[0])):
        if python is None:
            return [_own_interpreter(script), *flags]
        programs = [python]
    for program in programs:
        if path := _find(program, search_path, is_exact=program == python):
            return [path, *flags]
    raise SkillError(
        f"{script.path} needs {programs[0]}, which is not installed here. Tell the user, or read "
        "the script with read_skill_file and do its work another way."
    )


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _shebang(script: File) -> list[str]:
    line = script.read(512).partition(b"\n")[0].decode("utf-8", "replace")
    words = line[2:].split() if line.startswith("#!") else []
    if words and posixpath.basename(words[0]) == "env":
        words = words[2:] if words[1:2] == ["-S"] else words[1:]
    return words


def _own_interpreter(script: File) -> str:
    if getattr(sys, "frozen", False) or not sys.executable:
        raise SkillError(
            f"{script.path} cannot run, because this application is frozen and has no Python "
            "interpreter of its own. Its author must name one, with LocalRunner(python=...)."
        )
    return sys.executable


def _find(program: str, search_path: str, is_exact: bool) -> str | None:
    """Unlike `shutil.which`, never take the current folder or a batch file, as Windows would."""
    name = os.path.basename(program)
    if os.name == "nt" and not name.lower().endswith(".exe"):
        name += ".exe"
    # `#!/bin/bash` must work where bash is elsewhere.
    folders = [] if is_exact and os.path.isabs(program) else search_path.split(os.pathsep)
    candidates = filter(os.path.isabs, [program, *(os.path.join(each, name) for each in folders)])
    return next((c for c in candidates if os.path.isfile(c) and os.access(c, os.X_OK)), None)
