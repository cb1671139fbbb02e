"""Skills as real folders, in the layout of the Agent Skills specification."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hatch_skills._model.names import to_os
from hatch_skills._model.skill import Skill, chunks_of, describe, listing_of
from hatch_skills.exceptions import SkillError


@contextmanager
def temporary_copy(skills: Iterable[Skill]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hatch-skills-") as directory:
        for skill in skills:
            write_skill(skill, Path(directory, to_os(skill.name)))
        yield Path(directory)


def write_skill(skill: Skill, folder: Path) -> None:
    """Copy a skill into a new folder, in constant memory."""
    for path, info in listing_of(skill).items():
        destination = folder / to_os(path)
        try:
            destination.parent.mkdir(parents=True, exist_ok=True)
            with open(destination, "xb") as stream:
                stream.writelines(chunks_of(skill, path))
            if info.executable:
                mode = destination.stat().st_mode
                os.chmod(destination, mode | (mode & 0o444) >> 2)
        except OSError as error:
            raise SkillError(
                f"Cannot write {path!r} of {describe(skill)} to {folder.parent}: "
                f"{error.strerror or error}."
            ) from error
