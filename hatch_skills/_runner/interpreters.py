"""Chooses the program that runs a script."""

import os
import posixpath
import re
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from hatch_skills._model.files import File
from hatch_skills._model.names import basename
from hatch_skills._runner.shebang import Shebang, read_shebang
from hatch_skills.exceptions import SkillError

_POWERSHELL = "-NoProfile -NonInteractive -File"
_TYPESCRIPT = ["bun", "deno run --allow-all", "tsx", "ts-node", "node"]
# By suffix, the commands to try.
_BY_SUFFIX = {
    ".py": ["python"],
    ".sh": ["bash", "sh"],
    ".bash": ["bash"],
    ".zsh": ["zsh"],
    **{suffix: ["node"] for suffix in (".js", ".mjs", ".cjs")},
    **dict.fromkeys((".ts", ".mts", ".cts"), _TYPESCRIPT),
    ".rb": ["ruby"],
    ".pl": ["perl"],
    ".ps1": [f"pwsh {_POWERSHELL}", f"powershell {_POWERSHELL}"],
}
_PYTHON = re.compile(r"python(?:3(?:\.\d+)?)?")


def is_script(file: File) -> bool:
    """Whether a file has a known suffix, or a `#!` line and is executable or in `scripts/`."""
    if _suffix(file.path) in _BY_SUFFIX:
        return True
    with suppress(SkillError):
        return (file.info.executable or file.path.startswith("scripts/")) and file.read(2) == b"#!"
    return False


def launch_of(script: File, python: str | None, environment: Mapping[str, str]) -> Shebang:
    """Return how to start a script, with the interpreter's real path, or raise `SkillError`."""
    suffix = _suffix(script.path)
    launch = Shebang([], []) if suffix == ".py" else read_shebang(script, environment)
    commands = [launch.words] if launch.words else _commands_for(script)
    search_path = launch.variables().get("PATH", environment["PATH"])
    is_typescript = not launch.words and _BY_SUFFIX[suffix] is _TYPESCRIPT
    for program, *flags in commands:
        path = _interpreter(program, script, python, search_path)
        needs_types = is_typescript and program == "node"
        if path and (not needs_types or _runs_typescript(path)):
            return launch._replace(words=[path, *flags])
    raise _not_installed(script, commands, python, is_typescript)


def _commands_for(script: File) -> list[list[str]]:
    """Return the commands to try for a script that has no `#!` line."""
    if (commands := _BY_SUFFIX.get(_suffix(script.path))) is None:
        raise SkillError(
            f"{script.path} is not a script: it has no #! line, and its suffix is none of "
            f"{', '.join(_BY_SUFFIX)}. To see it, use read_skill_file."
        )
    return [command.split() for command in commands]


def _interpreter(program: str, script: File, python: str | None, search_path: str) -> str | None:
    """Find a program. Any Python means the application's `python`, or else the agent's own."""
    if not _is_python(program):
        return _find(program, search_path, is_exact=False)
    return _find(python, search_path, is_exact=True) if python else _own_interpreter(script)


def _not_installed(
    script: File, commands: list[list[str]], python: str | None, is_typescript: bool
) -> SkillError:
    needed = " or ".join(python if python and _is_python(name) else name for name, *_ in commands)
    if is_typescript:
        needed += " 22.18 or later"
    return SkillError(
        f"{script.path} needs {needed}, which is not installed here. Tell the user, or read "
        "the script with read_skill_file and do its work another way."
    )


def command_line(launch: Shebang, search_path: str) -> list[str]:
    """Return the command line up to the script's path. The system's `env` applies any settings.

    They are the author's, so they stay in the command line, where they cannot steer a wrapper.
    """
    if not launch.settings:
        return launch.words
    if (env := _find("env", search_path + os.pathsep + os.defpath, is_exact=False)) is None:
        raise SkillError(
            f"The script's #! line sets {' '.join(launch.settings)}, which needs the program env. "
            "Install it, or move those settings into the script."
        )
    if "=" in launch.words[0]:
        raise SkillError(
            f"The script's #! line needs env, which would take {launch.words[0]} for a variable. "
            "Use a path without `=`, or move the line's settings into the script."
        )
    return [env, *launch.settings, *launch.words]


def _is_python(program: str) -> bool:
    return _PYTHON.fullmatch(basename(program)) is not None


@cache
def _runs_typescript(node: str) -> bool:
    command = [node, "--print", "Boolean(process.features.typescript)"]
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
        return b"true" in done.stdout
    return False


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _own_interpreter(script: File) -> str:
    if getattr(sys, "frozen", False) or not sys.executable:
        raise SkillError(
            f"{script.path} cannot run, because this application is frozen and has no Python "
            "interpreter of its own. Its author must name one, with LocalRunner(python=...)."
        )
    return sys.executable


def _find(program: str, search_path: str, is_exact: bool) -> str | None:
    """Find a program like `shutil.which`, but never in the current folder, and no batch file.

    An absolute path that does not exist is looked up by its name, unless `is_exact`.
    """
    name = os.path.basename(program)
    if os.name == "nt" and not name.lower().endswith(".exe"):
        name += ".exe"
    # `#!/bin/bash` must work where bash is elsewhere.
    folders = [] if is_exact and os.path.isabs(program) else search_path.split(os.pathsep)
    candidates = filter(os.path.isabs, [program, *(os.path.join(each, name) for each in folders)])
    return next((c for c in candidates if os.path.isfile(c) and os.access(c, os.X_OK)), None)
