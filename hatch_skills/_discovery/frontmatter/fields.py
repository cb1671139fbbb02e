"""Decides the type of each frontmatter value, and normalises the specification's keys."""

import re
from typing import Any, NamedTuple

from hatch_skills._discovery.frontmatter.split import FRONTMATTER_EXAMPLE
from hatch_skills._discovery.frontmatter.yaml_tree import ParsedYaml, Plain
from hatch_skills._model.problems import Code, FatalProblemError, Problem
from hatch_skills._model.render import reads_as_string

SPEC_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")

# The booleans and nulls on which YAML 1.1 and 1.2 agree.
_CONSTANTS: dict[str, bool | None] = {
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys(("null", "Null", "NULL", "~", ""), None),
}
_NUMBER = re.compile(r"-?[0-9]{1,100}(\.[0-9]{1,100})?")


class Fields(NamedTuple):
    values: dict[str, Any]
    lines: dict[str, int]
    as_written: bool
    """Whether every YAML parser would read exactly these values from the author's frontmatter."""


def resolve(tree: ParsedYaml, filename: str) -> tuple[Fields, list[Problem]]:
    resolver = _Resolver(filename)
    values: dict[str, Any] = {}
    lines: dict[str, int] = {}
    for written, raw in tree.value.items():
        key, line = written, tree.key_lines.get(written, 1)
        folded = written.lower()
        if folded in SPEC_KEYS and folded not in tree.value and folded not in lines:
            key = folded
            cause = f"keys are lower case, so `{written}` is read as `{key}`"
            resolver.repaired(Code.KEY_CASE(filename, cause, f"write `{key}`", line))
        lines[key] = line
        if key not in SPEC_KEYS:
            values[key] = resolver.typed(raw)
        elif value := resolver.spec_value(key, raw, line):
            values[key] = value
        else:
            # Drop an empty key: it says nothing, and strict loaders refuse it.
            resolver.as_written = False
    if "description" not in values:
        line = lines.get("description", 1)
        cause = f"the description is {'empty' if 'description' in lines else 'missing'}"
        raise FatalProblemError(Code.NO_DESCRIPTION(filename, cause, FRONTMATTER_EXAMPLE, line))
    return Fields(values, lines, resolver.as_written), resolver.problems


class _Resolver:
    def __init__(self, filename: str) -> None:
        self.filename = filename
        self.problems: list[Problem] = []
        self.as_written = True

    def repaired(self, problem: Problem) -> None:
        self.problems.append(problem)
        self.as_written = False

    def typed(self, raw: Any) -> Any:
        """Convert booleans, null, and numbers that print back unchanged. The rest stays text."""
        if isinstance(raw, dict):
            return {key: self.typed(item) for key, item in raw.items()}
        if isinstance(raw, list):
            return [self.typed(item) for item in raw]
        if type(raw) is Plain:
            if raw in _CONSTANTS:
                return _CONSTANTS[raw]
            if match := _NUMBER.fullmatch(raw):
                number = float(raw) if match[1] else int(raw)
                if str(number) == raw:
                    return number
        return self.textual(raw)

    def textual(self, raw: Any) -> Any:
        """Return a value with every scalar as the text that the author wrote."""
        if isinstance(raw, dict):
            return {key: self.textual(item) for key, item in raw.items()}
        if isinstance(raw, list):
            return [self.textual(item) for item in raw]
        if type(raw) is Plain and not reads_as_string(raw):
            self.as_written = False
        return str(raw)

    def spec_value(self, key: str, raw: Any, line: int) -> Any:
        is_null = type(raw) is Plain and _CONSTANTS.get(raw, True) is None
        if not raw or (is_null and key in ("metadata", "allowed-tools")):
            return None
        if key == "metadata":
            if isinstance(raw, dict):
                return {name: self._metadata_value(item) for name, item in raw.items()}
            raise self._wrong(key, "a map", "indent `key: value` lines below it", line)
        return self._text_value(key, raw, line)

    def _text_value(self, key: str, raw: Any, line: int) -> str:
        value = self.textual(raw)
        if not isinstance(value, str):
            self.as_written = False
            return self._as_text(key, value, line)
        if value != value.strip() and (key == "description" or value.isspace()):
            self.as_written = False
            return value.strip()
        return value

    def _metadata_value(self, raw: Any) -> Any:
        """Convert a `metadata` value to text, except for booleans and nested values.

        The specification wants text, but hosts read those two kinds with their types.
        """
        is_boolean = type(raw) is Plain and isinstance(_CONSTANTS.get(raw), bool)
        return self.textual(raw) if isinstance(raw, str) and not is_boolean else self.typed(raw)

    def _as_text(self, key: str, value: dict[str, Any] | list[Any], line: int) -> str:
        if key == "allowed-tools":
            if isinstance(value, list) and all(isinstance(tool, str) for tool in value):
                return " ".join(filter(None, map(str.strip, value)))
            fix = "list the tools, and quote any that holds `: `"
            raise self._wrong(key, "text or a list of tools", fix, line)
        if key in ("name", "description"):
            raise self._wrong(key, "text", "put the value in quotes, on the key's line", line)
        cause = f"`{key}` must be text, so its items are joined with commas"
        self.repaired(Code.JOINED_VALUE(self.filename, cause, "write it as one line of text", line))
        return _joined(value).strip()

    def _wrong(self, key: str, kind: str, fix: str, line: int) -> FatalProblemError:
        return FatalProblemError(
            Code.WRONG_TYPE(self.filename, f"`{key}` must be {kind}", fix, line)
        )


def _joined(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_joined(item)}" for key, item in value.items())
    return ", ".join(map(_joined, value)) if isinstance(value, list) else str(value)
