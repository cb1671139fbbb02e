"""`list`, `show` and `search`."""

import base64
import math
import shutil
import sys
from argparse import Namespace
from typing import Any

from hatch_skills._cli.selecting import as_set, open_reporting, require_one_of_each_name
from hatch_skills._cli.sources import Item
from hatch_skills._cli.terminal import GOOD, PROBLEMS, say, say_bytes, say_json, say_table
from hatch_skills._model.errors import SkillError, did_you_mean
from hatch_skills._model.skill import Skill, chunks_of, header_of, holds_text, is_for_models
from hatch_skills._runtime.catalog import entry


def list_skills(options: Namespace) -> int:
    source = open_reporting(options)
    rows = [_row(item) for item in source.items]
    if options.json:
        say_json(rows)
    elif rows:
        _print_rows(rows)
    return PROBLEMS if source.errors else GOOD


def show(options: Namespace) -> int:
    source = open_reporting(options)
    matches = [item for item in source.items if item.name == options.name]
    if not matches:
        hint = did_you_mean(options.name, [item.name for item in source.items])
        raise SkillError(f"{source.label} has no skill {options.name!r}.{hint}")
    require_one_of_each_name(matches)
    if (skill := matches[0].skill) is None:
        raise SkillError(matches[0].why_not_rendered)
    if options.file is not None:
        _show_file(skill, options.file, options.json)
    elif options.json:
        content = {"frontmatter": header_of(skill), "instructions": skill.instructions}
        say_json(_row(matches[0]) | content)
    else:
        say(skill.instructions)
    return PROBLEMS if source.errors else GOOD


def search(options: Namespace) -> int:
    source = open_reporting(options)
    hits = as_set(source).search(options.query, options.limit)
    if options.json:
        say_json([{"name": s.name, "path": p, "score": n, "snippet": t} for s, p, n, t in hits])
    else:
        entries = [f"{s.name}  ({n:.1f}, {p})\n  {t}" for s, p, n, t in hits]
        say("\n".join(entries) or "No skill matches.")
    return PROBLEMS if source.errors else GOOD


def _row(item: Item) -> dict[str, Any]:
    skill = item.skill
    is_listed = skill is None or is_for_models(skill)
    return {
        "name": item.name,
        "package": item.package or None,
        "format": item.kind,
        "description": item.description,
        "origin": item.origin,
        "files": skill and list(skill.files),
        "catalog_tokens": _tokens(entry(item.name, item.description)) if is_listed else 0,
        "loaded_tokens": skill and _tokens(skill.instructions),
    }


def _tokens(text: str) -> int:
    """A rule of thumb: four ASCII characters make a token, and so does any other character."""
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain / 4) + len(text) - plain


def _print_rows(rows: list[dict[str, Any]]) -> None:
    several = len({row["package"] for row in rows}) > 1
    cells = [
        [
            f"{row['package']}:{row['name']}" if several else row["name"],
            row["format"],
            None if row["files"] is None else len(row["files"]),
            row["catalog_tokens"],
            row["loaded_tokens"],
            row["description"],
        ]
        for row in rows
    ]
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 0
    say_table(["NAME", "FORMAT", "FILES", "CATALOG", "LOADED", "DESCRIPTION"], cells, width)
    total = sum(row["catalog_tokens"] for row in rows)
    say(f"\nCATALOG and LOADED are estimated tokens. The catalog costs about {total:,} a request.")


def _show_file(skill: Skill, path: str, as_json: bool) -> None:
    is_text = holds_text(skill, path)
    if as_json and is_text:
        say_json({"name": skill.name, "path": path, "text": skill.read_text(path)})
    elif as_json:
        content = base64.b64encode(skill.read_bytes(path)).decode()
        say_json({"name": skill.name, "path": path, "base64": content})
    elif is_text:
        say(skill.read_text(path).removesuffix("\n").removesuffix("\r"))
    elif sys.stdout.isatty():
        raise SkillError(f"{path} is a binary file. Redirect the output to a file to get it.")
    else:
        say_bytes(chunks_of(skill, path))
