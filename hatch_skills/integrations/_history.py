"""Reads a framework's messages, to learn which instructions a request has."""

import re
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from hatch_skills.integrations._records import Addition, Place, Record

Role = Literal["user", "summary", "response", "load"]
"""A "load" is a result of `load_skill`."""
Position = tuple[int, int]
"""A gap between messages or their parts: the index of a message, and of a part in it."""

# The length shows whether a compaction has cut the text.
_OPENING = re.compile(r'<skill name="([^"]+)"(?: digest="(\w+)")? characters="(\d{1,9})">\n')
_CLOSING = "\n</skill>"
_ALREADY_LOADED = (
    "The skill {} is already loaded. If you cannot see its instructions, load it again."
)
_REPEAT = re.compile(_ALREADY_LOADED.format(r"(\S+)"))


class Message(NamedTuple):
    """A message that matters to skills. Other messages load no skill, whatever their text."""

    role: Role
    before: Position
    after: Position
    text: str = ""
    record: object = None
    """A response's record as it was stored, not yet parsed."""
    may_be_early: bool = True
    """Whether a response without a record may be from a release that stored none."""


class History(NamedTuple):
    """The messages of one request."""

    messages: list[Message]
    start: Position = (0, 0)
    """The first position at which text may be added."""
    end: Position = (0, 0)


class Contents:
    """What a request holds, once its recorded additions are back in their places.

    `rebuild` yields the additions for a user's message whose record may have been dropped.
    """

    def __init__(
        self,
        history: History,
        preloaded: Iterable[str],
        rebuild: Callable[["Contents", Message], Iterable[Addition]],
    ) -> None:
        self.additions: list[tuple[Position, Addition]] = []
        self.digests = dict.fromkeys(preloaded, "")
        """For each skill whose whole instructions are there: their digest, or "" if unknown."""
        self.loads: list[str] = []
        """The skills that `load_skill` has returned, even if a compaction has cut the text."""
        self.left_out: set[str] = set()
        """The skills that were named after a compaction, in place of their instructions."""
        self.repeated: set[str] = set()
        """The skills whose load got the one-line answer since the newest user's message."""
        self.tools: set[str] = set()
        """The tools that additions offer."""
        self.record: Record | None = None
        """The newest record."""
        self.unrecorded: list[Message] = []
        """The messages after the newest record, up to the last response."""
        self.unanswered: list[Message] = []
        """The messages after the last response."""
        self.early: list[Message] = []
        """The user's messages that an early release has answered."""
        self._rebuild = rebuild
        self._places: dict[Place, Position] = {"start": history.start, "question": history.start}
        self._after_user: dict[str, Position] = {}
        for message in history.messages:
            self._read(message)
        self._places["end"] = history.end

    def add(self, addition: Addition) -> None:
        """Put an addition at its place. Drop it if it follows a command that is no longer there."""
        position = self._places.get(addition.place) or self._after_user.get(addition.command)
        if position is None:
            return
        self.additions.append((position, addition))
        match addition.kind:
            case "instructions":
                self.digests |= dict.fromkeys(addition.names, addition.digest)
            case "left-out":
                self.left_out.update(addition.names)
            case "tools":
                self.tools.update(addition.names)

    def _read(self, message: Message) -> None:
        self.unanswered.append(message)
        match message.role:
            case "user":
                self._places["question"] = message.before
                self.repeated.clear()
            case "summary":
                self._places["question"] = message.after
            case "load":
                self._read_load(message.text)
            case "response":
                self._read_response(message)

    def _read_response(self, response: Message) -> None:
        questions = [each for each in self.unanswered if each.role == "user"]
        self.unrecorded += self.unanswered
        self.unanswered = []
        self._places["end"] = response.before
        if record := Record.parse(response.record):
            self.record, self.unrecorded = record, []
            for addition in record.additions:
                self.add(addition)
            # Vercel AI keeps the record of a run's last response, and gives it to the first.
            added = {name for each in record.additions for name in each.names}
            lost = {command for name, command in record.loads.items() if name not in added}
            questions = [each for each in questions if each.text in lost]
        elif response.may_be_early:
            self.early += questions
            self._after_user |= {each.text: each.after for each in questions}
            return
        for addition in (each for asked in questions for each in self._rebuild(self, asked)):
            self.add(addition)

    def _read_load(self, text: str) -> None:
        if repeat := _REPEAT.match(text):
            self.repeated.add(repeat[1])
        elif opening := _OPENING.match(text):
            name, digest, length = opening.groups(default="")
            self.loads.append(name)
            self.repeated.discard(name)
            if text.startswith(_CLOSING, opening.end() + int(length)):
                self.digests[name] = digest


def last_first(additions: list[tuple[Position, Addition]]) -> list[tuple[Position, Addition]]:
    """Sort additions from last to first, so that inserting one moves no remaining position."""
    return sorted(additions, key=lambda each: each[0])[::-1]


def framed(name: str, text: str, digest: str = "") -> str:
    """Wrap a skill's instructions in a `<skill>` tag, by which they are found in a history."""
    attribute = f' digest="{digest}"' if digest else ""
    return f'<skill name="{name}"{attribute} characters="{len(text)}">\n{text}{_CLOSING}'


def already_loaded(name: str) -> str:
    return _ALREADY_LOADED.format(name)
