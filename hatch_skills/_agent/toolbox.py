"""Resolves a model's tool calls against a set of skills."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cached_property, partial
from typing import NamedTuple, NoReturn

from hatch_skills._agent.calls import ToolCall, ToolResult
from hatch_skills._agent.locations import how_to_import, with_folder
from hatch_skills._agent.lookup import BadCallError, echo, file_list, find_file, find_skill
from hatch_skills._agent.media import exceeded_limit, media_type_of
from hatch_skills._agent.paging import page
from hatch_skills._agent.scripts import how_to_run, parse_arguments
from hatch_skills._agent.tools import LOAD, READ, RUN, SEARCH, tool_schemas
from hatch_skills._model.files import File
from hatch_skills._model.skill import SearchHit, Skill, content_of
from hatch_skills._model.text import one_line
from hatch_skills._runner.protocol import AsyncRunner, Runner
from hatch_skills._runner.threads import is_async
from hatch_skills.exceptions import InvalidValueError

Arguments = Mapping[str, object]

# Where `hatch-skills test` collects what one run of an agent loads. It does not use the log,
# which the agent's own code may switch off.
observed_loads: ContextVar[list[str]] = ContextVar("observed_loads")


class Location(NamedTuple):
    folder: str
    advice: str


class Toolbox:
    """The four tools, with no memory: every load gives the whole text."""

    def __init__(
        self,
        skills: Mapping[str, Skill],
        search: Callable[[str], list[SearchHit]],
        runner: Runner | AsyncRunner | None,
        locations: bool = False,
    ) -> None:
        if runner is not None and (not callable(runner) or isinstance(runner, type)):
            raise InvalidValueError(f"Expected a runner like LocalRunner(cwd=...), not {runner!r}.")
        self.skills = skills
        self.runner = runner
        self._search = search
        self._locations = locations
        # The fallback for a framework that calls tools in a thread without the caller's context.
        self._loads_when_made = observed_loads.get(None)

    @cached_property
    def visible(self) -> dict[str, Skill]:
        return {name: skill for name, skill in sorted(self.skills.items()) if skill.model_invocable}

    def reachable(self) -> Mapping[str, Skill]:
        """Return the skills that a model may name."""
        return self.visible

    def names(self) -> tuple[str, ...]:
        """Return the tools to offer."""
        if not self.visible:
            return ()
        return (LOAD, READ, SEARCH) if self.runner is None else (LOAD, READ, SEARCH, RUN)

    def require_sync_runner(self) -> None:
        if self.runner is not None and is_async(self.runner):
            raise InvalidValueError(
                "The runner is async, so use skills.conversation(runner=...).atools()."
            )

    def resolve(self, tool: str, arguments: object) -> ToolCall:
        """Work out what a call means. This never raises: running a bad call reports the mistake."""
        call = ToolCall(tool)
        resolvers = {LOAD: self._load, READ: self._read, SEARCH: self._find, RUN: self._script}
        try:
            if tool not in resolvers or (tool == RUN and self.runner is None):
                raise BadCallError(f"There is no tool {echo(tool)}.")
            resolvers[tool](call, _checked(tool, arguments))
        except Exception as error:
            call._work = partial(_raise, error)
        return call

    def answer_load(self, skill: Skill) -> ToolResult:
        return ToolResult(self.describe(skill), loaded=skill.name)

    def location(self, skill: Skill) -> Location | None:
        """Return where the model's own shell finds the skill, or None if a load does not say."""
        if not self._locations:
            return None
        return Location(str(skill.directory()), "The paths of its files are relative to that.")

    def describe(self, skill: Skill, fill_in: Callable[[str], str] = str) -> str:
        """Return the instructions, with what the model must know to use the skill's files."""
        location = self.location(skill)
        text = with_folder(skill, location.folder) if location else skill.instructions
        parts = [fill_in(text) or "(This skill has no instructions.)"]
        if location:
            where = f"This skill's folder is {location.folder}. {location.advice}"
            parts.append(f"{where} Keep your own files outside it. {how_to_import(skill)}".strip())
        if skill.files:
            listing = file_list(skill, counts_like_files=location is not None)
            parts.append(f"Files of this skill, to open with read_skill_file:\n{listing}")
        if self.runner is not None and (advice := how_to_run(skill, self.runner)):
            parts.append(advice)
        return "\n\n".join(parts)

    def _load(self, call: ToolCall, arguments: Arguments) -> None:
        call.skill = skill = find_skill(self.reachable(), arguments["name"])

        def work() -> ToolResult:
            if (loads := observed_loads.get(self._loads_when_made)) is not None:
                loads.append(skill.name)
            return self.answer_load(skill)

        call._work = work

    def _read(self, call: ToolCall, arguments: Arguments) -> None:
        skills = self.reachable()
        call.skill = skill = find_skill(skills, arguments["name"])
        start = _line_number("start_line", arguments.get("start_line")) or 1
        end = _line_number("end_line", arguments.get("end_line"))
        if end is not None and end < start:
            raise BadCallError(f"end_line {end} is before start_line {start}. Lines count from 1.")
        owner, file = find_file(skills, skill, arguments["path"])
        if owner is skill:
            call.path = file.path
        else:
            call.path = f"../{owner.name}/{file.path}" if owner else f"../{file.path}"
        call._work = partial(_content, file, call.path, start, end)

    def _find(self, call: ToolCall, arguments: Arguments) -> None:
        query = arguments["query"]
        call._work = lambda: _hits(self._search("" if query is None else str(query)))

    def _script(self, call: ToolCall, arguments: Arguments) -> None:
        skills, path = self.reachable(), arguments["path"]
        call.skill = find_skill(skills, arguments["name"])
        owner, file = find_file(skills, call.skill, path)
        if owner is None:
            raise BadCallError(f"{echo(path)} is a shared file. Only a skill's own files can run.")
        call.skill, call.path = owner, file.path
        args, stdin = arguments.get("args"), arguments.get("stdin")
        if stdin is not None:
            call.stdin = stdin if isinstance(stdin, str) else json.dumps(stdin, default=str)
        call.args = parse_arguments(args)
        call._runner, call._was_split = self.runner, isinstance(args, str)


def _checked(tool: str, arguments: object) -> Arguments:
    """Return a call's arguments, given as a mapping or its JSON text, or raise `BadCallError`.

    An unknown key is refused only for a script, which would otherwise run without that input.
    """
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    schema = tool_schemas()[tool]["parameters"]
    usage = f"{tool} takes one JSON object, with: {', '.join(schema['properties'])}."
    if not isinstance(arguments, Mapping):
        raise BadCallError(f"The arguments cannot be read. {usage}")
    if missing := [name for name in schema["required"] if name not in arguments]:
        raise BadCallError(f"{missing[0]} is missing. {usage}")
    if tool == RUN and (unknown := [key for key in arguments if key not in schema["properties"]]):
        raise BadCallError(f"Nothing was run, because {echo(unknown[0])} is unknown. {usage}")
    return arguments


def _line_number(label: str, value: object) -> int | None:
    """Return None for the ways in which models say "no bound": null, nothing, 0 and -1."""
    if value is None or value == "":
        return None
    try:
        number = int(value if isinstance(value, int | float) else str(value))
    except (ValueError, OverflowError):
        raise BadCallError(f"{label} must be a whole number, not {echo(value)}.") from None
    return min(number, 1 << 62) if number > 0 else None


def _content(file: File, path: str, start: int, end: int | None) -> ToolResult:
    text, media_type = page(file, path, start, end), media_type_of(file)
    if media_type is None:
        return ToolResult(text)
    if limit := exceeded_limit(file, media_type):
        return ToolResult(f"{text}\nIt is not attached as {media_type}: the limit is {limit}.")
    return ToolResult(text, media_type=media_type, data=file.read())


def _hits(hits: list[SearchHit]) -> ToolResult:
    if not hits:
        return ToolResult(
            "No skill matches. Try other words for the topic, or go on without a skill."
        )
    # One line each, so that no author's text can pose as another hit.
    entries = (
        f"- {skill.name}: {one_line(content_of(skill).summary())}\n"
        f"  Match in {one_line(f'{path}: {text}')}"
        for skill, path, _, text in hits
    )
    return ToolResult(
        "\n".join(["Best match first. Call load_skill with a name to use one.", *entries])
    )


def _raise(error: Exception) -> NoReturn:
    raise error
