"""Makes a project ready for the hook, without changing what its wheel holds."""

import os
from dataclasses import replace
from pathlib import Path

from tomlkit.exceptions import TOMLKitError

from hatch_skills._discovery.discover import discover_project, folders_for_new_skills
from hatch_skills._discovery.project.config import HATCHLING, WRONG_SHAPE, Project
from hatch_skills._discovery.results import SourceFile
from hatch_skills._hatch.project import read_project
from hatch_skills._model.files import MemoryFiles, files_in
from hatch_skills._model.problems import Code, FatalProblemError
from hatch_skills._tasks.init.advice import on_dependency, on_skills, unshipped_folders, uses_reader
from hatch_skills._tasks.init.edits import (
    add_dependency,
    add_hook,
    move_to_hatchling,
    remove_dependency,
    require_for_build,
)
from hatch_skills._tasks.init.guard import require_working_wheel
from hatch_skills._tasks.init.options import Choice, choose_options
from hatch_skills._tasks.init.toml_file import Configuration
from hatch_skills._tasks.init.url import installed_url, normalize_url
from hatch_skills._tasks.replace import replace_all
from hatch_skills._tasks.template import template
from hatch_skills.exceptions import SkillError

_FIRST_SKILL = "first-skill"

FileEdits = dict[Path, tuple[str, str]]
"""The text of each file, before and after."""


def plan_init(root: Path, url: str | None, build_only: bool) -> tuple[FileEdits, list[str]]:
    """Edit a project's configuration in memory. Return the files to write, and advice."""
    config = Configuration(root)
    try:
        return _plan(config, url, build_only)
    except (*WRONG_SHAPE, TOMLKitError) as error:
        raise SkillError(
            f"pyproject.toml cannot be edited ({error}), so nothing was changed."
        ) from None
    except FatalProblemError as fatal:
        raise SkillError(f"Nothing was changed.\n{fatal.problem}") from None


def _plan(config: Configuration, url: str | None, build_only: bool) -> tuple[FileEdits, list[str]]:
    was_hatchling = config.pyproject.get("build-system", "build-backend") == HATCHLING
    advice = _require_hatch_skills(config, url, build_only)
    project = read_project(config.root, config.read)
    had_hook = was_hatchling and project.options is not None
    project, choice = _with_hook(config, project)
    if build_only and not uses_reader(project):
        remove_dependency(config)

    edits: FileEdits = {}
    for file in (config.pyproject, config.hatch_toml):
        if file.text != file.before:
            edits[file.path] = (file.before, file.text)
    first, about_skills = _settle_skills(config, project, choice, had_hook)
    if first:
        edits[Path(first.path)] = ("", first.read().decode())
    return edits, [*advice, *about_skills, *on_dependency(project, choice, build_only)]


def _require_hatch_skills(config: Configuration, given: str | None, build_only: bool) -> list[str]:
    """Move to hatchling, and add the requirements. Return advice."""
    url = normalize_url(given) if given else installed_url()
    advice = move_to_hatchling(config)
    require_for_build(config, url, replace_url=given is not None)
    if not build_only:
        advice += add_dependency(config, url, replace_url=given is not None)
    return advice


def _with_hook(config: Configuration, project: Project) -> tuple[Project, Choice]:
    """Add the hook's table if there is none. Return the project with it, and its options."""
    if project.options is not None:
        return project, Choice(dict(project.options), discover_project(project), [], {}, ())
    project = replace(project, guards_sdist=True)  # The new table will hold for both targets.
    choice = choose_options(project, config.read)
    add_hook(config, choice.table)
    return replace(project, options=choice.table), choice


def _settle_skills(
    config: Configuration, project: Project, choice: Choice, had_hook: bool
) -> tuple[SourceFile | None, list[str]]:
    """Return a first skill if one is needed, and advice. Raise if the wheel would suffer."""
    unshipped = unshipped_folders(project, choice)
    has_none = any(problem.code == Code.NO_SKILLS.code for problem in choice.report.problems)
    first = _first_skill(project) if has_none and not (unshipped or choice.unlisted) else None
    advice = list(on_skills(choice, unshipped))
    if not had_hook:  # With the hook already set, no edit affects the wheel's files.
        require_working_wheel(config, project, choice, first, advice)
    elif has_none and unshipped:
        advice.append("The wheel has no skill to list, so a build stops until `paths` has one.")
    return first, advice


def write_all(texts: dict[Path, str]) -> None:
    """Write every file or none. A file keeps its permissions, and a link stays a link."""
    real = {path.resolve(): text for path, text in texts.items()}
    top = Path(os.path.commonpath([path.parent for path in real]))
    modes = {path: path.stat().st_mode for path in real if path.exists()}
    contents = {path.relative_to(top).as_posix(): real[path].encode() for path in real}
    replace_all(top, list(contents), files_in(MemoryFiles(contents), "the project"))
    for path, mode in modes.items():
        path.chmod(mode)


def _first_skill(project: Project) -> SourceFile | None:
    """Return a first skill to write, or None if its path is taken or would not ship."""
    name, content = template(_FIRST_SKILL, "flat")
    for folder in list(folders_for_new_skills(project).values())[:1]:
        path, relative = project.root / folder / name, f"{folder}/{name}"
        file = SourceFile(
            str(path), relative, relative, len(content), 0, executable=False, content=content
        )
        if not os.path.lexists(path) and project.rules.selects(file):
            return file
    return None
