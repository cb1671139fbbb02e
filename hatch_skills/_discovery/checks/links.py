"""Finds relative links that lead nowhere once the skill has shipped.

A false warning costs more than a missed one, so examples in code and placeholders are passed over.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from unicodedata import normalize
from urllib.parse import unquote

from hatch_skills._discovery.checks.markdown import without_code
from hatch_skills._discovery.results import MarkdownSkill
from hatch_skills._model.names import join
from hatch_skills._model.problems import Code, Problem
from hatch_skills._model.text import did_you_mean

# Each starts with a literal, which lets the regex engine skip through a long text.
_LINKS = (
    re.compile(
        r"""\]\([ ]{0,9}(?:<([^<>\n]{1,500})>|((?:[^\s()]|\([^\s()]{0,99}\)){1,500})"""
        r"""(?![^\s()]|\([^\s()]{0,99}\)))"""
        r"""(?=[ ]{0,9}(?:\)|["'(]))"""
    ),
    re.compile(r"""\n {0,3}\[(?!\^)[^\[\]\n]{1,200}\]: +<?([^\s<>]{1,500})>? *(?=["'(]|\n|\Z)"""),
    re.compile(r"""<(?:a|img) [^<>]{0,500}?\b(?:href|src)=["']([^"'<>\n]{1,500})["']"""),
)
_NOT_RELATIVE = re.compile(r"[a-zA-Z][\w+.-]*:|[/#~@]|www\.")
_PLACEHOLDER = re.compile(r"[{}<>$*|\[\]\"`]|\.\.\.|…|\bpath/to/")
_NAMES_A_FILE = re.compile(r"/|\.[A-Za-z][A-Za-z0-9]{0,9}\Z")
_MAX_COMPARISONS = 5000
MAX_REPORTED = 200


def broken(
    skill: MarkdownSkill, reachable: Callable[[], set[str]], is_kept: bool
) -> Iterator[Problem]:
    """Yield one warning for each target, at its first mention. `reachable` gives landings."""

    def is_reachable(path: str) -> bool:
        may_leave = is_kept or path.startswith("../")
        return (
            may_leave
            and normalize("NFC", posixpath.normpath(join(skill.folder, path))) in reachable()
        )

    body, filename = skill.body, skill.file.display_path
    paths = {path for _, path in _targets(body)} if _may_have_links(body) else set()
    if not paths:
        return
    known = with_folders([".", posixpath.basename(skill.bundle_path), *skill.resources])
    unknown = {path for path in paths - known if not is_reachable(path)}
    if not unknown:
        return
    prose = without_code(body)
    missing: dict[str, int] = {}
    for position, path in sorted(_targets(prose)):
        if path in unknown:
            missing.setdefault(path, position)
    for number, (path, position) in enumerate(missing.items()):
        line = skill.body_line + prose.count("\n", 0, position)
        if number == MAX_REPORTED:
            cause = f"from here on, {len(missing) - number:,} more links lead nowhere"
            yield Code.BROKEN_LINK(filename, cause, "fix the links above, and check again", line)
            return
        cause = f"the link to {path} leads to no file that ships with the skill"
        if not is_kept and is_reachable(in_wheel := "../" + re.sub(r"^(\.\./)+", "", path)):
            fix = f"link to {in_wheel}: in the wheel, each skill is a folder one level deep"
        elif path.partition("/")[0] == "..":
            cause = f"the link to {path} leads outside the skill, where a model cannot follow it"
            fix = "copy the file into the skill or into _shared/, or link to another skill's file"
        else:
            hint = suggest_files(path, skill, len(known) * len(missing))
            fix = f"add the file, or correct the link.{hint}"
        yield Code.BROKEN_LINK(filename, cause, fix, line)


def linked_paths(body: str) -> set[str]:
    return {path for _, path in _targets(without_code(body))} if _may_have_links(body) else set()


def suggest_files(path: str, skill: MarkdownSkill, comparisons: int) -> str:
    """Suggest the skill's files that are spelled like a path, unless that would take too long."""
    return did_you_mean(path, skill.resources) if comparisons < _MAX_COMPARISONS else ""


def with_folders(paths: Iterable[str]) -> set[str]:
    """Return the paths and their folders in NFC, as an editor and a file system may differ."""
    known = {normalize("NFC", path) for path in paths}
    for folder in {path.rpartition("/")[0] for path in known}:
        while folder and folder not in known:
            known.add(folder)
            folder = folder.rpartition("/")[0]
    return known


def _may_have_links(text: str) -> bool:
    return "]" in text or "<" in text


def _targets(text: str) -> Iterator[tuple[int, str]]:
    text = f"\n{text}"  # A definition on the first line follows a line break too.
    for pattern in _LINKS:
        for match in pattern.finditer(text):
            group = match.lastindex or 0
            target = re.split("[#?]", match[group], maxsplit=1)[0]
            if _NOT_RELATIVE.match(target) or _PLACEHOLDER.search(target):
                continue
            if _NAMES_A_FILE.search(target) and not text.endswith("\\", 0, match.start()):
                unescaped = re.sub(r"\\([_() #&-])", r"\1", target)
                path = posixpath.normpath(normalize("NFC", unquote(unescaped)))
                yield match.start(group) - 1, path
