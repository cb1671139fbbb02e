"""What is stored with each response, so that later requests can begin with the same messages.

A record is plain JSON. It may come back from a client, so a part of the wrong shape is dropped.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

RECORD_KEY = "hatch_skills"
LOADS_KEY = "hatch_skills_loads"
"""The loads alone: in LangChain's state, and on pydantic-ai responses that have no record."""

Loads = dict[str, str | None]
"""Each loaded skill, oldest first, with the user's latest command for it, if there was one."""

Kind = Literal["instructions", "values", "withdrawn", "left-out", "prompt", "note", "tools"]
Place = Literal["end", "question", "command", "start"]

_MAX_COMMAND_CHARACTERS = 1000
_CUT = " [The rest of this command is no longer known.]"


class Addition(NamedTuple):
    """Text or tools that we add to a request, and then to every later one at the same place."""

    kind: Kind
    names: tuple[str, ...]
    """The skills, the tools or the part of the system prompt that the addition is about."""
    text: str = ""
    place: Place = "end"
    """Where it goes: at the request's "end", before the "question", after the user's message whose
    text is `command`, or at the "start"."""
    digest: str = ""
    """The version of the instructions, or of the part of the system prompt."""
    command: str = ""
    values: str = ""
    """The marks of the values that the text gives."""


class ResponseRecord(NamedTuple):
    """A conversation's state at one response."""

    loads: Loads
    listed_tools: list[str]
    """The skills' tools that the first request offered. They keep their place in the tool list."""
    late_tools: list[str]
    """The skills' other tools, in the order in which they came."""
    additions: list[Addition]
    """The additions that were new in the request for this response."""
    versions: dict[str, str]
    """The version of each skill whose script this response calls."""
    repeats: dict[str, str]
    """The skill's name, by the call's id, for each load of instructions that the model has."""
    turn: Sequence[list[Addition]] = ()
    """Only on a run's last response: the `additions` of each response since the question."""

    @classmethod
    def parse(cls, stored: object) -> "ResponseRecord | None":
        if not isinstance(stored, Mapping):
            return None
        return cls(
            parse_loads(stored.get("loads")),
            _strings(stored.get("listed_tools")),
            _strings(stored.get("late_tools")),
            _additions(stored.get("additions")),
            _string_values(stored.get("versions")),
            _string_values(stored.get("repeats")),
            [_additions(each) for each in _items(stored.get("turn"))],
        )

    def to_json(self) -> dict[str, Any]:
        fields = self._asdict()
        # Loads are pairs, because a database may sort the keys of an object.
        fields["loads"] = [list(each) for each in storable(self.loads).items()]
        fields["additions"] = _additions_to_json(self.additions)
        fields["turn"] = [_additions_to_json(each) for each in self.turn]
        return _without_empty(fields)

    def merged(self, other: "ResponseRecord") -> "ResponseRecord":
        """Return one record for two sets of skills that serve the same agent."""
        own = set(self.additions)
        return ResponseRecord(
            other.loads | self.loads,
            list(dict.fromkeys(self.listed_tools + other.listed_tools)),
            list(dict.fromkeys(self.late_tools + other.late_tools)),
            self.additions + [each for each in other.additions if each not in own],
            other.versions | self.versions,
            other.repeats | self.repeats,
        )


def shortened(command: str) -> str:
    """Return a command as it is stored. Its whole text stays in the user's message."""
    if len(command) <= _MAX_COMMAND_CHARACTERS:
        return command
    return command.lstrip()[: _MAX_COMMAND_CHARACTERS - len(_CUT)] + _CUT


def storable(loads: Loads) -> Loads:
    return {name: command and shortened(command) for name, command in loads.items()}


def parse_loads(stored: object) -> Loads:
    """Read loads from a mapping, or from a list of pairs."""
    loads: Loads = {}
    for pair in stored.items() if isinstance(stored, Mapping) else _items(stored):
        match pair:
            case [str(name), str() | None as command]:
                loads[name] = command
    return loads


def _additions(stored: object) -> list[Addition]:
    additions = []
    for item in _items(stored):
        texts = _string_values(item)
        if texts.get("kind") not in get_args(Kind) or texts.get("place") not in get_args(Place):
            continue
        if texts["kind"] == "tools" or texts.get("text"):
            fields: dict[str, Any] = {key: texts.get(key, "") for key in Addition._fields}
            fields["names"] = tuple(_strings(item.get("names")))
            additions.append(Addition(**fields))
    return additions


def _additions_to_json(additions: list[Addition]) -> list[dict[str, Any]]:
    return [_without_empty(each._asdict() | {"names": list(each.names)}) for each in additions]


def _items(stored: object) -> list[Any]:
    return stored if isinstance(stored, list) else []


def _strings(stored: object) -> list[str]:
    return [each for each in _items(stored) if isinstance(each, str)]


def _string_values(stored: object) -> dict[str, str]:
    pairs = stored.items() if isinstance(stored, Mapping) else ()
    return {key: value for key, value in pairs if isinstance(value, str)}


def _without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
