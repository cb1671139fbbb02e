"""Edits a project's TOML files in memory, and keeps their comments, order and line ends."""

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

    def add_table(self, *keys: str, body: str = "") -> None:
        """Give a table a header of its own at the end, where TOML allows that."""
        text = self.text.replace("\r\n", "\n").rstrip("\n")
        with suppress(tomllib.TOMLDecodeError):  # It has one, or it lies in an inline table.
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


class Configuration:
    """Hatch's tables. A top-level table of hatch.toml replaces its namesake in pyproject.toml."""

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
