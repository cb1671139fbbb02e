"""Finds relative links that lead nowhere once the skill has shipped.

A false warning costs more than a missed link, so code examples and placeholders are skipped.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from unicodedata import normalize
from urllib.parse import unquote

from hatch_skills._discovery.checks.context import CheckContext, with_folders
from hatch_skills._discovery.checks.markdown import without_code
from hatch_skills._discovery.results import MarkdownSkill
from hatch_skills._model import limits
from hatch_skills._model.names import basename, expand_placeholders, join, parent
from hatch_skills._model.problems import Code, Problem
from hatch_skills._model.text import decode_leniently, did_you_mean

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
# The links of a template or an example lead to files of the project that it is copied into.
_SAMPLE = re.compile(
    r"(?:^|/)(?:assets|evals|fixtures|tests?)/|(?<![a-z])(?:example|sample|template)s?(?![a-z])",
    re.IGNORECASE,
)
_MAX_COMPARISONS = 5000
MAX_REPORTED = 200


def broken_links(skill: MarkdownSkill, context: CheckContext) -> Iterator[Problem]:
    """Yield a warning for each dead link target in a skill's body, at its first mention."""
    filename, files = skill.file.display_path, _LinkableFiles(skill, context)
    missing = _dead_targets(skill.body, files.has)
    for number, (path, offset) in enumerate(missing.items()):
        line = skill.body_line + offset
        if number == MAX_REPORTED:
            cause = f"from here on, {len(missing) - number:,} more links lead nowhere"
            yield Code.BROKEN_LINK(filename, cause, "fix the links above, and check again", line)
            return
        yield Code.BROKEN_LINK(filename, *files.explain(path, len(missing)), line)


def link_notes(skill: MarkdownSkill, context: CheckContext) -> Iterator[Problem]:
    """Yield notes on the dead links in references or after a placeholder, which get no warning."""
    files = _LinkableFiles(skill, context)
    dead = list(islice(_unwarned_links(skill, files), MAX_REPORTED))
    for filename, line, path, folder in dead:
        yield Code.DEAD_LINK(filename, *files.explain(path, len(dead), folder), line)


def linked_paths(body: str) -> set[str]:
    return {path for _, path in _targets(without_code(body))} if _may_have_links(body) else set()


def suggest_files(path: str, skill: MarkdownSkill, comparisons: int) -> str:
    """Suggest the skill's files that are spelled like a path, unless there are too many to try."""
    return did_you_mean(path, skill.resources) if comparisons < _MAX_COMPARISONS else ""


@dataclass
class _LinkableFiles:
    """The files that a skill may link to.

    In the methods, `folder` is the linking page's folder, relative to the skill.
    """

    skill: MarkdownSkill
    context: CheckContext

    @cached_property
    def _own(self) -> set[str]:
        return with_folders([".", basename(self.skill.bundle_path), *self.skill.resources])

    def has(self, link: str, folder: str = "") -> bool:
        # A model opens files by their path in the skill, so a link relative to the skill works too.
        return self._has_path(_resolve(folder, link)) or (bool(folder) and self._has_path(link))

    def explain(self, link: str, dead_links: int, folder: str = "") -> tuple[str, str]:
        """Return the cause and the fix for a dead link. `dead_links` is the skill's total."""
        path = _resolve(folder, link)
        cause = f"the link to {link} leads to no file that ships with the skill"
        in_wheel = "../" + re.sub(r"^(\.\./)+", "", path)
        if not self.context.contents.keep_layout and self.has(in_wheel):
            right = _resolve(_path_to_top(folder), in_wheel)
            fix = f"link to {right}: each skill is installed as a folder one level deep"
        elif path.partition("/")[0] == "..":
            cause = f"the link to {link} leads outside the skill, where a model cannot follow it"
            places = "the skill or into _shared/" if self.context.can_share else "the skill"
            fix = f"copy the file into {places}, or link to another skill's file"
        else:
            hint = suggest_files(path, self.skill, len(self._own) * dead_links)
            fix = f"add the file, or correct the link.{hint}"
        return cause, fix

    def _has_path(self, path: str) -> bool:
        may_leave = self.context.contents.keep_layout or path.startswith("../")
        return path in self._own or (
            may_leave and _resolve(self.skill.folder, path) in self.context.reachable
        )


def _unwarned_links(
    skill: MarkdownSkill, files: _LinkableFiles
) -> Iterator[tuple[str, int, str, str]]:
    """Yield (file, line, target, page's folder) for each dead link that gets no warning."""
    in_body = _dead_targets(expand_placeholders(skill.body, ".", skill.name), files.has)
    warned = linked_paths(skill.body) if in_body else set()
    for link, offset in in_body.items():
        if link not in warned:
            yield skill.file.display_path, skill.body_line + offset, link, ""
    for page, file in skill.resources.items():
        if page.lower().endswith(".md") and not _SAMPLE.search(page):
            folder = parent(page)
            text = decode_leniently(file.read(limits.MARKDOWN_BYTES))
            text = expand_placeholders(text, _path_to_top(folder), skill.name)
            for link, offset in _dead_targets(text, partial(files.has, folder=folder)).items():
                yield file.display_path, 1 + offset, link, folder


def _resolve(folder: str, link: str) -> str:
    return normalize("NFC", posixpath.normpath(join(folder, link)))


def _path_to_top(folder: str) -> str:
    """Return the relative path from a folder of a skill to the skill's top."""
    return re.sub("[^/]+", "..", folder) or "."


def _dead_targets(text: str, exists: Callable[[str], bool]) -> dict[str, int]:
    """Return each dead link's target, with the number of lines above its first mention."""
    # Separating prose from code is slow, so first see whether any link at all is dead.
    targets = _targets(text) if _may_have_links(text) else ()
    unknown = {path for _, path in targets if not exists(path)}
    if not unknown:
        return {}
    prose = without_code(text)
    dead: dict[str, int] = {}
    lines = counted_to = 0
    for position, path in sorted(_targets(prose)):
        if path in unknown:
            lines += prose.count("\n", counted_to, position)
            dead.setdefault(path, lines)
            counted_to = position
    return dead


def _may_have_links(text: str) -> bool:
    return "]" in text or "<" in text


def _targets(text: str) -> Iterator[tuple[int, str]]:
    text = f"\n{text}"  # The pattern for a link definition needs a line break before it.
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
