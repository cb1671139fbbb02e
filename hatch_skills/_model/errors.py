"""The exceptions that users can meet."""

from collections.abc import Iterable


class SkillError(Exception):
    """The base of every error that hatch-skills raises."""


class InvalidValueError(SkillError, ValueError):
    """An argument that cannot be used."""


class UnknownSkillError(SkillError, KeyError):
    """A name that no skill of the set has."""

    def __str__(self) -> str:
        # KeyError would show the message in quotes.
        return str(self.args[0])


class UnknownFileError(SkillError, FileNotFoundError):
    """A path that the skill does not list."""


class NoSkillsError(SkillError):
    """A package with neither a manifest nor a skills folder."""


class MissingExtraError(SkillError, ImportError):
    """An optional dependency is not installed."""


def did_you_mean(wanted: str, known: Iterable[str]) -> str:
    """A sentence to append that offers the closest known names, or "" if none is close."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    folded = wanted[:200].casefold()
    close = get_close_matches(folded, by_folded, n=3)
    if len(folded) >= 3:
        close += [name for name in by_folded if folded in name and name not in close]
    if not close:
        return ""
    return f" Did you mean {' or '.join(repr(by_folded[name]) for name in close[:3])}?"
