"""`hatch-skills show`."""

import base64
import sys
from argparse import Namespace

from hatch_skills._cli.list import row_of
from hatch_skills._cli.skills import open_skills, require_unique_names
from hatch_skills._cli.terminal import FAILURE, SUCCESS, print_bytes, print_json, print_text
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._model.text import did_you_mean
from hatch_skills.exceptions import SkillError


def run(options: Namespace) -> int:
    source = open_skills(options)
    matches = [skill for skill in source.skills if skill.name == options.name]
    if not matches:
        hint = did_you_mean(options.name, [skill.name for skill in source.skills])
        raise SkillError(f"{source.label} has no skill {options.name!r}.{hint}")
    require_unique_names(matches)
    skill = matches[0]
    if options.file is not None:
        _show_file(skill, options.file, options.json)
    elif options.json:
        content = {"frontmatter": skill.frontmatter, "instructions": skill.instructions}
        print_json(row_of(skill) | content)
    else:
        print_text(skill.instructions)
    return FAILURE if source.errors else SUCCESS


def _show_file(skill: Skill, path: str, as_json: bool) -> None:
    is_text = content_of(skill).file(path).is_text()
    if as_json and is_text:
        print_json({"name": skill.name, "path": path, "text": skill.read_text(path)})
    elif as_json:
        content = base64.b64encode(skill.read_bytes(path)).decode()
        print_json({"name": skill.name, "path": path, "base64": content})
    elif is_text:
        print_text(skill.read_text(path).removesuffix("\n").removesuffix("\r"))
    elif sys.stdout.isatty():
        raise SkillError(f"{path} is a binary file. Redirect the output to a file to get it.")
    else:
        print_bytes(content_of(skill).file(path).chunks())
