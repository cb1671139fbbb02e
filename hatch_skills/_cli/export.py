"""`hatch-skills export`."""

import os
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from hatch_skills._cli.replace import replace_all
from hatch_skills._cli.sources.opening import open_skills
from hatch_skills._cli.sources.skills import Source
from hatch_skills._cli.terminal import FAILURE, SUCCESS, UsageError, print_json, print_text
from hatch_skills._model.files import File, measure_path
from hatch_skills._model.names import to_os
from hatch_skills._model.problems import counted
from hatch_skills._runtime.directory import shared_files, skill_files
from hatch_skills.exceptions import SkillError


def run(options: Namespace) -> int:
    source = open_skills(options, allow_errors=False)
    skills, folder = source.skill_set(), Path(options.to)
    if os.path.lexists(folder) and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    shared = shared_files(skills.values())
    changed = {path: file for path, file in shared.items() if not _is_at(file, folder, path)}
    # A skill is replaced whole. Shared files go one by one, as others may use their folder too.
    entries = [*skills, *changed]
    _refuse_to_touch(source, folder, entries)
    taken = [entry for entry in entries if os.path.lexists(folder / to_os(entry))]
    if taken and not options.force:
        raise SkillError(
            f"{folder} already has {', '.join(taken)}, so nothing was written. "
            "Pass --force to replace them."
        )
    skills.verify()
    replace_all(folder, entries, skill_files(skills.values()) | changed)
    skipped = [skill.name for skill in source.skills if not source.is_rendered(skill)]
    if options.json:
        names = {"exported": list(skills), "shared": list(shared), "not_rendered": skipped}
        print_json({"to": str(folder), **names})
    else:
        also = f" and {counted(len(shared), 'shared file')}" if shared else ""
        print_text(f"{counted(len(skills), 'skill')}{also} written to {folder}")
    return FAILURE if skipped else SUCCESS


def _is_at(file: File, folder: Path, path: str) -> bool:
    destination = folder / to_os(path)
    if destination.is_dir():
        raise SkillError(f"{destination} is a folder, where the shared file {file} belongs.")
    return destination.is_file() and measure_path(destination)[1] == file.digest()


def _refuse_to_touch(source: Source, folder: Path, entries: Iterable[str]) -> None:
    """Not even --force may replace the files that the skills are read from."""
    origins = [Path(str(each)).resolve() for bundle in source.bundles for each in bundle.folders]
    for entry in (folder / to_os(each) for each in entries):
        # The entry itself may be a link, which is replaced and not followed.
        target = entry.parent.resolve() / entry.name
        for origin in origins:
            if target.is_relative_to(origin) or origin.is_relative_to(target):
                raise UsageError(f"{folder} overlaps {origin}, where the skills come from.")
