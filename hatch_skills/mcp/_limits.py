"""Rewrites skills that MCP clients would refuse."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO
from typing import IO, Any

from hatch_skills._model.files import FileInfo, FileSource
from hatch_skills._model.log import warn_once
from hatch_skills._model.names import (
    MAX_COMPATIBILITY_LENGTH,
    MAX_DESCRIPTION_LENGTH,
    MAX_NAME_LENGTH,
    SKILL_FILE,
)
from hatch_skills._model.render import render_skill_file
from hatch_skills._model.skill import Skill, content_of

_MAX_FRONTMATTER_BYTES = 60_000
_MAX_FILES = 512
_MAX_BYTES = 16 << 20


def fit_to_limits(skills: Iterable[Skill]) -> list[Skill]:
    """Return the skills in a form that clients accept, and log each change."""
    skills = list(skills)
    taken = {skill.name for skill in skills}
    return [_fit(skill, taken) for skill in skills]


def _fit(skill: Skill, taken: set[str]) -> Skill:
    frontmatter, source = dict(content_of(skill).frontmatter), content_of(skill).source
    paths = _usable_paths(source.listing())
    size = sum(info.size for info in source.listing().values())
    if len(paths) > _MAX_FILES or size > _MAX_BYTES:
        warn_once(
            f"Skill {skill.name!r} has {len(paths):,} files and {size / (1 << 20):.1f} MiB. "
            f"An MCP host may refuse more than {_MAX_FILES} files or {_MAX_BYTES >> 20} MiB."
        )
    changes = [
        *_fit_name(frontmatter, taken),
        *_fit_lengths(frontmatter),
        *_fit_metadata(frontmatter),
        *_fit_size(frontmatter),
        *(f"its file {old!r} is called {new!r}" for new, old in paths.items() if new != old),
    ]
    if not changes:
        return skill
    warn_once(f"Skill {skill.name!r} is served with changes, to fit MCP: {'; '.join(changes)}.")
    content = render_skill_file(frontmatter, content_of(skill).body())
    return Skill(frontmatter, _RewrittenFiles(source, content, paths), skill.origin)


def _fit_name(frontmatter: dict[str, Any], taken: set[str]) -> Iterator[str]:
    name = frontmatter["name"]
    if name.isascii():
        return
    words = re.findall(
        "[a-z0-9]+", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    )
    # The digest keeps names distinct, and stable from one run to the next.
    digest = hashlib.sha256(name.encode()).hexdigest()
    for length in range(8, 56):
        stem = "-".join(words)[: MAX_NAME_LENGTH - length - 1].rstrip("-") or "skill"
        if (served := f"{stem}-{digest[:length]}") not in taken:
            break
    taken.add(served)
    frontmatter["name"] = served
    yield f"its name is {served!r}"


def _fit_lengths(frontmatter: dict[str, Any]) -> Iterator[str]:
    limits = {"description": MAX_DESCRIPTION_LENGTH, "compatibility": MAX_COMPATIBILITY_LENGTH}
    for key, limit in limits.items():
        if len(frontmatter.get(key, "")) > limit:
            frontmatter[key] = frontmatter[key][: limit - 3] + "..."
            yield f"its {key} is cut to {limit:,} characters"


def _fit_metadata(frontmatter: dict[str, Any]) -> Iterator[str]:
    metadata = frontmatter.get("metadata", {})
    if nested := {key: value for key, value in metadata.items() if not isinstance(value, str)}:
        as_json = {key: json.dumps(value, ensure_ascii=False) for key, value in nested.items()}
        frontmatter["metadata"] = metadata | as_json
        yield f"its metadata {', '.join(map(repr, nested))} is JSON text"


def _fit_size(frontmatter: dict[str, Any]) -> Iterator[str]:
    def size(part: dict[str, Any]) -> int:
        return len(render_skill_file(part, ""))

    while len(frontmatter) > 2 and size(frontmatter) > _MAX_FRONTMATTER_BYTES:
        optional = (key for key in frontmatter if key not in ("name", "description"))
        largest = max(optional, key=lambda key: size({key: frontmatter[key]}))
        del frontmatter[largest]
        yield f"its key {largest!r} is left out, for its size"


def _usable_paths(listing: Iterable[str]) -> dict[str, str]:
    """Map a URI-safe path to each real path. Clients refuse backslashes and control characters."""
    paths = {path: path for path in listing}
    for path in list(paths):
        if (usable := re.sub(r"[\\\x00-\x1f\x7f]", "_", path)) != path:
            while usable in paths:
                usable += "_"
            paths[usable] = paths.pop(path)
    return paths


class _RewrittenFiles(FileSource):
    """A view of a file source, with a new `SKILL.md` and perhaps new names for some files."""

    def __init__(self, source: FileSource, content: bytes, paths: dict[str, str]) -> None:
        self._source = source
        self._content = content
        self._paths = paths
        self._listing = {new: source.listing()[old] for new, old in paths.items()}
        self._listing[SKILL_FILE] = FileInfo(len(content))

    def listing(self) -> Mapping[str, FileInfo]:
        return self._listing

    def open(self, path: str) -> IO[bytes]:
        return (
            BytesIO(self._content) if path == SKILL_FILE else self._source.open(self._paths[path])
        )
