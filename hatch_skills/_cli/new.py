"""`new`."""

import os
from argparse import Namespace
from pathlib import Path

from hatch_skills import _discovery
from hatch_skills._cli.sources import current_project, open_source
from hatch_skills._cli.terminal import GOOD, WrongCallError, say, say_json
from hatch_skills._model.errors import SkillError
from hatch_skills._model.names import SKILL_FILE, name_fault, to_os
from hatch_skills._model.problems import FatalProblemError
from hatch_skills._model.render import render_skill_file

FORMATS = ("flat", "packaged", "module")

_DESCRIPTION = "Use when ... (a model reads only this line to decide whether to load the skill)"
_INSTRUCTIONS = "Write here what the model should do once it has loaded this skill."
_MODULE = '''\
from hatch_skills import create_skill

skill = create_skill(
    name="{name}",
    description="{description}",
    instructions="""
{instructions}
""",
)
'''


def new(options: Namespace) -> int:
    name, root = options.name, current_project()
    if fault := name_fault(name):
        raise WrongCallError(f"The name {name!r} {fault}.")
    if name == "skill" and options.format == "flat":
        raise WrongCallError("A flat skill cannot be called skill.md. Use --format packaged.")
    folder = root / to_os(_folder(root, options.package))
    inner, content = _template(name, options.format)
    path = folder / to_os(inner)

    existing = [
        item.origin
        for item in open_source(str(root)).items
        if item.name == name and options.package in (None, item.package)
    ]
    rivals = (path, folder / to_os(name), folder / to_os(f"{name}.md"))
    existing += [os.path.relpath(rival) for rival in rivals if os.path.lexists(rival)]
    if existing:
        raise SkillError(f"{existing[0]} already exists, so nothing was written.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "xb") as stream:
        stream.write(content)
    if options.json:
        say_json({"name": name, "format": options.format, "path": os.path.relpath(path)})
    else:
        say(f"Created {os.path.relpath(path)}")
    return GOOD


def _folder(root: Path, package: str | None) -> str:
    try:
        homes = _discovery.homes_for_new_skills(root)
    except FatalProblemError as fatal:
        raise SkillError(str(fatal.problem)) from None
    if package is None and len(homes) == 1:
        return next(iter(homes.values()))
    if package not in homes:
        choices = ", ".join(homes) or "the wheel has none"
        raise WrongCallError(f"Say with --package which package gets the skill: {choices}.")
    return homes[package]


def _template(name: str, kind: str) -> tuple[str, bytes]:
    if kind == "module":
        stem = name.replace("-", "_")
        stem = f"skill_{stem}_" if _discovery.is_test_module(f"{stem}.py") else stem
        code = _MODULE.format(name=name, description=_DESCRIPTION, instructions=_INSTRUCTIONS)
        return f"{stem}.py", code.encode()
    header = {"name": name, "description": _DESCRIPTION}
    content = render_skill_file(header, f"\n{_INSTRUCTIONS}\n")
    return f"{name}.md" if kind == "flat" else f"{name}/{SKILL_FILE}", content
