"""The functions that a model calls. Their docstrings and answers are written for it."""

import json
from collections.abc import Callable, Mapping
from functools import wraps

from hatch_skills._agent.calls import Call, answer, observed_loads
from hatch_skills._agent.lookup import BadCallError, echo, file_list, find_file, find_skill
from hatch_skills._agent.paging import page
from hatch_skills._agent.running import Runner
from hatch_skills._agent.scripts import describe_result, how_to_run, parse_arguments
from hatch_skills._model.names import expand_placeholders
from hatch_skills._model.skill import SearchHit, Skill
from hatch_skills._model.text import one_line
from hatch_skills.exceptions import SkillError


def tools(
    skills: Mapping[str, Skill],
    search: Callable[[str], list[SearchHit]],
    runner: Runner | None,
    locations: bool,
) -> list[Callable[..., str]]:
    # For a framework that calls tools in a thread without the caller's context.
    loads_when_made = observed_loads.get(None)

    def load_skill(name: str) -> str:
        """Load a skill's instructions and the list of its files.

        Call it before you start a task that fits the skill's description, then follow it.

        Args:
            name: The skill's name, as the catalog or search_skills gives it.
        """
        loads = observed_loads.get(loads_when_made)
        return answer("load_skill", _load, skills, name, runner is not None, locations, loads)

    def read_skill_file(
        name: str, path: str, start_line: int = 1, end_line: int | None = None
    ) -> str:
        """Read one of a skill's files. A long file comes in pages that say how to go on.

        Args:
            name: The skill's name.
            path: The file's path, as load_skill lists it.
            start_line: The first line to read, counting from 1.
            end_line: The last line to read. Leave it out to read to the end.
        """
        return answer("read_skill_file", _read, skills, name, path, start_line, end_line)

    def search_skills(query: str) -> str:
        """Find skills for a task. Use it when no skill that you know of clearly fits.

        Args:
            query: Keywords or the whole task, in plain words.
        """
        return answer("search_skills", _search, search, query)

    @_accepting_renamed_args
    def run_skill_script(
        name: str, path: str, args: list[str] | None = None, stdin: str | None = None
    ) -> str:
        """Run one of a skill's scripts in the workspace, and get its exit status and output.

        Load the skill first. There is no shell, so quotes, pipes and wildcards mean nothing.

        Args:
            name: The skill's name.
            path: The script's path, as load_skill lists it, without an interpreter.
            args: The command-line arguments, one an item.
            stdin: Text for the script's standard input.
        """
        return answer("run_skill_script", _run, skills, runner, name, path, args, stdin)

    reading: list[Callable[..., str]] = [load_skill, read_skill_file, search_skills]
    return [*reading, *([] if runner is None else [run_skill_script])] if skills else []


def _accepting_renamed_args(tool: Callable[..., str]) -> Callable[..., str]:
    """When LangChain infers a schema, it renames the parameter `args` to `v__args`."""

    @wraps(tool)
    def call(*positional: object, **named: object) -> str:
        return tool(*positional, **{key.removeprefix("v__"): named[key] for key in named})

    return call


def _load(
    call: Call,
    skills: Mapping[str, Skill],
    name: object,
    can_run: bool,
    locations: bool,
    loads: list[str] | None,
) -> str:
    call.skill = skill = find_skill(skills, name)
    if loads is not None:
        loads.append(skill.name)
    parts = [skill.instructions or "(This skill has no instructions.)"]
    if locations:
        folder = skill.directory()
        where = f"This skill's folder is {folder}. The paths of its files are relative to that."
        parts = [expand_placeholders(parts[0], folder), where]
    if skill.files:
        parts.append(f"Files of this skill, to open with read_skill_file:\n{file_list(skill)}")
    if can_run and (advice := how_to_run(skill)):
        parts.append(advice)
    return "\n\n".join(parts)


def _read(
    call: Call, skills: Mapping[str, Skill], name: object, path: object, first: object, last: object
) -> str:
    call.skill = skill = find_skill(skills, name)
    start, end = _line_number("start_line", first) or 1, _line_number("end_line", last)
    if end is not None and end < start:
        raise BadCallError(f"end_line {end} is before start_line {start}. Lines count from 1.")
    owner, file = find_file(skills, skill, path)
    call.path = (
        file.path if owner is skill else f"../{owner.name + '/' if owner else ''}{file.path}"
    )
    return page(file, call.path, start, end)


def _line_number(label: str, value: object) -> int | None:
    """Return None for the ways in which models say "no bound": null, nothing, 0 and -1."""
    if value is None or value == "":
        return None
    try:
        number = int(value if isinstance(value, int | float) else str(value))
    except (ValueError, OverflowError):
        raise BadCallError(f"{label} must be a whole number, not {echo(value)}.") from None
    return min(number, 1 << 62) if number > 0 else None


def _search(call: Call, search: Callable[[str], list[SearchHit]], query: object) -> str:
    hits = search("" if query is None else str(query))
    if not hits:
        return "No skill matches. Try other words for the topic, or go on without a skill."
    # One line each, so that no author's text can pose as another hit.
    entries = (
        f"- {skill.name}: {one_line(skill._record.summary())}\n"
        f"  Match in {one_line(f'{path}: {text}')}"
        for skill, path, _, text in hits
    )
    return "\n".join(["Best match first. Call load_skill with a name to use one.", *entries])


def _run(
    call: Call,
    skills: Mapping[str, Skill],
    runner: Runner,
    name: object,
    path: object,
    args: object,
    stdin: object,
) -> str:
    call.skill = find_skill(skills, name)
    owner, file = find_file(skills, call.skill, path)
    if owner is None:
        raise BadCallError(f"{echo(path)} is a shared file. Only a skill's own files can run.")
    call.skill, call.path = owner, file.path
    arguments = parse_arguments(args)
    text = (
        "" if stdin is None else stdin if isinstance(stdin, str) else json.dumps(stdin, default=str)
    )
    try:
        result = runner(owner, file.path, arguments, stdin=text)
    except SkillError as refusal:
        call.outcome = "error"
        return str(refusal)
    call.outcome = "error" if result.returncode else "ok"
    return describe_result(result, args, arguments)
