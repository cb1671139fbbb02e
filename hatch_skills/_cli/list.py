"""`hatch-skills list`."""

import shutil
import sys
from argparse import Namespace
from typing import Any

from hatch_skills._agent.catalog import entry
from hatch_skills._cli.skills import open_skills
from hatch_skills._cli.terminal import (
    FAILURE,
    SUCCESS,
    print_json,
    print_table,
    print_text,
    shortened,
)
from hatch_skills._model.skill import Skill
from hatch_skills._model.text import estimate_tokens


def run(options: Namespace) -> int:
    source = open_skills(options)
    rows = [row_of(skill, source.is_rendered(skill)) for skill in source.skills]
    if options.json:
        # Only here, because without a manifest a digest takes reading every file.
        for skill, row in zip(source.skills, rows, strict=True):
            row["digest"] = skill.digest if source.is_rendered(skill) else None
        print_json(rows)
    elif rows:
        _print_rows(rows)
    return FAILURE if source.errors else SUCCESS


def row_of(skill: Skill, is_rendered: bool = True) -> dict[str, Any]:
    in_catalog = entry(skill) if skill.model_invocable else ""
    return {
        "name": skill.name,
        "package": skill.package,
        "format": skill.kind,
        "description": skill.description,
        "license": skill.license or (_license_file(skill) if is_rendered else None),
        "origin": skill.origin,
        "files": list(skill.files) if is_rendered else None,
        "catalog_tokens": estimate_tokens(in_catalog),
        "loaded_tokens": estimate_tokens(skill.instructions) if is_rendered else None,
    }


def _license_file(skill: Skill) -> str | None:
    files = (
        path for path in skill.files if path.upper().startswith(("LICENSE", "LICENCE", "COPYING"))
    )
    return next((f"see {path}" for path in files), None)


def _print_rows(rows: list[dict[str, Any]]) -> None:
    several = len({row["package"] for row in rows}) > 1
    cells = [
        [
            f"{row['package']}:{row['name']}" if several else row["name"],
            row["format"],
            None if row["files"] is None else len(row["files"]),
            row["catalog_tokens"],
            row["loaded_tokens"],
            shortened(row["license"] or "-", 28),
            row["description"],
        ]
        for row in rows
    ]
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 0
    print_table(
        ["NAME", "FORMAT", "FILES", "CATALOG", "LOADED", "LICENSE", "DESCRIPTION"], cells, width
    )
    total = sum(row["catalog_tokens"] for row in rows)
    print_text(
        f"\nCATALOG and LOADED are estimated tokens. The catalog costs about {total:,} a request."
    )
