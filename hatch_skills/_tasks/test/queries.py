"""Reads trigger queries, in the format of the Agent Skills guide to descriptions."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hatch_skills._model.problems import Code, FatalProblemError, Problem
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._model.text import decode, decode_leniently, did_you_mean, with_lf
from hatch_skills._runtime.source_tree import SourceBundle
from hatch_skills._sources.source import Source, UsageError

_MAIN_FILE = "eval_queries.json"
_FORMAT = 'write a JSON list of {"query": "...", "should_trigger": true}'


class Query(NamedTuple):
    skill: Skill
    text: str
    should_trigger: bool
    filename: str
    line: int | None


def read_queries(
    source: Source, skills: list[Skill], folder: str | None, is_complete: bool
) -> tuple[list[Query], list[Problem]]:
    """Return all queries. With `is_complete`, a file that names no skill is a problem."""
    if folder is not None and not os.path.isdir(folder):
        raise UsageError(f"--queries takes a folder, and {folder} is none.")
    extra = {path.stem: path for path in Path(folder).absolute().glob("*.json")} if folder else {}
    queries: list[Query] = []
    problems = []
    for skill in skills:
        files = list(_own_files(source, skill))
        if path := extra.get(skill.name):
            files.append((path.as_posix(), path.read_bytes(), True))
        for filename, data, must_be_queries in files:
            try:
                queries += _parse(skill, filename, data, must_be_queries)
            except FatalProblemError as fatal:
                problems.append(fatal.problem)
    if is_complete:
        problems += _without_skill(extra, {skill.name for skill in skills})
    return queries, problems


def _without_skill(files: dict[str, Path], names: set[str]) -> Iterator[Problem]:
    for name in files.keys() - names:
        fix = f"name the file after its skill.{did_you_mean(name, names)}"
        yield Code.BAD_QUERIES(files[name].as_posix(), f"there is no skill {name!r}", fix)


def _own_files(source: Source, skill: Skill) -> Iterator[tuple[str, bytes, bool]]:
    bundle = content_of(skill).folder
    # From the author's folder if there is one, because many exclude their evals from the wheel.
    home = bundle.source_folder(skill.name) if isinstance(bundle, SourceBundle) else None
    if home is None:
        for path in skill.files:
            if path == _MAIN_FILE or (path.startswith("evals/") and path.endswith(".json")):
                yield source.display_path(skill, path), skill.read_bytes(path), path == _MAIN_FILE
        return
    on_disk, shown = Path(home[0]), home[1]
    candidates = [on_disk / _MAIN_FILE, *sorted(on_disk.glob("evals/**/*.json"))]
    for file in filter(Path.is_file, candidates):
        path = file.relative_to(on_disk).as_posix()
        yield f"{shown}/{path}", file.read_bytes(), path == _MAIN_FILE


def _parse(skill: Skill, filename: str, data: bytes, must_be_queries: bool) -> list[Query]:
    """Return a file's queries, or none for the JSON that another tool keeps under evals/."""
    if not must_be_queries and "should_trigger" not in decode_leniently(data):
        return []
    document, text = _load_json(filename, data)
    items = document
    if isinstance(document, dict):
        items = document.get("queries", document.get("evals"))
    if not must_be_queries and not _has_a_query(items):
        return []
    if not isinstance(items, list):
        raise _malformed(filename, "it holds no list, at its top or under `queries` or `evals`", 1)
    numbered = enumerate(zip(items, _lines_of(items, text), strict=True), 1)
    return [_query(skill, item, number, filename, line) for number, (item, line) in numbered]


def _load_json(filename: str, data: bytes) -> tuple[Any, str]:
    try:
        text = with_lf(decode(data))
        return json.loads(text), text
    except json.JSONDecodeError as error:
        cause = f"it is not valid JSON: {error.msg}, in column {error.colno}"
        raise _malformed(filename, cause, error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise _malformed(filename, f"it cannot be read as JSON in UTF-8: {error}", None) from None


def _has_a_query(items: object) -> bool:
    if not isinstance(items, list):
        return False
    return any(isinstance(item, dict) and "should_trigger" in item for item in items)


def _query(skill: Skill, item: Any, number: int, filename: str, line: int | None) -> Query:
    text = item.get("query", item.get("prompt")) if isinstance(item, dict) else None
    if not isinstance(text, str) or not text.strip():
        raise _malformed(filename, f"item {number} has no `query` with text", line)
    if not isinstance(item.get("should_trigger"), bool):
        cause = f"`should_trigger` of item {number} is not true or false, without quotes"
        raise _malformed(filename, cause, line)
    return Query(skill, text, item["should_trigger"], filename, line)


def _malformed(filename: str, cause: str, line: int | None) -> FatalProblemError:
    return FatalProblemError(Code.BAD_QUERIES(filename, cause, _FORMAT, line))


def _lines_of(items: list[Any], text: str) -> Iterator[int | None]:
    """Yield the line on which each item starts. `json` keeps no positions, so search the text."""
    starts = re.finditer(r'\{\s*["}]', text)
    for item in items:
        yield _next_line_with(item, starts) if isinstance(item, dict) else None


def _next_line_with(item: object, starts: Iterator[re.Match[str]]) -> int | None:
    for start in starts:
        with suppress(ValueError):
            if json.JSONDecoder().raw_decode(start.string, start.start())[0] == item:
                return start.string.count("\n", 0, start.start()) + 1
    return None
