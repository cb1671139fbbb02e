"""A conversation's state: which skills the model has loaded, and the tools that remember that."""

import re
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from copy import deepcopy
from functools import cached_property
from typing import Any

from hatch_skills._agent.calls import ToolCall, ToolResult, log_call
from hatch_skills._agent.scripts import scripts_of
from hatch_skills._agent.toolbox import Location, Toolbox
from hatch_skills._agent.tools import (
    LOAD,
    READ,
    RUN,
    SEARCH,
    async_functions,
    sync_functions,
    tool_schemas,
)
from hatch_skills._agent.workspace_files import Copy, needs_copy
from hatch_skills._model.skill import (
    UPLOADED,
    SearchHit,
    Skill,
    allows_user_invocation,
    content_of,
    version_of,
)
from hatch_skills._runner.protocol import AsyncRunner, Runner
from hatch_skills.exceptions import InvalidValueError, SkillError

_COMMAND = re.compile(r"\s*/(?:[\w-]+:)?([^\s/]+)(?:\s(.*))?", re.DOTALL)
_ARGUMENTS = "$ARGUMENTS"
_PLACEHOLDER = re.compile(r"\$\{([^${}]+)\}|\$ARGUMENTS(?![\w\[])", re.ASCII)
_IN_WORKSPACE = (
    "That path starts from the directory in which your shell starts, and the paths of the skill's "
    "files start from that folder."
)


class Conversation:
    """The skills that one conversation has loaded. Get one from `SkillSet.conversation`."""

    def __init__(self, toolbox: "RememberingToolbox") -> None:
        self._toolbox = toolbox

    @property
    def loaded(self) -> tuple[str, ...]:
        """The names of the loaded skills, in order. Store them, and pass them back to go on."""
        return tuple(self._toolbox.loaded)

    @property
    def bound_tools(self) -> tuple[str, ...]:
        """The names of the application's tools that the loaded skills bring."""
        skills = self._toolbox.loaded.values()
        return tuple(dict.fromkeys(name for skill in skills for name in skill.bound_tools))

    @property
    def tool_names(self) -> tuple[str, ...]:
        """The names of the functions that `tools` returns."""
        return self._toolbox.names()

    def tools(self) -> list[Callable[..., str]]:
        """Return the functions of `SkillSet.tools`. These record what they load."""
        self._toolbox.require_sync_runner()
        return sync_functions(self.tool_names, self.resolve)

    def atools(self) -> list[Callable[..., Awaitable[str]]]:
        """Like `tools`, but the functions are async."""
        return async_functions(self.tool_names, self.resolve)

    def load(self, name: str) -> str:
        """Load any skill of the set, also a hidden one. Return the text for the model."""
        return self._toolbox.load(self._toolbox.skills[name]).text

    def command(self, message: str, *, log: bool = True) -> str | None:
        """Load the skill of a user's `/name ...`. Return the text, or None if it is no command.

        It is logged as a call of `load_skill`. Pass `log=False` to get an earlier command's text.
        """
        if not (match := _COMMAND.fullmatch(message)):
            return None
        skill = self._toolbox.skills.get(match[1].lower())
        if skill is None or not allows_user_invocation(content_of(skill).frontmatter):
            return None
        began = time.perf_counter()
        result = self._toolbox.load(skill, (match[2] or "").strip())
        if log:
            log_call(ToolCall(LOAD, skill), result, began)
        return result.text

    def version(self, name: str) -> str:
        """Identify a skill as a load gives it: with its shared files, and without any values.

        In a workspace it also covers the rest of the skill's copy.
        """
        skill = self._toolbox.skills[name]
        if copy := self._toolbox.copy_of(skill):
            return copy.digest
        return version_of(skill) if content_of(skill).folder.shared_files() else skill.digest

    def resolve(self, tool: str, arguments: Mapping[str, object] | str) -> ToolCall:
        """Work out what a model's call means, and do nothing yet. It never raises."""
        return self._toolbox.resolve(tool, arguments)

    @staticmethod
    def tool_schemas() -> list[dict[str, Any]]:
        """Return the `name`, `description` and `parameters` of each of the four tools."""
        return deepcopy(list(tool_schemas().values()))


class RememberingToolbox(Toolbox):
    def __init__(
        self,
        skills: Mapping[str, Skill],
        search: Callable[[str], list[SearchHit]],
        runner: Runner | AsyncRunner | None,
        values: Mapping[str, object] | None,
        loaded: Iterable[str],
        has_workspace: bool,
    ) -> None:
        super().__init__(skills, search, runner)
        if has_workspace and runner is not None:
            raise InvalidValueError(
                "Pass `workspace` or `runner`, not both: in a workspace the model runs scripts "
                "with its own shell."
            )
        self._has_workspace = has_workspace
        if isinstance(loaded, str):
            raise InvalidValueError(f"`loaded` is a list of names, such as [{loaded!r}].")
        if not isinstance(values, Mapping | None):
            raise InvalidValueError(f"`values` must be a mapping, not {type(values).__name__}.")
        self.loaded = {name: skills[name] for name in loaded if name in skills}
        """The loaded skills. The dict is replaced and never changed, so any thread can read it."""
        self.fresh: set[str] = set()
        """The skills that were loaded, perhaps again, since a `Workspace` last looked."""
        self._values = dict(values or {})
        self._loading = threading.Lock()

    def reachable(self) -> Mapping[str, Skill]:
        return self.visible | self.loaded

    def names(self) -> tuple[str, ...]:
        """Return the tools to offer. Hidden skills count, so that loading one changes no tool."""
        if not self.skills:
            return ()
        return (LOAD, READ, SEARCH, RUN) if self._can_run_a_script else (LOAD, READ, SEARCH)

    def location(self, skill: Skill) -> Location | None:
        copy = self.copy_of(skill)
        try:
            return Location(copy.folder, _IN_WORKSPACE) if copy else None
        except SkillError:  # A file is unreadable. The failure of the copy will say so.
            return None

    def copy_of(self, skill: Skill) -> Copy | None:
        return Copy(skill, self.visible) if self._has_workspace and needs_copy(skill) else None

    def answer_load(self, skill: Skill) -> ToolResult:
        return self.load(skill)

    def load(self, skill: Skill, arguments: str | None = None) -> ToolResult:
        """Load a skill. `arguments` is the rest of a user's command, or None without a command."""
        with self._loading:
            self.fresh.add(skill.name)
            if skill.name in self.loaded:
                reminder = f"The skill {skill.name} is already loaded. Follow its instructions"
                return ToolResult(f"{reminder} for: {arguments}" if arguments else f"{reminder}.")
            values = {} if skill.kind == UPLOADED else self._values
            text = self.describe(skill, lambda body: _filled_in(body, values, arguments))
            self.loaded = self.loaded | {skill.name: skill}
        return ToolResult(text, loaded=skill.name)

    @cached_property
    def _can_run_a_script(self) -> bool:
        return self.runner is not None and any(
            path for skill in self.skills.values() for path in scripts_of(skill)
        )


def _filled_in(instructions: str, values: Mapping[str, object], arguments: str | None) -> str:
    """Fill in `${name}` and `$ARGUMENTS` in one pass, so that inserted text is not expanded."""
    has_place = any(match[0] == _ARGUMENTS for match in _PLACEHOLDER.finditer(instructions))

    def replacement(match: re.Match[str]) -> str:
        if match[0] == _ARGUMENTS:
            return match[0] if arguments is None else arguments
        return str(values[match[1]]) if match[1] in values else match[0]

    text = _PLACEHOLDER.sub(replacement, instructions)
    return f"{text}\n\nArguments: {arguments}" if arguments and not has_place else text
