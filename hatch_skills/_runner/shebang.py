"""Reads a script's `#!` line, with the options and variables that it gives to `env`."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from hatch_skills._model.files import File
from hatch_skills.exceptions import SkillError

_PIECE = re.compile(
    r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|(\s+|\\_)|(\\.|\$\{\w+\}|[^'"\\])|."""
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "v": "\v", "_": " "}
_LONG_OPTIONS = {
    "--ignore-environment": "-i", "--unset": "-u", "--chdir": "-C", "--split-string": "-S",
    "--debug": "-v",
}  # fmt: skip


@dataclass
class Launch:
    """How to start a script. `words` is the command line up to the script's path."""

    words: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    folder: str = ""
    """The folder to start in, relative to the runner's `cwd`."""


def read_shebang(script: File, environment: Mapping[str, str]) -> Launch:
    """Return how a script's `#!` line starts it. `words` is empty if it has no such line."""
    line = script.read(512).partition(b"\n")[0].decode("utf-8", "replace")
    program, rest = [*line[2:].split(None, 1), "", ""][:2] if line.startswith("#!") else ("", "")
    if posixpath.basename(program) != "env":
        return Launch([program, *rest.split()] if program else [], dict(environment))
    try:
        return _as_env_would(list(_split(rest, environment)), dict(environment))
    except ValueError as error:
        raise SkillError(f"The #! line of {script.path} cannot be followed: {error}.") from None


def _as_env_would(words: list[str], environment: dict[str, str]) -> Launch:
    launch = Launch(words, environment)
    while words and words[0].startswith("-") and (word := words.pop(0)) != "--":
        name, _, attached = word.partition("=")
        letters = (_LONG_OPTIONS[name] + attached if name in _LONG_OPTIONS else word)[1:] or "i"
        _apply_option(launch, letters)
    while words and "=" in words[0]:
        name, _, environment[name] = words.pop(0).partition("=")
    return launch


def _apply_option(launch: Launch, letters: str) -> None:
    """Apply one word of `env`'s short options, such as `iS` or `uNAME`."""
    letter, rest = letters[0], letters[1:]
    if letter in "uC":
        value = rest or (launch.words.pop(0) if launch.words else "")
        if letter == "u":
            launch.environment.pop(value, None)
        else:
            launch.folder = value
    elif letter == "S":  # The line is split already.
        launch.words[:0] = [rest] if rest else []
    elif letter in "iv":
        if letter == "i":
            launch.environment.clear()
        if rest:
            _apply_option(launch, rest)
    else:
        raise ValueError(f"env has no option -{letters} here")


def _split(text: str, environment: Mapping[str, str]) -> Iterator[str]:
    """Split as `env -S` does, with its quotes, escapes, comments and `${NAME}`."""

    def expanded(piece: str) -> str:
        return re.sub(
            r"\\(.)|\$\{(\w+)\}",
            lambda m: _ESCAPES.get(m[1], m[1]) if m[1] else environment.get(m[2], ""),
            piece,
        )

    word: str | None = None
    for match in _PIECE.finditer(text):
        single, double, space, bare = match.groups()
        if bare == "\\c" or (bare == "#" and word is None):
            break
        if space:
            yield from [] if word is None else [word]
            word = None
        elif single is not None:
            word = (word or "") + re.sub(r"\\([\\'])", r"\1", single)
        elif double is not None or bare:
            word = (word or "") + expanded(bare or double)
        else:
            raise ValueError("a quote is never closed")
    yield from [] if word is None else [word]
