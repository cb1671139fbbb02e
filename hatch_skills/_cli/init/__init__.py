"""`hatch-skills init`."""

import difflib
import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from tomlkit.exceptions import TOMLKitError

from hatch_skills._cli.init.advice import on_dependency, on_skills, unshipped_folders, uses_reader
from hatch_skills._cli.init.edits import (
    add_dependency,
    add_hook,
    move_to_hatchling,
    remove_dependency,
    require_for_build,
)
from hatch_skills._cli.init.guard import require_working_wheel
from hatch_skills._cli.init.options import Choice, choose_options
from hatch_skills._cli.init.toml_file import Configuration
from hatch_skills._cli.init.url import installed_url, normalize_url
from hatch_skills._cli.new import template
from hatch_skills._cli.replace import replace_all
from hatch_skills._cli.terminal import SUCCESS, print_json, print_text
from hatch_skills._discovery.discover import discover_project, folders_for_new_skills
from hatch_skills._discovery.project.config import HATCHLING, WRONG_SHAPE, Project
from hatch_skills._discovery.results import SourceFile
from hatch_skills._hatch.project import read_project
from hatch_skills._model.files import MemoryFiles, files_in
from hatch_skills._model.names import from_os, to_os
from hatch_skills._model.problems import Code, FatalProblemError
from hatch_skills._sources.projects import current_project
from hatch_skills.exceptions import SkillError

_FIRST_SKILL = "first-skill"

FileEdits = dict[Path, tuple[str, str]]
"""The text of each file, before and after."""


def run(options: Namespace) -> int:
    root = current_project()
    config = Configuration(root)
    try:
        changes, advice = _plan(config, options)
    except (*WRONG_SHAPE, TOMLKitError) as error:
        raise SkillError(
            f"pyproject.toml cannot be edited ({error}), so nothing was changed."
        ) from None
    except FatalProblemError as fatal:
        raise SkillError(f"Nothing was changed.\n{fatal.problem}") from None
    if changes and not options.dry_run:
        _write_all({path: text for path, (_, text) in changes.items()})

    names = {path: Path(os.path.relpath(path, root)).as_posix() for path in changes}
    diff = "\n".join(_diff(names[path], *texts) for path, texts in changes.items())
    if options.json:
        print_json({"changed": list(names.values()), "diff": diff, "advice": advice})
    elif changes:
        outcome = "Nothing was written." if options.dry_run else "Next, run `hatch-skills check`."
        print_text("\n".join([diff, "", *advice, outcome]))
    else:
        print_text("\n".join([*advice, "The project is ready: there is nothing to change."]))
    return SUCCESS


def _plan(config: Configuration, options: Namespace) -> tuple[FileEdits, list[str]]:
    """Edit the configuration in memory. Return the files to write, and advice."""
    url = normalize_url(options.url) if options.url else installed_url()
    was_hatchling = config.pyproject.get("build-system", "build-backend") == HATCHLING
    advice = move_to_hatchling(config)
    require_for_build(config, url, replace_url=options.url is not None)
    if not options.build_only:
        advice += add_dependency(config, url, replace_url=options.url is not None)

    project = read_project(config.root, config.read)
    had_hook = was_hatchling and project.options is not None
    if project.options is None:
        # Adding the hook's table will make this true.
        project = replace(project, guards_sdist=True)
        choice = choose_options(project, config.read)
        add_hook(config, choice.table)
        project = replace(project, options=choice.table)
    else:
        choice = Choice(dict(project.options), discover_project(project), [], {}, ())
    if options.build_only and not uses_reader(project):
        remove_dependency(config)

    files = (config.pyproject, config.hatch_toml)
    changes = {file.path: (file.before, file.text) for file in files if file.text != file.before}
    unshipped = unshipped_folders(project, choice)
    has_none = any(problem.code == Code.NO_SKILLS.code for problem in choice.report.problems)
    first = _first_skill(project) if has_none and not (unshipped or choice.unlisted) else None
    about_skills = list(on_skills(choice, unshipped))
    if not had_hook:  # With the hook already set, no edit affects the wheel's files.
        require_working_wheel(config, project, choice, first, about_skills)
    elif has_none and unshipped:
        about_skills.append(
            "The wheel has no skill to list, so a build stops until `paths` has one."
        )
    advice += [*about_skills, *on_dependency(project, choice, options.build_only)]
    if first:
        changes[Path(first.path)] = ("", first.read().decode())
    return changes, advice


def _write_all(texts: dict[Path, str]) -> None:
    """Write every file or none. A file keeps its permissions, and a link stays a link."""
    real = {path.resolve(): text for path, text in texts.items()}
    top = Path(os.path.commonpath([path.parent for path in real]))
    modes = {path: path.stat().st_mode for path in real if path.exists()}
    contents = {from_os(path.relative_to(top).as_posix()): real[path].encode() for path in real}
    replace_all(top, list(contents), files_in(MemoryFiles(contents), "the project"))
    for path, mode in modes.items():
        path.chmod(mode)


def _first_skill(project: Project) -> SourceFile | None:
    """Return a first skill to write, or None if its path is taken or would not ship."""
    name, content = template(_FIRST_SKILL, "flat")
    for folder in list(folders_for_new_skills(project).values())[:1]:
        path, relative = project.root / to_os(folder) / name, f"{folder}/{name}"
        file = SourceFile(
            str(path), relative, relative, len(content), 0, executable=False, content=content
        )
        if not os.path.lexists(path) and project.rules.selects(file):
            return file
    return None


def _diff(name: str, before: str, after: str) -> str:
    old = f"a/{name}" if before else "/dev/null"
    lines = difflib.unified_diff(
        before.splitlines(), after.splitlines(), old, f"b/{name}", lineterm=""
    )
    return "\n".join(lines)
