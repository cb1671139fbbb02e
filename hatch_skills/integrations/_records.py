"""What is stored with each response, so that later requests can begin with the same messages.

A record is plain JSON. It may come back from a client, so a part of the wrong shape is dropped.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args

RECORD_KEY = "hatch_skills"
LOADS_KEY = "hatch_skills_loads"
"""The loads alone: in LangChain's state, and on pydantic-ai responses that have no record."""

Loads = dict[str, str | None]
"""Each loaded skill, oldest first, with the user's latest command for it, if there was one."""

Kind = Literal["instructions", "note", "left-out", "tools"]
Place = Literal["end", "question", "command", "start"]


class Addition(NamedTuple):
    """Text or tools that we add to a request, and then to every later one at the same place."""

    kind: Kind
    names: list[str]
    """The skills that the addition is about, or the tools that it offers."""
    text: str = ""
    place: Place = "end"
    """Where it goes: at the request's "end", before the "question", after the user's message whose
    text is `command`, or at the "start"."""
    digest: str = ""
    command: str = ""


class Record(NamedTuple):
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

    @classmethod
    def parse(cls, stored: object) -> "Record | None":
        if not isinstance(stored, Mapping):
            return None
        return cls(
            parse_loads(stored.get("loads")),
            _strings(stored.get("listed_tools")),
            _strings(stored.get("late_tools")),
            list(filter(None, map(_addition, _items(stored.get("additions"))))),
            _string_values(stored.get("versions")),
            _string_values(stored.get("repeats")),
        )

    def to_json(self) -> dict[str, Any]:
        # Loads are pairs, because a database may sort the keys of an object.
        loads = [list(each) for each in self.loads.items()]
        additions = [_without_empty(each._asdict()) for each in self.additions]
        return _without_empty(self._asdict() | {"loads": loads, "additions": additions})

    def merged(self, other: "Record") -> "Record":
        """Return one record for two sets of skills that serve the same agent."""
        return Record(
            other.loads | self.loads,
            list(dict.fromkeys(self.listed_tools + other.listed_tools)),
            list(dict.fromkeys(self.late_tools + other.late_tools)),
            self.additions + [each for each in other.additions if each not in self.additions],
            other.versions | self.versions,
            other.repeats | self.repeats,
        )


def parse_loads(stored: object) -> Loads:
    """Read loads from a mapping, or from a list of pairs."""
    loads: Loads = {}
    for pair in stored.items() if isinstance(stored, Mapping) else _items(stored):
        match pair:
            case [str(name), str() | None as command]:
                loads[name] = command
    return loads


def _addition(stored: object) -> Addition | None:
    if not isinstance(stored, Mapping):
        return None
    kind, place, texts = stored.get("kind"), stored.get("place"), _string_values(stored)
    if kind not in get_args(Kind) or place not in get_args(Place):
        return None
    text, digest, command = (texts.get(key, "") for key in ("text", "digest", "command"))
    if kind != "tools" and not text:
        return None
    names = _strings(stored.get("names"))
    return Addition(stored["kind"], names, text, stored["place"], digest, command)


def _items(stored: object) -> list[Any]:
    return stored if isinstance(stored, list) else []


def _strings(stored: object) -> list[str]:
    return [each for each in _items(stored) if isinstance(each, str)]


def _string_values(stored: object) -> dict[str, str]:
    pairs = stored.items() if isinstance(stored, Mapping) else ()
    return {key: value for key, value in pairs if isinstance(value, str)}


def _without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
