"""Reads a framework's messages, to learn which instructions a request has."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from hatch_skills.integrations._answers import Load, Marks, parse_marks
from hatch_skills.integrations._records import Addition, Place, ResponseRecord, shortened

Role = Literal["user", "summary", "response", "load"]
"""A "load" is a result of `load_skill`."""
Position = tuple[int, int]
"""A gap between messages or their parts: the index of a message, and of a part in it."""


class Message(NamedTuple):
    """A message that matters to skills. Other messages load no skill, whatever their text."""

    role: Role
    before: Position
    after: Position
    text: str = ""
    record: ResponseRecord | None = None
    has_lost_record: bool = False
    """Whether a response without a record is known to have had one. Otherwise it belongs to a
    history without records."""


class History(NamedTuple):
    """The messages of one request."""

    messages: list[Message]
    start: Position = (0, 0)
    """The first position at which text may be added."""
    end: Position = (0, 0)

    def loaded_versions(self) -> dict[str, str | None]:
        """Return the version that each skill's latest load shows. Our additions do not count."""
        versions = {}
        for message in self.messages:
            if message.role == "load" and (load := Load.parse(message.text)):
                versions[load.name] = load.version
        return versions


class Sent(NamedTuple):
    """A skill's whole instructions, as a request has them."""

    version: str | None
    """None if the text came without one."""
    marks: Marks


class Contents:
    """What a request holds, once its recorded additions are back in their places.

    `rebuild` adds what was once added for a user's message whose record is lost.
    """

    def __init__(self, history: History, rebuild: Callable[["Contents", str], None]) -> None:
        self.additions: list[tuple[Position, Addition]] = []
        self.sent: dict[str, Sent] = {}
        """The skills whose whole instructions are among the messages."""
        self.loads: dict[str, None] = {}
        """The skills that `load_skill` has returned, even if a compaction has cut the text."""
        self.withdrawn: set[str] = set()
        """The skills that were withdrawn, and not loaded since."""
        self.left_out: set[str] = set()
        """The skills that were named after a compaction, in place of their instructions."""
        self.repeated: set[str] = set()
        """The skills whose load got the one-line answer since the newest user's message."""
        self.tools: set[str] = set()
        """The tools that additions offer."""
        self.prompt: dict[str, str] = {}
        """The digest of each part of the system prompt that an addition has replaced."""
        self.record: ResponseRecord | None = None
        """The newest record."""
        self.unrecorded: list[Message] = []
        """The messages after the newest record, up to the last response."""
        self.unanswered: list[Message] = []
        """The messages after the last response."""
        self.without_records: list[Message] = []
        """The user's messages that were answered in a history without records."""
        self.whole_commands: dict[str, str] = {}
        """The text of each user's message that may be a command, by its stored form."""
        self._rebuild = rebuild
        self._places: dict[Place, Position] = {"start": history.start, "question": history.start}
        self._after_command: dict[str, Position] = {}
        for message in history.messages:
            self._read(message)
        self._places["end"] = history.end

    def add(self, addition: Addition) -> None:
        """Put an addition at its place. Drop it if it follows a command that is no longer there."""
        if addition.place == "command":
            position = self._after_command.get(shortened(addition.command))
        else:
            position = self._places[addition.place]
        if position is not None:
            self.additions.append((position, addition))
            self._take_effect(addition)

    def _take_effect(self, addition: Addition) -> None:
        # One dict for all the names, so that a client's record costs no quadratic time.
        marks = parse_marks(addition.values)
        for name in addition.names:
            match addition.kind:
                case "instructions":
                    self.sent[name] = Sent(addition.digest or None, marks)
                    self.withdrawn.discard(name)
                case "values" if name in self.sent:
                    self.sent[name] = self.sent[name]._replace(marks=marks)
                case "withdrawn":
                    self.withdrawn.add(name)
                    self.sent.pop(name, None)
                    self.loads.pop(name, None)
                case "left-out":
                    self.left_out.add(name)
                case "tools":
                    self.tools.add(name)
                case "prompt":
                    self.prompt[name] = addition.digest

    def _read(self, message: Message) -> None:
        self.unanswered.append(message)
        match message.role:
            case "user":
                self._places["question"] = message.before
                self.repeated.clear()
                if message.text.lstrip().startswith("/"):
                    self.whole_commands[shortened(message.text)] = message.text
            case "summary":
                self._places["question"] = message.after
            case "load" if load := Load.parse(message.text):
                self._read_load(load)
            case "response":
                self._read_response(message)

    def _read_load(self, load: Load) -> None:
        self.loads[load.name] = None
        self.withdrawn.discard(load.name)
        if load.form == "repeat":
            self.repeated.add(load.name)
        else:
            self.repeated.discard(load.name)
        if load.form == "whole":
            self.sent[load.name] = Sent(load.version, load.marks)

    def _read_response(self, response: Message) -> None:
        questions = [each for each in self.unanswered if each.role == "user"]
        self.unrecorded += self.unanswered
        self.unanswered = []
        self._places["end"] = response.before
        if response.record:
            self._read_record(response.record, questions)
        elif response.has_lost_record:
            for question in questions:
                self._rebuild(self, question.text)
        else:
            self.without_records += questions
            for question in questions:
                self._after_command[shortened(question.text)] = question.after

    def _read_record(self, record: ResponseRecord, questions: list[Message]) -> None:
        self.record, self.unrecorded = record, []
        added: set[str] = set()
        for addition in record.additions:
            self.add(addition)
            added.update(addition.names)
        if not questions:
            return
        # A client may have put the record of a later response here, without the command's text.
        lost = set()
        for name, command in record.loads.items():
            if command and name not in added:
                lost.add(shortened(command))
        for question in questions:
            if lost and shortened(question.text) in lost:
                self._rebuild(self, question.text)


def by_position(additions: list[tuple[Position, Addition]]) -> dict[Position, list[Addition]]:
    """Group additions, the last position first, so that an insertion moves no remaining one."""
    groups: dict[Position, list[Addition]] = {}
    for position, addition in additions:
        groups.setdefault(position, []).append(addition)
    return dict(sorted(groups.items(), reverse=True))
