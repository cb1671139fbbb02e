"""The two answers to a load, in a form by which they are found again in a history."""

import re
from collections.abc import Mapping
from hashlib import sha256
from typing import Literal, NamedTuple

# The length shows whether a compaction has cut the text.
_OPENING = re.compile(
    r'<skill name="(?P<name>[^"\s]{1,64})"(?: digest="(?P<version>\w+)")?'
    r'(?: values="(?P<values>[\w: ]+)")? characters="(?P<length>\d{1,9})">\n'
)
_CLOSING = "\n</skill>"
_REPEAT = re.compile(
    r"The skill (?P<name>\S{1,64}) is already loaded(?:, in version (?P<version>\w+))?\. If you"
)

Marks = Mapping[str, str]
"""The values in a skill's text: a digest of each value, by a digest of its name."""


class Load(NamedTuple):
    """What a result of `load_skill` shows."""

    name: str
    form: Literal["whole", "cut", "repeat"]
    version: str | None
    marks: Marks

    @classmethod
    def parse(cls, text: str) -> "Load | None":
        if repeat := _REPEAT.match(text):
            return cls(repeat["name"], "repeat", repeat["version"], {})
        if not (opening := _OPENING.match(text)):
            return None
        is_whole = text.startswith(_CLOSING, opening.end() + int(opening["length"]))
        marks = parse_marks(opening["values"] or "")
        return cls(opening["name"], "whole" if is_whole else "cut", opening["version"], marks)


def framed(name: str, text: str, version: str | None = None, marks: Marks | None = None) -> str:
    """Wrap a skill's instructions in a `<skill>` tag."""
    attributes = f' digest="{version}"' if version else ""
    if marks:
        attributes += f' values="{spelled(marks)}"'
    return f'<skill name="{name}"{attributes} characters="{len(text)}">\n{text}{_CLOSING}'


def already_loaded(name: str, version: str | None) -> str:
    which = f", in version {version}" if version else ""
    return (
        f"The skill {name} is already loaded{which}. If you cannot see its instructions, load it "
        "again."
    )


def short_digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:10]


def spelled(marks: Marks) -> str:
    return " ".join(f"{name}:{value}" for name, value in marks.items())


def parse_marks(text: str) -> dict[str, str]:
    marks = {}
    for word in text.split():
        name, _, marks[name] = word.partition(":")
    return marks
