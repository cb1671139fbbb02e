"""Compares the files of skills with their manifest."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from hatch_skills._model.files import FileSource, files_in, is_missing_file_error
from hatch_skills._model.folder import SkillsFolder
from hatch_skills._model.skill import Skill, content_of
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


def verify(skills: Collection[Skill]) -> None:
    if changes := list(differences(skills, (content_of(skill).folder for skill in skills))):
        lines = "\n".join(f"  {each}" for each in changes)
        raise SkillError(f"These files differ from the manifest. Reinstall the package.\n{lines}")


def differences(skills: Iterable[Skill], folders: Iterable[SkillsFolder]) -> Iterator[Difference]:
    for skill in skills:
        yield from _compare(content_of(skill).source.stored(), skill.name, skill.origin)
    for folder in dict.fromkeys(folders):
        yield from _compare(folder.shared_and_module_files(), "", str(folder))


def _compare(source: FileSource, skill: str, origin: str) -> Iterator[Difference]:
    """Yield a source's differences from its manifest. A file without a digest need only open."""
    for path, file in files_in(source, origin).items():
        try:
            actual = file.measure()
        except SkillError as error:
            reason = error.__cause__ or error
            cause = "is missing" if is_missing_file_error(reason) else f"cannot be read ({reason})"
            yield Difference(skill, path, cause, origin)
        else:
            if file.info.sha256 and actual != (file.info.size, file.info.sha256):
                yield Difference(skill, path, "has changed", origin)
    for path in source.unlisted():
        yield Difference(skill, path, "is not in the manifest", origin)
