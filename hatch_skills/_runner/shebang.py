"""Reads a script's `#!` line, with the options and variables that it gives to `env`."""

import posixpath
import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from hatch_skills._model.files import File
from hatch_skills.exceptions import SkillError

_OPTIONS_WITH_VALUE = ("-u", "--unset", "-C", "--chdir")


class Shebang(NamedTuple):
    words: list[str]
    """The interpreter and its options. It is empty if the script has no `#!` line."""
    settings: list[str]
    """The options and variables for `env`, which stand before the interpreter."""

    def variables(self) -> dict[str, str]:
        pairs = [each.split("=", 1) for each in self.settings if re.match(r"\w+=", each)]
        return dict(pairs)


def read_shebang(script: File, environment: Mapping[str, str]) -> Shebang:
    line = script.read(512).partition(b"\n")[0].decode("utf-8", "replace")
    words = line[2:].split() if line.startswith("#!") else []
    if not words or posixpath.basename(words[0]) != "env":
        return Shebang(words, [])
    rest = line.partition(words[0])[2].strip()
    try:
        words = shlex.split(re.sub(r"\A(?:-S|--split-string=)|\s#.*", "", rest))
    except ValueError as error:
        raise SkillError(f"The #! line of {script.path} cannot be followed: {error}.") from None
    words = [re.sub(r"\$\{(\w+)\}", lambda m: environment.get(m[1], ""), each) for each in words]
    count = _count_settings(words)
    if count >= len(words):
        raise SkillError(f"The #! line of {script.path} names no program. Add one after `env`.")
    return Shebang(words[count:], words[:count])


def _count_settings(words: list[str]) -> int:
    """Return how many of the arguments of `env` stand before the program."""
    count = 0
    while count < len(words) and (words[count].startswith("-") or "=" in words[count]):
        count += 2 if words[count] in _OPTIONS_WITH_VALUE else 1
    return count
