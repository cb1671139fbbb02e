"""The exceptions that hatch-skills raises."""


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
