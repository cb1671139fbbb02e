"""`skills-manifest.json`: the only contract between the build and the reader."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, cast

from hatch_skills._model.files import FileInfo
from hatch_skills._model.names import SKILL_FILE, is_relative_path
from hatch_skills.exceptions import SkillError

MANIFEST_NAME = "skills-manifest.json"
INDEX_NAME = "skills-index.sqlite"
# A wheel gets format 2 only with `keep-layout`, so that older readers can open every other wheel.
DEFAULT_FORMAT, KEEP_LAYOUT_FORMAT = 1, 2
NEWEST_FORMAT = KEEP_LAYOUT_FORMAT

# One skill, as docs/manifest.schema.json describes it. Entries stay the dicts that `json` made,
# because start-up has no time to copy thousands of them.
Entry = dict[str, Any]

_PATH_SYNTAX = frozenset("/\\.:\0")
_FRONTMATTER_TYPES = {"metadata": dict} | dict.fromkeys(
    ("name", "description", "license", "compatibility", "allowed-tools"), str
)


def head(name: str, version: str, place: str | list[str]) -> dict[str, Any]:
    """Return the manifest's top-level fields.

    `place` is the hook's `target` or, with `keep-layout`, the list of skills folders.
    """
    distribution = {"distribution": {"name": name, "version": version}}
    if isinstance(place, str):
        return distribution | {"format": DEFAULT_FORMAT, "root": place}
    return distribution | {"format": KEEP_LAYOUT_FORMAT, "roots": sorted(set(place))}


def markdown_entry(
    kind: str, source: str, frontmatter: Mapping[str, Any], files: Mapping[str, FileInfo]
) -> Entry:
    return {
        "name": frontmatter["name"],
        "kind": kind,
        "source": source,
        "frontmatter": frontmatter,
        "files": {path: describe_file(info) for path, info in files.items()},
    }


def module_entry(source: str, module: str, literals: Mapping[str, str], info: FileInfo) -> Entry:
    entry = {"kind": "module", "source": source, "module": module, "frontmatter": literals}
    return entry | describe_file(info) | ({"name": literals["name"]} if "name" in literals else {})


def dump(
    head: Mapping[str, Any], entries: Iterable[Entry], shared: Mapping[str, FileInfo]
) -> bytes:
    """Return the manifest, with one skill a line so that it is compact and still diffs well."""
    encode = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode
    lines = sorted(
        (each.get("name", ""), each["source"], encode(each).encode()) for each in entries
    )
    document = dict(head)
    if shared:
        document["shared"] = {path: describe_file(info) for path, info in shared.items()}
    skills = b",\n".join(line for _, _, line in lines)
    return b'%s,"skills":[\n%s\n]}\n' % (encode(document)[:-1].encode(), skills)


def describe_file(info: FileInfo) -> dict[str, Any]:
    return {"size": info.size, "sha256": info.sha256} | (
        {"executable": True} if info.executable else {}
    )


def describe_portable(content: bytes, body: str, info: FileInfo) -> dict[str, Any]:
    """Describe the portable `SKILL.md` as a new head plus the length of the author's body."""
    head = content.decode().removesuffix(body)
    return describe_file(info) | {"head": head, "body_length": len(body)}


def parse(data: bytes, package: str) -> dict[str, Any]:
    """Parse a manifest, and validate all but its lists of files, which `listing` validates."""
    document = _load_json(data, package)
    version = _format_of(document, package)
    keep_layout, entries = version == KEEP_LAYOUT_FORMAT, document.get("skills")
    roots = document.get("roots") if keep_layout else [document.get("root")]
    if not isinstance(roots, list) or not all(map(_is_path, roots)):
        raise damaged(package, "its root is not a folder inside the package")
    if not isinstance(entries, list):
        raise damaged(package, "it has no list of skills")
    for number, entry in enumerate(entries, 1):
        if not _is_valid_entry(entry) or (keep_layout and not _has_valid_location(entry)):
            raise damaged(package, f"skill number {number} lacks a field or has a wrong one")
    return cast(dict[str, Any], document)


def _load_json(data: bytes, package: str) -> Any:
    try:
        document = json.loads(data.decode())
        # JSON can spell half a surrogate pair, which nothing could encode later. Looking for the
        # backslash alone is much the faster test, so it goes first.
        if b"\\" in data and b"\\u" in data:
            json.dumps(document, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise damaged(package, f"it is not valid JSON ({error})") from None
    return document


def _format_of(document: object, package: str) -> int:
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise damaged(package, "it has no format number")
    if version > NEWEST_FORMAT:
        raise SkillError(
            f"The {MANIFEST_NAME} of package {package!r} has format {version}, and this reader "
            f"knows formats up to {NEWEST_FORMAT}: upgrade hatch-skills."
        )
    return version


def listing(described: object, owner: str, package: str) -> dict[str, FileInfo]:
    """Validate and return a manifest's list of files: a skill's files, or the shared files."""
    if not isinstance(described, dict):
        raise damaged(package, f"it has no list of {owner}")
    files = {}
    for path, info in described.items():
        if not is_relative_path(path):
            raise damaged(package, f"the path {path!r} leads out of {owner}")
        match info:
            case {"size": int(size), "sha256": str(digest)} if size >= 0 and len(digest) == 64:
                files[path] = FileInfo(size, info.get("executable") is True, digest)
            case _:
                raise damaged(package, f"{path!r} of {owner} lacks a size or a digest")
    return files


def damaged(package: str, cause: str) -> SkillError:
    return SkillError(
        f"The {MANIFEST_NAME} of package {package!r} is damaged: {cause}. Reinstall the package."
    )


def _is_valid_entry(entry: Any) -> bool:
    if type(entry) is not dict or type(frontmatter := entry.get("frontmatter")) is not dict:
        return False
    for key, value in frontmatter.items():
        if not isinstance(value, _FRONTMATTER_TYPES.get(key, object)):
            return False
    if type(entry.get("source")) is not str:
        return False
    if entry.get("kind") == "module":
        return _is_bare_name(entry.get("module"))
    return (
        entry.get("kind") in ("flat", "packaged")
        and _is_bare_name(entry.get("name"))
        and frontmatter.get("name") == entry["name"]
        and "description" in frontmatter
        and type(entry.get("files")) is dict
        and SKILL_FILE in entry["files"]
    )


def _has_valid_location(entry: Entry) -> bool:
    if not _is_path(entry.get("path")) or "/" not in entry["path"]:
        return False
    match entry.get("portable"):
        case {"head": str(), "body_length": int(length), "size": int(), "sha256": str()}:
            return length >= 0
        case other:
            return other is None


def _is_path(path: object) -> bool:
    return isinstance(path, str) and is_relative_path(path)


def _is_bare_name(name: object) -> bool:
    return type(name) is str and name != "" and _PATH_SYNTAX.isdisjoint(name)
