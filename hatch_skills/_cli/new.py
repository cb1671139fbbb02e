"""`hatch-skills new`."""

import os
from argparse import Namespace
from pathlib import Path

from hatch_skills._cli.terminal import SUCCESS, print_json, print_text
from hatch_skills._discovery.discover import folders_for_new_skills
from hatch_skills._hatch.project import read_project
from hatch_skills._model.names import name_error
from hatch_skills._model.problems import FatalProblemError
from hatch_skills._sources.opening import open_source
from hatch_skills._sources.projects import current_project
from hatch_skills._sources.source import UsageError
from hatch_skills._tasks.template import template
from hatch_skills.exceptions import SkillError

FORMATS = ("flat", "packaged", "module")


def run(options: Namespace) -> int:
    name, root = options.name, current_project()
    if reason := name_error(name):
        raise UsageError(f"The name {name!r} {reason}.")
    if name == "skill" and options.format == "flat":
        raise UsageError("A flat skill cannot be called skill.md. Use --format packaged.")
    folder = root / _folder(root, options.package)
    inner, content = template(name, options.format)
    path = folder / inner
    rivals = [path, folder / name, folder / f"{name}.md"]
    if existing := _existing(root, name, options.package, rivals):
        raise SkillError(f"{existing} already exists, so nothing was written.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "xb") as stream:
        stream.write(content)
    if options.json:
        print_json({"name": name, "format": options.format, "path": os.path.relpath(path)})
    else:
        print_text(f"Created {os.path.relpath(path)}")
    return SUCCESS


def _existing(root: Path, name: str, package: str | None, paths: list[Path]) -> str | None:
    """Return the origin of a skill of this name, or else the first of `paths` that exists."""
    for skill in open_source(str(root)).skills:
        if skill.name == name and package in (None, skill.package):
            return skill.origin
    return next((os.path.relpath(path) for path in paths if os.path.lexists(path)), None)


def _folder(root: Path, package: str | None) -> str:
    try:
        folders = folders_for_new_skills(read_project(root))
    except FatalProblemError as fatal:
        raise SkillError(str(fatal.problem)) from None
    if package is None and len(folders) == 1:
        return next(iter(folders.values()))
    if package not in folders:
        choices = ", ".join(folders) or "the wheel has none"
        raise UsageError(f"Say with --package which package gets the skill: {choices}.")
    return folders[package]
