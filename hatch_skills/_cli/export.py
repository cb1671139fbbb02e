"""`hatch-skills export`."""

import os
import tempfile
from argparse import Namespace
from pathlib import Path

from hatch_skills._cli.source import Source, open_skills
from hatch_skills._cli.terminal import FAILURE, SUCCESS, UsageError, print_json, print_text
from hatch_skills._model.names import to_os
from hatch_skills._model.problems import counted
from hatch_skills._runtime.directory import write_skill
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills.exceptions import SkillError


def run(options: Namespace) -> int:
    source = open_skills(options, allow_errors=False)
    skills, folder = source.skill_set(), Path(options.to)
    if os.path.lexists(folder) and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    _refuse_to_touch(source, folder, list(skills))
    taken = [name for name in skills if os.path.lexists(folder / to_os(name))]
    if taken and not options.force:
        raise SkillError(
            f"{folder} already has {', '.join(taken)}, so nothing was written. "
            "Pass --force to replace them."
        )
    skills.verify()
    _write_all_or_nothing(skills, folder)
    skipped = [skill.name for skill in source.skills if not source.is_rendered(skill)]
    if options.json:
        print_json({"to": str(folder), "exported": list(skills), "not_rendered": skipped})
    else:
        print_text(f"{counted(len(skills), 'skill')} written to {folder}")
    return FAILURE if skipped else SUCCESS


def _refuse_to_touch(source: Source, folder: Path, names: list[str]) -> None:
    """Not even --force may replace the files that the skills are read from."""
    origins = [str(each) for bundle in source.bundles for each in bundle.folders]
    target = folder.resolve()
    for origin in (Path(each).resolve() for each in origins):
        replaced = origin.is_relative_to(target) and origin.relative_to(target).parts[:1]
        if target.is_relative_to(origin) or (replaced and replaced[0] in map(to_os, names)):
            raise UsageError(f"{folder} overlaps {origin}, where the skills come from.")


def _write_all_or_nothing(skills: SkillSet, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Inside the folder, so that each move is a rename on one file system.
    with tempfile.TemporaryDirectory(prefix=".hatch-skills-", dir=folder) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        old.mkdir()
        for skill in skills.values():
            write_skill(skill, new / to_os(skill.name))
        moves: list[tuple[Path, Path]] = []
        try:
            for name in map(to_os, skills):
                for origin, destination in (folder / name, old / name), (new / name, folder / name):
                    if os.path.lexists(origin):
                        moves.append((origin, destination))
                        origin.rename(destination)
        except BaseException:
            for origin, destination in reversed(moves):
                if not os.path.lexists(origin):
                    destination.rename(origin)
            raise
