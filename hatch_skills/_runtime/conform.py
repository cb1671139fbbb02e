"""Skills brought within the letter of the specification, for clients that refuse all else."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Mapping
from io import BytesIO
from typing import IO, Any

from hatch_skills._model.files import FileInfo, FileSource
from hatch_skills._model.names import (
    MAX_COMPATIBILITY_LENGTH,
    MAX_DESCRIPTION_LENGTH,
    MAX_NAME_LENGTH,
    SKILL_FILE,
)
from hatch_skills._model.render import render_skill_file
from hatch_skills._model.skill import Skill, header_of, read_body, source_of
from hatch_skills._runtime.log import warn_once

_MAX_HEADER_BYTES = 60_000


def conforming(skills: Iterable[Skill]) -> list[Skill]:
    """One skill for each. Only those that must change are read, and each change is logged."""
    skills = list(skills)
    taken = {skill.name for skill in skills}
    return [_conforming(skill, taken) for skill in skills]


def _conforming(skill: Skill, taken: set[str]) -> Skill:
    header, source = dict(header_of(skill)), source_of(skill)
    paths = _usable_paths(source.listing())
    changes = [
        *_conform_name(header, taken),
        *_conform_lengths(header),
        *_conform_metadata(header),
        *_conform_size(header),
        *(f"its file {old!r} is called {new!r}" for new, old in paths.items() if new != old),
    ]
    if not changes:
        return skill
    warn_once(f"Skill {skill.name!r} is served in a conforming form: {'; '.join(changes)}.")
    content = render_skill_file(header, read_body(skill))
    return Skill(header, _Amended(source, content, paths), skill.origin)


def _conform_name(header: dict[str, Any], taken: set[str]) -> Iterator[str]:
    name = header["name"]
    if name.isascii():
        return
    words = re.findall(
        "[a-z0-9]+", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    )
    # The digest keeps names apart, and the same from one run to the next.
    digest = hashlib.sha256(name.encode()).hexdigest()
    for length in range(8, 56):
        stem = "-".join(words)[: MAX_NAME_LENGTH - length - 1].rstrip("-") or "skill"
        if (served := f"{stem}-{digest[:length]}") not in taken:
            break
    taken.add(served)
    header["name"] = served
    yield f"its name is {served!r}"


def _conform_lengths(header: dict[str, Any]) -> Iterator[str]:
    limits = {"description": MAX_DESCRIPTION_LENGTH, "compatibility": MAX_COMPATIBILITY_LENGTH}
    for key, limit in limits.items():
        if len(header.get(key, "")) > limit:
            header[key] = header[key][: limit - 3] + "..."
            yield f"its {key} is cut to {limit:,} characters"


def _conform_metadata(header: dict[str, Any]) -> Iterator[str]:
    metadata = header.get("metadata", {})
    if nested := {key: value for key, value in metadata.items() if not isinstance(value, str)}:
        as_json = {key: json.dumps(value, ensure_ascii=False) for key, value in nested.items()}
        header["metadata"] = metadata | as_json
        yield f"its metadata {', '.join(map(repr, nested))} is JSON text"


def _conform_size(header: dict[str, Any]) -> Iterator[str]:
    def size(part: dict[str, Any]) -> int:
        return len(render_skill_file(part, ""))

    while len(header) > 2 and size(header) > _MAX_HEADER_BYTES:
        optional = (key for key in header if key not in ("name", "description"))
        largest = max(optional, key=lambda key: size({key: header[key]}))
        del header[largest]
        yield f"its key {largest!r} is left out, for its size"


def _usable_paths(listing: Iterable[str]) -> dict[str, str]:
    """Each file by a path that a URI can hold: clients refuse backslashes and controls."""
    paths = {path: path for path in listing}
    for path in list(paths):
        if (usable := re.sub(r"[\\\x00-\x1f\x7f]", "_", path)) != path:
            while usable in paths:
                usable += "_"
            paths[usable] = paths.pop(path)
    return paths


class _Amended:
    """Another source, with a new `SKILL.md` and perhaps new names for some files."""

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

    def unlisted(self) -> list[str]:
        return self._source.unlisted()

    def fingerprint(self) -> Hashable:
        return self._content, self._source.fingerprint()
