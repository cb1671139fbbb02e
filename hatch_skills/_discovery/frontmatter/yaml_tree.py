"""Loads YAML into strings, lists and dicts, within the limits and without guessing types.

It builds from the parser's events. PyYAML's own composer would recurse without bound, keep the
last of two equal keys, and hand over aliases that expand to gigabytes.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import yaml

from hatch_skills._model import limits
from hatch_skills._model.problems import Code, FatalProblemError
from hatch_skills._model.render import reads_as_string

# libyaml is eight times as fast, where PyYAML was built with it.
_Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# What PyYAML raises without libyaml for an escape past the last character.
_BAD_ESCAPE = (ValueError, OverflowError)
_LEVELS = f"{limits.YAML_LEVELS} levels"
_CORE = "tag:yaml.org,2002:"
_TEXT_TAGS = {f"{_CORE}str", f"{_CORE}timestamp"}
_KNOWN_TAGS = _TEXT_TAGS | {_CORE + name for name in ("int", "float", "bool", "null", "map", "seq")}


class Plain(str):
    """An unquoted scalar, which may therefore be a number, a boolean or null."""

    __slots__ = ()


@dataclass
class ParsedYaml:
    text: str
    value: Any = None
    key_lines: dict[str, int] = field(default_factory=dict)
    """The line of each top-level key, from 1."""
    scalars: list[Any] = field(default_factory=list)
    """The parser's events for all scalars, which carry their positions."""
    is_portable: bool = True
    """False if the YAML uses syntax that some skill loader refuses or reads differently."""


class _Anchored(NamedTuple):
    value: Any
    values: int
    characters: int
    levels: int


def load(text: str, filename: str) -> ParsedYaml:
    """Parse YAML. Raises `yaml.YAMLError` on bad syntax and `FatalProblemError` on other faults."""
    try:
        return _TreeBuilder(text, filename).build()
    except yaml.MarkedYAMLError as error:
        if _is_too_deep(error):
            raise _over_limit(filename, _LEVELS, error.problem_mark) from None
        raise
    except _BAD_ESCAPE as error:
        raise yaml.YAMLError(f"an escape names no character ({error})") from None


def is_well_formed(text: str) -> bool:
    try:
        # The parser slows down with the square of the depth, so stop where `load` would.
        depth = 0
        for event in yaml.parse(text, _Parser):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.YAML_LEVELS:
                break
    except yaml.YAMLError as error:
        return _is_too_deep(error)
    except _BAD_ESCAPE:
        return False
    return True


def _is_too_deep(error: yaml.YAMLError) -> bool:
    """Whether an error is libyaml's own depth limit, which its look-ahead can reach before ours."""
    return "maximum nesting depth" in str(getattr(error, "problem", ""))


def _over_limit(filename: str, limit: str, mark: Any) -> FatalProblemError:
    cause, fix = f"the frontmatter is over the limit of {limit}", "move the data to a file"
    return FatalProblemError(Code.LIMIT(filename, cause, fix, mark.line + 1))


class _TreeBuilder:
    """Builds a `ParsedYaml` from the parser's events."""

    def __init__(self, text: str, filename: str) -> None:
        self._next = _Parser(text).get_event
        self._filename = filename
        self._tree = ParsedYaml(text)
        self._anchors: dict[str, _Anchored] = {}
        self._values = -1  # The frontmatter's own mapping is not one of its values.
        self._characters = 0
        self._deepest = 0

    @cached_property
    def _lines(self) -> list[str]:
        return self._tree.text.split("\n")

    def build(self) -> ParsedYaml:
        self._next()
        start = self._next()
        if isinstance(start, yaml.DocumentStartEvent):
            self._tree.value = self._node(self._next(), level=0, indent=-1)
            if self._next().explicit or start.explicit:
                self._tree.is_portable = False
            if not isinstance(end := self._next(), yaml.StreamEndEvent):
                _refuse(end, "a second document starts here")
        return self._tree

    def _node(self, event: Any, level: int, indent: int) -> Any:
        if type(event) is yaml.AliasEvent:
            return self._alias(event, level)
        if event.anchor is None:
            return self._content(event, level, indent)
        self._tree.is_portable = False
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = level
        value = self._content(event, level, indent)
        self._anchors[event.anchor] = _Anchored(
            value, self._values - values, self._characters - characters, self._deepest - level
        )
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, event: Any, level: int) -> Any:
        if event.anchor not in self._anchors:
            _refuse(event, f"*{event.anchor} refers to no finished anchor")
        value, values, characters, levels = self._anchors[event.anchor]
        self._count(event, values, characters, level + levels)
        return value

    def _content(self, event: Any, level: int, indent: int) -> Any:
        if event.tag is not None:
            self._tree.is_portable = False
            if event.tag not in _KNOWN_TAGS:
                _refuse(event, f"the tag {event.tag.replace(_CORE, '!!')} is not supported")
        if type(event) is yaml.ScalarEvent:
            self._count(event, 1, len(event.value), level)
            return self._scalar(event, indent)
        self._count(event, 1, 0, level + 1)
        if event.flow_style:
            self._tree.is_portable = False
        if type(event) is yaml.MappingStartEvent:
            return self._mapping(level + 1)
        items = []
        while type(item := self._next()) is not yaml.SequenceEndEvent:
            items.append(self._node(item, level + 1, event.start_mark.column))
        return items

    def _scalar(self, event: Any, indent: int) -> str:
        self._tree.scalars.append(event)
        value: str = event.value
        if not value.isascii() and value.encode("utf-8", "ignore").decode() != value:
            _refuse(event, "an escape names half of a surrogate pair")
        if event.style in ("'", '"') and self._breaks_yaml_1_2_quoting(event, indent):
            self._tree.is_portable = False
        # ruamel.yaml takes the indentation of a block from its first line, even a blank one.
        if event.style in ("|", ">") and "".join(self._lines_of(event)[1:2]).isspace():
            self._tree.is_portable = False
        is_text = event.tag in _TEXT_TAGS or (event.style and event.tag is None)
        return value if is_text else Plain(value)

    def _lines_of(self, event: Any) -> list[str]:
        return self._lines[event.start_mark.line : event.end_mark.line + 1]

    def _breaks_yaml_1_2_quoting(self, event: Any, indent: int) -> bool:
        """Whether a quoted scalar is valid in YAML 1.1 only.

        YAML 1.2 requires continuation lines to be indented, and a space before a comment.
        """
        lines = self._lines_of(event)
        return any(line[: indent + 1].strip() for line in lines[1:]) or any(
            line.startswith("#", event.end_mark.column) for line in lines[-1:]
        )

    def _mapping(self, level: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        lines = self._tree.key_lines if level == 1 else {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            self._values -= 1  # A key does not count as a value.
            key, line = self._node(event, level, -1), event.start_mark.line + 1
            if not isinstance(key, str):
                _refuse(event, "a list or a map stands where a key should")
            if key in lines:
                cause = f"the key {key!r} is already set on line {lines[key]}"
                fix = "keep one of the two"
                raise FatalProblemError(Code.DUPLICATE_KEY(self._filename, cause, fix, line))
            lines[str(key)] = line
            value = self._node(self._next(), level, event.start_mark.column)
            is_bare = type(key) is Plain
            if is_bare and not reads_as_string(key):
                self._tree.is_portable = False
            if is_bare and key == "<<" and (parents := _merged(value)) is not None:
                inherited = parents
            else:
                mapping[str(key)] = value
        return inherited | mapping if inherited else mapping

    def _count(self, event: Any, values: int, characters: int, level: int) -> None:
        self._values += values
        self._characters += characters
        if level > self._deepest:
            self._deepest = level
        if level > limits.YAML_LEVELS:
            limit = _LEVELS
        elif self._values > limits.YAML_VALUES:
            limit = f"{limits.YAML_VALUES:,} values, with aliases expanded"
        elif self._characters > limits.EXPANDED_YAML_CHARACTERS:
            limit = f"{limits.EXPANDED_YAML_CHARACTERS >> 20} MiB of text, with aliases expanded"
        else:
            return
        raise _over_limit(self._filename, limit, event.start_mark)


def _merged(value: Any) -> dict[str, Any] | None:
    """Return the entries that `<<: *defaults` merges in, or None if a value is not a map.

    If several maps have a key, the first map wins.
    """
    parents = value if isinstance(value, list) else [value]
    if not all(isinstance(parent, dict) for parent in parents):
        return None
    return {key: item for parent in reversed(parents) for key, item in parent.items()}


def _refuse(event: Any, problem: str) -> NoReturn:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
