"""Decides what to add to each request of a run, so that it begins with the request before it.

Providers cache by that prefix, and some refuse a request in which it has changed. So an addition
is made once, is stored in the next response's record, and is put at the same place from then on.
docs/architecture.md defines the terms, such as addition, record and late tool.
"""

from collections.abc import Collection, Mapping

from hatch_skills.integrations._additions import Additions
from hatch_skills.integrations._history import Contents, History, Message, Position
from hatch_skills.integrations._loaded import LoadedSkills
from hatch_skills.integrations._records import Addition, Loads, Place, ResponseRecord
from hatch_skills.integrations._setup import RunInputs


class Run:
    """The state of a conversation during one run, rebuilt from its history.

    `loads` are the loads that the framework has stored outside the records.
    """

    def __init__(self, inputs: RunInputs, history: History, loads: Loads | None = None) -> None:
        self.skills = LoadedSkills(inputs, loads or {})
        self.loaded_versions: dict[str, str | None] = {}
        """The version that each skill's latest load shows."""
        self.has_lost_records = False
        self._inputs = inputs
        self._listed_tools: dict[str, None] = {}
        self._late_tools: dict[str, None] = {}
        self._has_record = False
        self._is_list_sent = False
        """Whether the conversation's first request is past, so that a new tool is late."""
        self._new: list[Addition] = []
        """The additions that the latest request was the first to have."""
        self._notes: list[str] = []
        self._logged: set[str] = set()
        self._in_view: set[str] = set()
        self._set_view(self.read(history))

    def late_tools(self) -> list[str]:
        """Return the tools that came after the first request, in the order they came."""
        return [name for name in self._late_tools if self.declares(name)]

    def declares(self, tool: str) -> bool:
        """Whether a request shows the model this tool.

        A tool that a release has taken from a loaded skill stays, to keep the request's beginning,
        and a call of it must be refused. It goes if a loaded skill has left the set.
        """
        if self.skills.offers(tool):
            return True
        was_shown = tool in self._listed_tools or tool in self._late_tools
        if not was_shown or tool not in self._inputs.tool_names:
            return False
        loads = self.skills.loads.keys()
        return bool(loads) and loads <= set(self.skills.chat.loaded)

    def has_in_view(self, name: str) -> bool:
        """Whether a load of this skill would be a repeat.

        Something may drop instructions from a request after we have seen it. So a model that got
        the one-line answer, and loads the skill again in the same run, gets the whole text.
        """
        return name in self._in_view

    def record(self, versions: Mapping[str, str], repeats: Mapping[str, str]) -> ResponseRecord:
        """Return the record to store with the response to the latest request."""
        tools = list(self._listed_tools), list(self._late_tools)
        return ResponseRecord(self.skills.loads, *tools, self._new, dict(versions), dict(repeats))

    def note_response(self) -> None:
        self._has_record = self._is_list_sent = True

    def note_in_view(self, name: str) -> None:
        self._in_view.add(name)

    def add_load(self, name: str) -> None:
        if name not in self.skills.loads:
            self._set_loads(self.skills.loads | {name: None})

    def add_note(self, text: str) -> None:
        """Tell the model something with the next request, unless the text is empty."""
        if text:
            self._notes.append(text)

    def prepare_request(
        self,
        history: History,
        *,
        adds_tools: bool = False,
        question_last: bool = False,
        first_prompt: Mapping[str, str] | None = None,
        elsewhere: Collection[str] = (),
    ) -> list[tuple[Position, Addition]]:
        """Decide a request's new additions. Return all of them, in the order they were first sent.

        `adds_tools` says that the model takes late tools in a message. With `question_last`, a
        command's instructions go before the user's text, and not after it. `first_prompt` is the
        system prompt, if that stays as it was first sent. `elsewhere` has the skills of the agent's
        other sets.
        """
        contents = self.read(history)
        ends_with_user = bool(history.messages) and history.messages[-1].role == "user"
        tail: Place = "question" if ends_with_user else "end"
        commands = self._commands(contents.unanswered)
        commanded = dict(commands)
        gone = self._gone(elsewhere)
        self._drop(gone)

        additions = Additions(self.skills, contents)
        additions.add_commands_without_records()
        if contents.unrecorded and not self._has_record:
            additions.add_at_start(commanded)
        additions.restore(commanded, tail)
        additions.add_withdrawals(gone, tail)
        if first_prompt is not None:
            additions.add_prompt_changes(first_prompt, self._inputs.prompt(), tail)
        for name, command in commands:
            self._log(command)
            additions.add_command(name, command, tail if question_last else "end")
        additions.add_changes(tail)
        additions.add_notes(self._notes, tail)
        if adds_tools:
            additions.add_tools(self.late_tools())

        self._new = additions.new
        self._set_view(contents)
        return contents.additions

    def read(self, history: History) -> Contents:
        """Update the run's loads and tools from a history, and return what the history holds."""
        contents = Contents(history, self._rebuild)
        self.loaded_versions |= history.loaded_versions()
        if any(each.role == "response" and not each.record for each in history.messages):
            self.has_lost_records = True
        if contents.record and not self._has_record:
            self._listed_tools = dict.fromkeys(contents.record.listed_tools)
            self._late_tools = dict.fromkeys(contents.record.late_tools)
            self.note_response()
        loads = self._answered_loads(contents)
        if contents.unrecorded and not self._is_list_sent:
            # Without a record, assume that all tools were listed, except those of a new command.
            self._listed_tools = dict.fromkeys(LoadedSkills(self._inputs, loads).chat.bound_tools)
            self._is_list_sent = True
        for name, command in self._commands(contents.unanswered):
            loads.pop(name, None)  # It is now the latest load.
            loads[name] = command
        self._set_loads(loads)
        return contents

    def _answered_loads(self, contents: Contents) -> Loads:
        """Return all loads but those of the commands that no response has followed yet."""
        loads: Loads = {}
        recorded = contents.record.loads if contents.record else {}
        for source in (recorded, self.skills.loads, contents.loads):
            for name, command in source.items():
                if name not in contents.withdrawn:
                    loads.setdefault(name, contents.whole_commands.get(command or "", command))
        loads.update(self._commands(contents.unrecorded))
        return loads

    def _gone(self, elsewhere: Collection[str]) -> list[str]:
        """Return the skills that the conversation has loaded, and that it may no longer use."""
        usable = {*self.skills.chat.loaded, *elsewhere}
        return [name for name in self.skills.loads if name not in usable]

    def _drop(self, names: list[str]) -> None:
        """Forget some loads, and the tools that no other load brings."""
        if not names:
            return
        loads = dict(self.skills.loads)
        for name in names:
            del loads[name]
        self._set_loads(loads)
        for tool in self._inputs.tool_names:
            if not self.skills.offers(tool):
                self._listed_tools.pop(tool, None)
                self._late_tools.pop(tool, None)

    def _set_loads(self, loads: Loads) -> None:
        if list(loads.items()) != list(self.skills.loads.items()):
            self.skills = LoadedSkills(self._inputs, loads)
        for tool in self.skills.chat.bound_tools:
            is_known = tool in self._listed_tools or tool in self._late_tools
            if not is_known and tool in self._inputs.tool_names:
                (self._late_tools if self._is_list_sent else self._listed_tools)[tool] = None

    def _set_view(self, contents: Contents) -> None:
        self._in_view = {*contents.sent, *self._inputs.preloaded} - contents.repeated

    def _commands(self, messages: list[Message]) -> list[tuple[str, str]]:
        return self._inputs.commands_in(each.text for each in messages if each.role == "user")

    def _rebuild(self, contents: Contents, message: str) -> None:
        Additions(self.skills, contents).rebuild_command(message)

    def _log(self, command: str) -> None:
        """Log a command once, though a framework may prepare one request several times."""
        if command not in self._logged:
            self._logged.add(command)
            self._inputs.log_command(command)
