"""Edits a project's TOML files in memory, and keeps their comments, order and line ends."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from hatch_skills._discovery.compat import tomllib
from hatch_skills._discovery.project.config import read_toml

_COMMENT_OR_STRING = re.compile(
    r"""
      \#.*
    | "{3}(?:\\[\s\S]|[^\\])*?"{3,5} | '{3}[\s\S]*?'{3,5}
    | "(?:\\.|[^"\\])*" | '[^']*'
    """,
    re.VERBOSE,
)


class TomlFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = read_toml(path)
        self.before = self.text = path.read_bytes().decode() if path.exists() else ""

    def get(self, *keys: str) -> Any:
        value: Any = self.data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def add_table(self, *keys: str, body: str = "") -> None:
        """Add a table: with a header at the end of the file if TOML allows, or else inline."""
        text = self.text.replace("\r\n", "\n").rstrip("\n")
        # It has a header already, or lies in an inline table.
        with suppress(tomllib.TOMLDecodeError):
            self._store(f"{text}\n\n[{'.'.join(keys)}]\n{body}")
        if self.get(*keys) is None:
            inline = tomlkit.inline_table()
            inline.update(tomllib.loads(body))
            self.set(keys[:-1], keys[-1], inline)

    def set(self, table: Sequence[str], key: str, value: object) -> None:
        # A new header gets its key at once: tomlkit before 0.15.3 would write an empty one twice.
        if self.get(*table, key) != value:
            self.add_table(*table, body=tomlkit.dumps({key: value}))
        if self.get(*table, key) != value:
            self._edit(table, lambda parent: parent.__setitem__(key, value))

    def remove_table(self, *keys: str) -> None:
        """Remove a table of plain values. The comments after its last key stay."""
        # Edit the text: tomlkit would delete those comments, though they are about the next table.
        name = r"\s*\.\s*".join(f"[\"']?{re.escape(key)}[\"']?" for key in keys)
        entry = r"(?:[ \t]*(?:#.*)?\n)*[ \t]*[^\s#\[].*\n?"
        table = rf"(?m)^[ \t]*\[\s*{name}\s*\].*\n?(?:{entry})*\n*"
        self._store(re.sub(table, "", self.text.replace("\r\n", "\n")))
        if self.get(*keys) is not None:  # It has no header.
            self._edit(keys[:-1], lambda parent: parent.pop(keys[-1]))

    def append_item(self, table: str, key: str, value: str) -> None:
        """Append to a list of strings, on a new line if the list's `]` is on its own line."""
        text, spans = self._list(table, key)
        new, end = tomlkit.string(value).as_string(), spans[-1][1] if spans else 1
        above, _, last_line = text.rpartition("\n")
        if not above or len(above) < end:
            self._set_list(table, key, f"{text[:end]}{', ' if spans else ''}{new}{text[end:]}")
            return
        line = text[: spans[-1][0]].rpartition("\n")[2] if spans else ""
        indent = line[: len(line) - len(line.lstrip())] or "    "
        comma = "," if spans and "," not in re.sub("#.*", "", text[end:]) else ""
        self._set_list(
            table, key, f"{above[:end]}{comma}{above[end:]}\n{indent}{new},\n{last_line}"
        )

    def replace_item(self, table: str, key: str, at: int, value: str) -> None:
        text, spans = self._list(table, key)
        start, end = spans[at]
        self._set_list(table, key, text[:start] + tomlkit.string(value).as_string() + text[end:])

    def remove_item(self, table: str, key: str, at: int) -> None:
        text, spans = self._list(table, key)
        before, after = text[: spans[at][0]], text[spans[at][1] :]
        after = re.sub(r"\A((?:\s|#.*\n)*), *", r"\1", after)
        if after.startswith("\n"):
            before = before.rstrip(" \t").removesuffix("\n")
        elif after.startswith("]"):
            before = before.removesuffix(", ")
        self._set_list(table, key, before + after)

    def _list(self, table: str, key: str) -> tuple[str, list[tuple[int, int]]]:
        """Return the text of a list of strings, and the span of each item in it.

        Lists are edited as text, because tomlkit misplaces commas and drops comments in some.
        """
        document: Any = tomlkit.parse(self.text.replace("\r\n", "\n"))
        if not isinstance(self.get(table, key), list):
            raise TypeError(f"`{key}` of [{table}] is no list")
        text = document[table][key].as_string()
        return text, [m.span() for m in _COMMENT_OR_STRING.finditer(text) if m[0][0] != "#"]

    def _set_list(self, table: str, key: str, text: str) -> None:
        self._edit([table], lambda parent: parent.__setitem__(key, tomlkit.array(text)))

    def _edit(self, keys: Sequence[str], change: Callable[[Any], object]) -> None:
        document = tomlkit.parse(self.text.replace("\r\n", "\n"))
        item: Any = document
        for key in keys:
            item = item[key]
        change(item)
        self._store(tomlkit.dumps(document))

    def _store(self, text: str) -> None:
        self.data = tomllib.loads(text)
        self.text = text.replace("\n", "\r\n") if "\r\n" in self.before else text


class Configuration:
    """A project's pyproject.toml and hatch.toml.

    A top-level table of hatch.toml replaces the table of the same name under `[tool.hatch]`.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.pyproject = TomlFile(root / "pyproject.toml")
        self.hatch_toml = TomlFile(root / "hatch.toml")

    def read(self, path: Path) -> dict[str, Any]:
        return self.hatch_toml.data if path == self.hatch_toml.path else self.pyproject.data

    def get(self, table: Sequence[str], key: str) -> Any:
        file, keys = self.locate(table)
        return file.get(*keys, key)

    def set(self, table: Sequence[str], key: str, value: object) -> None:
        file, keys = self.locate(table)
        file.set(keys, key, value)

    def locate(self, table: Sequence[str]) -> tuple[TomlFile, Sequence[str]]:
        if table[0] in self.hatch_toml.data:
            return self.hatch_toml, table
        return self.pyproject, ["tool", "hatch", *table]
