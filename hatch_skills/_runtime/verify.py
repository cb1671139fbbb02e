"""Compares the files of skills with their manifest."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hatch_skills._model.files import measure
from hatch_skills._model.skill import Skill, listing_of, open_file, source_of
from hatch_skills._model.text import printable
from hatch_skills.exceptions import SkillError


class Difference(NamedTuple):
    skill: str
    path: str
    cause: str
    origin: str

    def __str__(self) -> str:
        path = f"{self.skill}/{self.path}" if self.skill else self.path
        return printable(f"{path} {self.cause}; from {self.origin}")


def verify(skills: Iterable[Skill]) -> None:
    if changes := [each for skill in skills for each in differences(skill)]:
        lines = "\n".join(f"  {each}" for each in changes)
        raise SkillError(f"These files differ from the manifest. Reinstall the package.\n{lines}")


def differences(skill: Skill) -> Iterator[Difference]:
    """A skill without a manifest has no digests, so its files need only be readable."""
    for path, info in listing_of(skill).items():
        try:
            with open_file(skill, path) as stream:
                actual = measure(stream)
        except SkillError as error:
            missing = isinstance(error.__cause__, FileNotFoundError | KeyError)
            cause = "is missing" if missing else f"cannot be read ({error.__cause__})"
            yield Difference(skill.name, path, cause, skill.origin)
        else:
            if info.sha256 and actual != (info.size, info.sha256):
                yield Difference(skill.name, path, "has changed", skill.origin)
    for path in source_of(skill).unlisted():
        yield Difference(skill.name, path, "is not in the manifest", skill.origin)
