"""Turns a model's request into a call of the runner, and the result into an answer."""

import json
import os
import shlex
from contextlib import suppress

from hatch_skills._agent.interpreters import looks_like_script
from hatch_skills._agent.lookup import BadCallError, echo
from hatch_skills._agent.running import ScriptResult, describe_output
from hatch_skills._model.skill import Skill


def scripts_of(skill: Skill) -> list[str]:
    return sorted(
        path
        for path, info in skill._record.source.listing().items()
        if looks_like_script(path, info)
    )


def how_to_run(skill: Skill) -> str:
    """Return the advice that `load_skill` adds, or "" if the skill has no script."""
    if not (scripts := scripts_of(skill)):
        return ""
    example = next((path for path in scripts if path in skill.instructions), scripts[0])
    return (
        "Where the instructions say to run one of these files, call run_skill_script and no shell: "
        f'name="{skill.name}", path={json.dumps(example, ensure_ascii=False)}, and each argument '
        "as one item of args. It runs in your workspace. In an argument, ${SKILL_DIR} stands for "
        "this skill's folder."
    )


def parse_arguments(args: object) -> list[str]:
    """Accept a list, the JSON text of one, or one string in a shell's quoting."""
    if isinstance(args, str):
        with suppress(ValueError, RecursionError):
            if isinstance(decoded := json.loads(args), list):
                return parse_arguments(decoded)
        try:
            return shlex.split(args.replace("\\", "\\\\") if os.name == "nt" else args)
        except ValueError as error:
            raise BadCallError(
                f"args must be a list of strings, not one string ({error})."
            ) from None
    if args is None:
        return []
    if isinstance(args, list | tuple) and all(isinstance(a, str | int | float) for a in args):
        return [each if isinstance(each, str) else json.dumps(each) for each in args]
    raise BadCallError(
        f'args must be a list of strings, like ["--out", "a.pdf"], not {echo(args)}.'
    )


def describe_result(result: ScriptResult, split: list[str] | None) -> str:
    """`split` has the arguments if the model gave them as one string."""
    stderr = result.stderr or ""
    parts = [f"Exit status: {result.returncode}", describe_output(result.stdout or "", stderr)]
    if result.returncode and "EOFError" in stderr:
        parts.append("The script asked for input. Pass the answers in stdin, one a line.")
    if split:
        parts.append(f"args was one string, so it was split into {split!r}. Pass a list.")
    return "\n\n".join(parts)
