"""Edits a TOML file in memory, and keeps its comments, order and line ends."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from hatch_skills._discovery.compat import tomllib
from hatch_skills._discovery.project.config import read_toml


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

    def add_table(self, *keys: str) -> None:
        """Give a table a header of its own at the end, where TOML allows that."""
        text = self.text.replace("\r\n", "\n").rstrip("\n")
        with suppress(tomllib.TOMLDecodeError):  # It has one, or it lies in an inline table.
            self._store(f"{text}\n\n[{'.'.join(keys)}]\n")
        if self.get(*keys) is None:
            self.set(keys[:-1], keys[-1], tomlkit.inline_table())

    def set(self, table: Sequence[str], key: str, value: object) -> None:
        if self.get(*table, key) != value:
            self.add_table(*table)
            self.edit(table, lambda parent: parent.__setitem__(key, value))

    def edit(self, keys: Sequence[str], change: Callable[[Any], object]) -> None:
        document = tomlkit.parse(self.text.replace("\r\n", "\n"))
        item: Any = document
        for key in keys:
            item = item[key]
        change(item)
        self._store(tomlkit.dumps(document))

    def _store(self, text: str) -> None:
        self.data = tomllib.loads(text)
        self.text = text.replace("\n", "\r\n") if "\r\n" in self.before else text
