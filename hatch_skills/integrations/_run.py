"""Decides what to add to each request of a run, so that it begins with the request before it.

Providers cache by that prefix, and some refuse a request in which it has changed. So an addition
is made once, is stored in the next response's record, and is put at the same place from then on.
docs/architecture.md defines the terms, such as addition, record and late tool.
"""

from collections.abc import Iterator, Mapping

from hatch_skills.integrations._history import Contents, History, Message, Position, framed
from hatch_skills.integrations._loaded import LoadedSkills
from hatch_skills.integrations._records import Addition, Loads, Place, Record
from hatch_skills.integrations._setup import RunInputs

_MAX_RESTORED_CHARACTERS = 100_000

_RESTORED = (
    "Earlier context, and no new request: this skill was loaded before. Do not repeat work that "
    "is done."
)
_LEFT_OUT = "These skills were loaded before too. To see one's instructions, load it again: {}."
_NEW_VERSION = "This skill has changed. These instructions replace its earlier ones."
_NO_NEW_REQUEST = "They are no new request."


class Run:
    """The state of a conversation during one run, rebuilt from its history.

    `loads` are the loads that the framework has stored outside the records.
    """

    def __init__(self, inputs: RunInputs, history: History, loads: Loads | None = None) -> None:
        self.skills = LoadedSkills(inputs, loads or {})
        self._inputs = inputs
        self._listed_tools: list[str] = []
        self._late_tools: list[str] = []
        self._has_record = False
        self._is_list_sent = False
        """Whether the conversation's first request is past, so that a new tool is late."""
        self._new: list[Addition] = []
        """The additions that the latest request was the first to have."""
        self._notes: list[str] = []
        contents = self.read(history)
        self._in_view = contents.digests.keys() - contents.repeated
        """The skills whose next load is a repeat."""

    def instructions(self) -> str:
        """Return the text for the system prompt: the catalog and the preloaded skills."""
        inputs = self._inputs
        preloaded = (framed(name, inputs.conversation().load(name)) for name in inputs.preloaded)
        return "\n\n".join(filter(None, [inputs.catalog, *preloaded]))

    def late_tools(self) -> list[str]:
        """Return the tools that came after the first request, in the order they came.

        A tool that is new is first noted as listed or, after the first request, as late.
        """
        offered = self.skills.chat.bound_tools
        known = {*self._listed_tools, *self._late_tools}
        new = [name for name in offered if name not in known and name in self._inputs.tool_names]
        (self._late_tools if self._is_list_sent else self._listed_tools).extend(new)
        return [name for name in self._late_tools if self.declares(name)]

    def declares(self, tool: str) -> bool:
        """Whether a request shows the model this tool.

        A tool that a release has taken from a loaded skill stays, to keep the request's beginning,
        and a call of it must be refused. It goes if a loaded skill has left the set.
        """
        if self.skills.offers(tool):
            return True
        was_shown = (
            tool in self._inputs.tool_names and tool in self._listed_tools + self._late_tools
        )
        loads = self.skills.loads.keys()
        return was_shown and bool(loads) and loads <= set(self.skills.chat.loaded)

    def additions(
        self, history: History, *, adds_tools: bool = False, question_last: bool = False
    ) -> list[tuple[Position, Addition]]:
        """Return a request's additions, recorded and new, in the order they were first sent.

        `adds_tools` says that the model takes late tools in a message. With `question_last`, a
        command's instructions go before the user's message, and not after it.
        """
        contents = self.read(history)
        self._new = []
        ends_with_user = bool(history.messages) and history.messages[-1].role == "user"
        tail: Place = "question" if ends_with_user else "end"
        commands = self._commands(contents.unanswered)
        commanded = {name for name, _ in commands}
        # Each step is lazy, so that it sees what the steps before it have added.
        steps = [
            self._for_early_commands(contents),
            self._without_record(contents, commanded),
            self._lost(contents, commanded, tail),
            self._for_commands(contents, commands, tail if question_last else "end"),
            self._new_versions(contents, tail),
            self._new_notes(contents, tail),
            self._new_tools(contents) if adds_tools else [],
        ]
        for addition in (each for step in steps for each in step):
            contents.add(addition)
            self._new.append(addition)
        self._in_view = contents.digests.keys() - contents.repeated
        return contents.additions

    def add_note(self, text: str) -> None:
        """Tell the model something with the next request, unless the text is empty."""
        self._notes += [text] if text else []

    def is_repeat(self, name: str) -> bool:
        """Note a call of `load_skill`, and return whether the model already has the instructions.

        Something may drop them from a request after we have seen it. So a model that got the
        one-line answer, and loads the skill again in the same run, gets the whole text.
        """
        is_repeat = name in self._in_view
        self._in_view.add(name)
        return is_repeat

    def add_load(self, name: str) -> None:
        if name not in self.skills.loads:
            self._set_loads(self.skills.loads | {name: None})

    def record(self, versions: Mapping[str, str], repeats: Mapping[str, str]) -> Record:
        """Return the record to store with the response to the latest request."""
        self.late_tools()
        self._has_record = self._is_list_sent = True
        tools = list(self._listed_tools), list(self._late_tools)
        return Record(self.skills.loads, *tools, self._new, dict(versions), dict(repeats))

    def read(self, history: History) -> Contents:
        """Update the run's loads and tools from a history, and return what the history holds."""
        contents = Contents(history, self._inputs.preloaded, self._rebuilt)
        record = contents.record
        if record and not self._has_record:
            self._listed_tools, self._late_tools = record.listed_tools, record.late_tools
            self._has_record = self._is_list_sent = True
        loads = dict(record.loads) if record else {}
        for name, command in (*self.skills.loads.items(), *dict.fromkeys(contents.loads).items()):
            loads.setdefault(name, command)
        loads |= self._commands(contents.unrecorded)
        if contents.unrecorded and not self._is_list_sent:
            # Without a record, assume that all tools were listed, except those of a new command.
            self._listed_tools = list(LoadedSkills(self._inputs, loads).chat.bound_tools)
            self._is_list_sent = True
        for name, command in self._commands(contents.unanswered):
            loads.pop(name, None)  # It is now the latest load.
            loads[name] = command
        self._set_loads(loads)
        return contents

    def _set_loads(self, loads: Loads) -> None:
        if list(loads.items()) != list(self.skills.loads.items()):
            self.skills = LoadedSkills(self._inputs, loads)

    def _commands(self, messages: list[Message]) -> list[tuple[str, str]]:
        """Return (skill's name, message's text) for each message that is a command."""
        texts = (each.text for each in messages if each.role == "user")
        return [(name, text) for text in texts if (name := self._inputs.commanded(text))]

    def _missing(self, contents: Contents) -> list[str]:
        """Return the loaded skills whose instructions the request lacks."""
        return [name for name in self.skills.chat.loaded if name not in contents.digests]

    def _instructions(self, name: str, text: str, place: Place, preface: str = "") -> Addition:
        whole = "\n".join(filter(None, [preface, framed(name, text)]))
        return Addition("instructions", [name], whole, place, self.skills.digest(name))

    def _rebuilt(self, contents: Contents, question: Message) -> Iterator[Addition]:
        """Yield the additions that a command once got, if the record of them is lost."""
        for name, command in self._commands([question]):
            yield from self._for_early_commands(contents)
            # A load without a digest is from an early release, which added nothing after it.
            if contents.digests.get(name) != "" or name not in contents.loads:
                yield from self._for_commands(contents, [(name, command)], "end")

    def _for_early_commands(self, contents: Contents) -> Iterator[Addition]:
        """Yield instructions where an early release sent them: after the skill's latest command."""
        for name, command in dict(self._commands(contents.early)).items():
            if name not in contents.digests:
                text = self._inputs.conversation().command(command) or ""
                yield self._instructions(name, text, "command")._replace(command=command)

    def _without_record(self, contents: Contents, commanded: set[str]) -> Iterator[Addition]:
        """Yield the missing instructions of a history in which no response has a record.

        They go first, because no other place can be found again without a record.
        """
        if contents.unrecorded and not self._has_record:
            for name in (each for each in self._missing(contents) if each not in commanded):
                yield self._instructions(name, self.skills.instructions(name), "start")

    def _lost(self, contents: Contents, commanded: set[str], tail: Place) -> Iterator[Addition]:
        """Bring back the instructions that a compaction has taken, the latest load first."""
        room, left_out = _MAX_RESTORED_CHARACTERS, []
        for name in reversed(self._missing(contents)):
            if name in commanded or name in contents.left_out:
                continue
            text = self.skills.instructions(name)
            is_new = contents.record and name not in contents.record.loads
            if is_new and not self.skills.loads[name]:
                # The load's result was cut before it was ever sent. Add the text among the newest
                # messages, so that no earlier message moves.
                yield self._instructions(name, text, tail)
            elif len(text) <= room or room == _MAX_RESTORED_CHARACTERS:
                room -= len(text)
                yield self._instructions(name, text, "question", _RESTORED)
            else:
                left_out.append(name)
        if left_out:
            yield Addition("left-out", left_out, _LEFT_OUT.format(", ".join(left_out)), "question")

    def _for_commands(
        self, contents: Contents, commands: list[tuple[str, str]], place: Place
    ) -> Iterator[Addition]:
        for name, command in commands:
            is_there, is_outdated = name in contents.digests, self._is_outdated(contents, name)
            if is_there and not is_outdated:
                arguments = self._inputs.conversation([name]).command(command) or ""
                yield Addition("note", [name], arguments, place)
            else:
                text = self._inputs.conversation().command(command) or ""
                yield self._instructions(name, text, place, _NEW_VERSION if is_outdated else "")

    def _new_versions(self, contents: Contents, place: Place) -> Iterator[Addition]:
        preface = f"{_NEW_VERSION} {_NO_NEW_REQUEST}"
        for name in self.skills.chat.loaded:
            if self._is_outdated(contents, name):
                yield self._instructions(name, self.skills.instructions(name), place, preface)

    def _is_outdated(self, contents: Contents, name: str) -> bool:
        """Whether the model has another version of a skill.

        An early release's load has no digest. It counts as current, but names no workspace.
        """
        sent = contents.digests.get(name)
        is_early_load = sent == "" and name not in self._inputs.preloaded
        can_differ = bool(sent) or (is_early_load and self._inputs.has_workspace)
        return can_differ and not self.skills.is_current(name, sent or "")

    def _new_notes(self, contents: Contents, place: Place) -> Iterator[Addition]:
        for text in self._notes:
            if not any(each.text == text for _, each in contents.additions):
                yield Addition("note", [], text, place)

    def _new_tools(self, contents: Contents) -> Iterator[Addition]:
        if names := [name for name in self.late_tools() if name not in contents.tools]:
            yield Addition("tools", names)
