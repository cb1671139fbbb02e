"""The form of skill names, tool lists and file paths."""

import os
import re
from collections.abc import Collection, Iterable, Iterator

from hatch_skills._model.limits import NAME_BYTES

SKILL_FILE = "SKILL.md"
MAX_NAME_LENGTH = 64
MAX_DESCRIPTION_LENGTH = 1024
MAX_COMPATIBILITY_LENGTH = 500

# The placeholders that stand for a skill's folder in its instructions.
PLACEHOLDER = r"\$\{(?:CLAUDE_)?SKILL_DIR\}|\{baseDir\}"


def normalize_name(name: str) -> str:
    """Return a name in the specification's form: hyphenated lower-case words of any script."""
    if name.isascii():
        if name.islower() and all(map(str.isalnum, name.split("-"))):
            return name
        return re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")

    from unicodedata import category, normalize

    # Lower-casing can undo the normal form, so normalise on both sides of it.
    folded = normalize("NFKC", normalize("NFKC", name).lower())
    kept = "".join(char if category(char)[0] in "LMN" else " " for char in folded)
    return "-".join(kept.split())


def name_error(name: str) -> str | None:
    """Return why a string is not a valid skill name, or None if it is valid."""
    normal = normalize_name(name)
    if not normal:
        return "has no letter or digit"
    if len(normal) > MAX_NAME_LENGTH:
        return f"has {len(normal)} characters, over the limit of {MAX_NAME_LENGTH}"
    if len(normal.encode()) > NAME_BYTES:
        return f"is over the limit of {NAME_BYTES} bytes for a folder name"
    if name != normal:
        return f"is not lower-case words joined by hyphens, like {normal!r}"
    return None


def is_skill_file(name: str) -> bool:
    """Whether a file name is `SKILL.md`, in any letter case."""
    return name.lower() == "skill.md"


def join(*parts: str) -> str:
    """Join slash-separated paths, any of which may be empty."""
    return "/".join(filter(None, parts))


def parent(path: str) -> str:
    """Return the folder of a slash-separated path, which is "" at the top."""
    return path.rpartition("/")[0]


def basename(path: str) -> str:
    return path.rpartition("/")[2]


def ancestors(path: str) -> Iterator[str]:
    """Yield the folders above a slash-separated path, nearest first."""
    while path := parent(path):
        yield path


def with_ancestors(paths: Iterable[str]) -> set[str]:
    """Return slash-separated paths together with all the folders above them."""
    found = set()
    for path in paths:
        found.update([path, *ancestors(path)])
    return found


def filter_shared(paths: Collection[str], roots: Iterable[str]) -> list[str]:
    """Return the paths that lie in a `_name/` folder at the top of one of the `roots`.

    These are the shared files. Dot files and the files of a skill in such a folder are left out.
    """
    below = []
    for root in roots:
        start = join(root, "_")
        below += [(path, path[len(start) :]) for path in paths if path.startswith(start)]
    hidden_skills = {parent(path) for path, rest in below if rest.lower().endswith("/skill.md")}
    return [
        path
        for path, rest in below
        if _is_plain_file_in_folder(rest) and hidden_skills.isdisjoint(ancestors(path))
    ]


def _is_plain_file_in_folder(path: str) -> bool:
    return "/" in path and "/." not in path and "_pycache__/" not in path


def portable_path(shared: str, roots: Iterable[str]) -> str:
    """Return the path of a shared file relative to the skills folder that holds it."""
    root = next((each for each in roots if shared.startswith(f"{each}/_")), "")
    return shared.removeprefix(f"{root}/")


def module_parent(folder: str) -> str:
    """Return the subpackage name for a skills folder, given the folder's path in the bundle."""
    return folder if folder.isidentifier() else "skills"


def expand_placeholders(text: str, folder: object, name: str) -> str:
    """Replace each placeholder for the folder of the skill `name` with `folder`."""
    in_plugin = rf"\$\{{CLAUDE_PLUGIN_ROOT\}}/skills/{re.escape(name)}(?![\w-])"
    return re.sub(f"{PLACEHOLDER}|{in_plugin}", lambda _: str(folder), text)


def split_tools(text: str) -> tuple[str, ...]:
    """Split `allowed-tools` at commas and spaces, except within a tool's parentheses."""
    tools: list[str] = []
    start = depth = 0
    for mark in re.finditer(r"\s*\(|\)|[\s,]+", text):
        if mark[0].endswith("("):
            depth += 1
        elif mark[0] == ")":
            depth = max(depth - 1, 0)
        elif not depth:
            tools.append(text[start : mark.start()])
            start = mark.end()
    return tuple(filter(None, [*tools, text[start:]]))


def is_relative_path(path: str) -> bool:
    """Whether a slash-separated path is relative, normalised and cannot leave its folder."""
    if "\0" in path or (os.name == "nt" and (":" in path or "\\" in path)):
        return False
    return all(part not in ("", ".", "..") for part in path.split("/"))


def case_folded(path: str) -> str:
    """Return a key that is equal for two paths that name the same file on macOS or Windows."""
    if path.isascii():
        return path.lower()

    from unicodedata import normalize

    return normalize("NFC", path.lower())
