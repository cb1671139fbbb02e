"""`hatch-skills init`."""

import difflib
import os
from argparse import Namespace
from pathlib import Path

from tomlkit.exceptions import TOMLKitError

from hatch_skills._cli.init.edits import adopt
from hatch_skills._cli.init.toml_file import TomlFile
from hatch_skills._cli.init.url import installed_url, normalize_url
from hatch_skills._cli.new import template
from hatch_skills._cli.sources.projects import current_project
from hatch_skills._cli.terminal import SUCCESS, print_json, print_text
from hatch_skills._discovery.discover import discover_project, folders_for_new_skills
from hatch_skills._discovery.project.config import WRONG_SHAPE, Project
from hatch_skills._hatch.project import read_project
from hatch_skills._model.names import to_os
from hatch_skills._model.problems import Code, FatalProblemError
from hatch_skills.exceptions import SkillError

_FIRST_SKILL = "first-skill"


def run(options: Namespace) -> int:
    root = current_project()
    files = {root / name: TomlFile(root / name) for name in ("pyproject.toml", "hatch.toml")}
    url = normalize_url(options.url) if options.url else installed_url()
    try:
        pyproject, hatch_toml = files.values()
        advice = adopt(pyproject, hatch_toml, url, replace_url=options.url is not None)
        project = read_project(root, lambda path: files[path].data)
        changes = {path: (f.before, f.text) for path, f in files.items() if f.text != f.before}
        changes |= _first_skill(project)
    except (*WRONG_SHAPE, TOMLKitError) as error:
        raise SkillError(
            f"pyproject.toml cannot be edited ({error}), so nothing was changed."
        ) from None
    except FatalProblemError as fatal:
        raise SkillError(f"Nothing was changed.\n{fatal.problem}") from None
    if not options.dry_run:
        for path, (_, text) in changes.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())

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


def _first_skill(project: Project) -> dict[Path, tuple[str, str]]:
    """Return the file to add if the project has no skill at all."""
    if all(problem.code != Code.NO_SKILLS.code for problem in discover_project(project).problems):
        return {}
    name, content = template(_FIRST_SKILL, "flat")
    folders = list(folders_for_new_skills(project).values())
    paths = [project.root / to_os(folder) / name for folder in folders[:1]]
    return {path: ("", content.decode()) for path in paths if not os.path.lexists(path)}


def _diff(name: str, before: str, after: str) -> str:
    old = f"a/{name}" if before else "/dev/null"
    lines = difflib.unified_diff(
        before.splitlines(), after.splitlines(), old, f"b/{name}", lineterm=""
    )
    return "\n".join(lines)
