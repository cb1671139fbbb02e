"""Skills written in Python."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

from hatch_skills._model import limits
from hatch_skills._model.files import MemoryFiles
from hatch_skills._model.names import (
    SKILL_FILE,
    ancestors,
    case_folded,
    is_relative_path,
    name_error,
)
from hatch_skills._model.skill import Skill
from hatch_skills._model.text import with_lf
from hatch_skills.exceptions import InvalidValueError

_MAX_METADATA_DEPTH = 30


def create_skill(
    *,
    name: str,
    description: str,
    instructions: str,
    references: Mapping[str, str] | None = None,
    files: Mapping[str, str | bytes] | None = None,
    license: str | None = None,
    compatibility: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    allowed_tools: str | Iterable[str] | None = None,
) -> Skill:
    """Make a skill from values, for a config or a module in a skills folder.

    `description` says when to use the skill. `references` maps file names under `references/` to
    text, and `files` maps any other relative paths to their content. A bad value raises
    `SkillError`.
    """
    # Imported here so that its patterns are not compiled when a program only loads a bundle.
    from hatch_skills._model.render import render_skill_file

    caller = sys._getframe(1)
    origin = f"create_skill() at {caller.f_code.co_filename}:{caller.f_lineno}"
    try:
        frontmatter = _frontmatter(
            name, description, license, compatibility, metadata, allowed_tools
        )
        body = with_lf(_text("instructions", instructions)).strip()
        contents = file_contents(references, files)
    except ValueError as error:
        raise InvalidValueError(f"{origin}: {error}.") from None
    contents[SKILL_FILE] = render_skill_file(frontmatter, f"\n{body}\n")
    return Skill(frontmatter, MemoryFiles(contents), origin)


def _frontmatter(
    name: object,
    description: object,
    license: object,
    compatibility: object,
    metadata: object,
    allowed_tools: object,
) -> dict[str, Any]:
    frontmatter: dict[str, Any] = {
        "name": _text("name", name),
        "description": _text("description", description).strip(),
    }
    if reason := name_error(frontmatter["name"]):
        raise ValueError(f"the name {name!r} {reason}")
    if not frontmatter["description"]:
        raise ValueError("description is empty; say when to use the skill")
    if isinstance(allowed_tools, Iterable) and not isinstance(allowed_tools, str | Mapping):
        allowed_tools = " ".join(_text("each of allowed_tools", tool) for tool in allowed_tools)
    optional = {"license": license, "compatibility": compatibility, "allowed-tools": allowed_tools}
    for key, value in optional.items():
        if value is not None and _text(key.replace("-", "_"), value).strip():
            frontmatter[key] = str(value)
    if entries := _mapping("metadata", metadata):
        frontmatter["metadata"] = _metadata(entries, depth=0)
    return frontmatter


def _metadata(value: object, depth: int) -> Any:
    if depth > _MAX_METADATA_DEPTH:
        raise ValueError(f"metadata is nested more than {_MAX_METADATA_DEPTH} levels deep")
    if isinstance(value, Mapping):
        return {
            _text("each key of metadata", key): _metadata(item, depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_metadata(item, depth + 1) for item in value]
    # As in a file: booleans keep their type, and so do whole numbers and None when nested.
    if isinstance(value, bool) or (depth > 1 and (value is None or type(value) is int)):
        return value
    return _text("each value of metadata", value)


def file_contents(references: object, files: object) -> dict[str, bytes]:
    entries: list[tuple[str, bytes]] = []
    for file_name, text in _mapping("references", references).items():
        if "/" in _text("each key of references", file_name):
            raise ValueError(f"the reference {file_name!r} is a path; pass it in `files`")
        entries.append((f"references/{file_name}", _text(f"{file_name!r}", text).encode()))
    for path, content in _mapping("files", files).items():
        data = content if isinstance(content, bytes) else _text(f"{path!r}", content).encode()
        entries.append((_text("each key of files", path), data))
    _check_limits(entries)
    _check_paths([path for path, _ in entries])
    return dict(entries)


def _check_limits(entries: list[tuple[str, bytes]]) -> None:
    """Raise `ValueError` if the files exceed a skill's limits. `SKILL.md` counts as a file too."""
    if len(entries) >= limits.SKILL_FILES:
        limit = f"{limits.SKILL_FILES:,} files"
    elif sum(len(data) for _, data in entries) > limits.SKILL_BYTES:
        limit = f"{limits.SKILL_BYTES >> 30} GiB"
    elif any(path.count("/") > limits.FOLDER_LEVELS for path, _ in entries):
        limit = f"{limits.FOLDER_LEVELS} folders deep"
    elif any(
        len(name.encode()) > limits.NAME_BYTES for path, _ in entries for name in path.split("/")
    ):
        limit = f"{limits.NAME_BYTES} bytes for a file's name"
    else:
        return
    raise ValueError(f"the skill is over the limit of {limit}")


def _check_paths(paths: list[str]) -> None:
    taken = {case_folded(SKILL_FILE): SKILL_FILE}
    for path in paths:
        if not is_relative_path(path) or "\\" in path or path[1:2] == ":":
            raise ValueError(f"{path!r} must be a relative path inside the skill, with slashes")
        if other := taken.get(case_folded(path)):
            raise ValueError(f"{path!r} and {other!r} would be the same file")
        taken[case_folded(path)] = path
    for path in paths:
        for folder in ancestors(path):
            if other := taken.get(case_folded(folder)):
                raise ValueError(f"{other!r} is a file, so {path!r} cannot lie inside it")


def _mapping(what: str, value: object) -> Mapping[Any, Any]:
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise ValueError(f"{what} must be a mapping, not {type(value).__name__}")
    return value


def _text(what: str, value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{what} must be a string, not {type(value).__name__}")
    # A plain copy, because a subclass such as an enum may print as something else.
    text = value.encode("utf-8", "replace").decode()
    if "\0" in text or text != value:
        raise ValueError(f"{what} must be text, without NUL or lone surrogates")
    return text
