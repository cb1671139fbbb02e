"""Reads a script's `#!` line, with the options and variables that it gives to `env`."""

import re
import shlex
from collections.abc import Mapping
from itertools import takewhile
from typing import NamedTuple

from hatch_skills._model.files import File
from hatch_skills._model.names import basename
from hatch_skills.exceptions import SkillError

_SPLIT_OPTION = re.compile(r"\A(?:((?:-[iv]+\s+)*-[iv]*)S|--split-string=?)")
_OPTION_WITH_VALUE = re.compile(r"-[iv]*[uC]|--unset|--chdir")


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
    if not words or basename(words[0]) != "env":
        return Shebang(words, [])
    try:
        words = _split(line.partition(words[0])[2].strip(), environment)
    except ValueError as error:
        raise SkillError(f"The #! line of {script.path} cannot be followed: {error}.") from None
    count = _count_settings(words)
    if count >= len(words):
        raise SkillError(f"The #! line of {script.path} names no program. Add one after `env`.")
    return Shebang(words[count:], words[:count])


def _split(arguments: str, environment: Mapping[str, str]) -> list[str]:
    """Do the work of `-S`, and take that option out, so that `env` splits nothing again."""
    arguments = _SPLIT_OPTION.sub(lambda match: "-i " if "i" in (match[1] or "") else "", arguments)
    # shlex forgets what was quoted, so NUL stands in for a `$` that starts no variable.
    arguments = re.sub(r"'[^']*'|\\\$", lambda match: re.sub(r"\\?\$", "\0", match[0]), arguments)
    lexer = shlex.shlex(arguments, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    words = []
    for word in takewhile(lambda word: not word.startswith("#"), lexer):
        expanded = re.sub(r"\$\{(\w+)\}", lambda match: environment.get(match[1], ""), word)
        words.append(expanded.replace("\0", "$"))
    return words


def _count_settings(words: list[str]) -> int:
    """Return how many of the arguments of `env` stand before the program."""
    count = 0
    while count < len(words) and (words[count].startswith("-") or "=" in words[count]):
        count += 2 if _OPTION_WITH_VALUE.fullmatch(words[count]) else 1
    return count
