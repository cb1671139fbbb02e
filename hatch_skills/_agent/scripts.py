"""Turns a model's request into a call of the runner, and the result into an answer."""

import ast
import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from hatch_skills._agent.lookup import BadCallError, echo, shortened
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._runner.interpreters import is_script
from hatch_skills._runner.local import refusal
from hatch_skills._runner.protocol import ScriptResult, describe_output
from hatch_skills.exceptions import SkillError

_MAX_ARGUMENT_CHARACTERS = 100_000
_WORDS_FOR_NOTHING = ("null", "none", "nil", "undefined", "n/a")
# The text of a list, a tuple or an object, perhaps quoted or fenced. `{baseDir}/x` is not.
_STRUCTURE = re.compile(r"""```|\[|"\[\\"|\(\s*["')]|\{\s*(?:["'}]|[\w-]+\s*[:=])""")
# A library has definitions in Python or exports in JavaScript, and no sign of a start: a test for
# being the main program, a look at the arguments, or a call or loop at the top level.
_DEFINES = re.compile(
    rb"^(?:(?:async )?def \w+\(|class \w+[:(]|module\.exports|export [^=\n]+[({])", re.MULTILINE
)
_STARTS = re.compile(
    rb"__main__|\.argv|\.main\b|parse_args|^(?:for|while) "
    rb"|^(?:\w+|asyncio\.run|sys\.exit)\((?!\)\s*\{)",
    re.MULTILINE,
)

_HOW_TO_RUN = (
    "Where the instructions say to run one of these files, call run_skill_script and no shell: "
    'name="{}", {}, and each argument as one item of args. It runs in your workspace. In an '
    "argument, ${{SKILL_DIR}} stands for this skill's folder. You see only what it prints: these "
    "skill tools cannot open or create other files, or run code of your own."
)


def scripts_of(skill: Skill) -> Iterator[str]:
    return (path for path in skill.files if is_script(content_of(skill).file(path)))


def how_to_run(skill: Skill, runner: object) -> str:
    """Return the advice that `load_skill` adds, or "" if the skill has no script.

    The advice names a program that the runner accepts. If there is none, it says why.
    """
    scripts = sorted(scripts_of(skill), key=lambda path: path not in skill.instructions)
    reasons = []
    for path in _programs(skill, scripts):
        if not (reason := refusal(runner, skill, path)):
            return _HOW_TO_RUN.format(skill.name, f"path={json.dumps(path, ensure_ascii=False)}")
        reasons.append(reason)
    if reasons:
        return reasons[0]
    return _HOW_TO_RUN.format(skill.name, "its path") if scripts else ""


def _programs(skill: Skill, scripts: list[str]) -> Iterator[str]:
    """Yield the scripts that are no library. Those with no sign of being a program come last."""
    doubtful = []
    for path in scripts:
        content = b""
        with suppress(SkillError):
            content = content_of(skill).file(path).read()
        starts = _STARTS.search(content)
        if path.endswith("__init__.py") or (_DEFINES.search(content) and not starts):
            continue
        if starts or content.startswith(b"#!"):
            yield path
        else:
            doubtful.append(path)
    yield from doubtful


def parse_arguments(args: object) -> list[str]:
    """Return a script's arguments, given as a list, a list's text, or a shell-quoted string."""
    if args is None:
        return []
    if isinstance(args, str):
        _require_short([args])
        args = _from_text(args.strip())
    if not isinstance(args, list | tuple) or not all(
        isinstance(a, str | int | float) for a in args
    ):
        raise _not_a_list(args)
    _require_short(items := [each if isinstance(each, str) else json.dumps(each) for each in args])
    return items


def _from_text(text: str) -> object:
    if text.lower().strip("\"'") in _WORDS_FOR_NOTHING:
        raise BadCallError(
            f"Nothing was run, because args was the word {echo(text)}. For no arguments, leave "
            "args out. To pass that word, put it in a list."
        )
    if not _STRUCTURE.match(text):
        try:
            return shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
        except ValueError:
            raise _not_a_list(text) from None
    with suppress(ValueError, RecursionError):
        # A number keeps its spelling, such as 1.10.
        return json.loads(text, parse_float=str, parse_int=str)
    with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
        match ast.parse(text, mode="eval").body:
            case ast.List(items) | ast.Tuple(items):
                values = [each.value if isinstance(each, ast.Constant) else None for each in items]
                if all(type(each) in (str, int) for each in values):
                    return values
    raise _not_a_list(text)


def _require_short(items: list[str]) -> None:
    if sum(len(each) + 1 for each in items) > _MAX_ARGUMENT_CHARACTERS:
        raise BadCallError(
            f"Nothing was run, because args has over {_MAX_ARGUMENT_CHARACTERS:,} characters. "
            "Pass long text in stdin, or in a file."
        )


def _not_a_list(args: object) -> BadCallError:
    return BadCallError(
        f'args must be a list of strings, like ["--out", "a.pdf"], not {echo(args)}.'
    )


def describe_result(result: ScriptResult, split: list[str] | None) -> str:
    """Return a script's answer. `split` has the arguments if the model gave them as one string."""
    stderr = result.stderr or ""
    parts = [f"Exit status: {result.returncode}", describe_output(result.stdout or "", stderr)]
    if result.returncode and "EOFError" in stderr:
        parts.append("The script asked for input. Pass the answers in stdin, one a line.")
    if split:
        parts.append(
            f"args was one string, so it was split into {shortened(repr(split))}. Pass a list."
        )
    return "\n\n".join(parts)
