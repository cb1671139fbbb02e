"""Finds frontmatter keys that look like typos of keys that have an effect."""

import re
from collections.abc import Iterator

from hatch_skills._discovery.frontmatter.fields import SPEC_KEYS
from hatch_skills._discovery.results import MarkdownSkill
from hatch_skills._model.problems import Code, Problem

_METADATA = "metadata."
# The keys that hatch-skills acts on, beyond the specification's.
_EXTENSIONS = (
    "disable-model-invocation",
    "user-invocable",
    "when_to_use",
    "when-to-use",
    "metadata.adk_additional_tools",
    "metadata.include_tools",
    "metadata.requires-dist",
)


def mistyped_keys(skill: MarkdownSkill) -> Iterator[Problem]:
    """Yield a note for each key that resembles a known key, unless the skill has both."""
    top, nested = skill.frontmatter, skill.frontmatter.get("metadata", {})
    written = {*top, *(_METADATA + key for key in nested)}
    for key in sorted(written.difference(SPEC_KEYS, _EXTENSIONS)):
        is_nested = key not in top
        # A name or licence under `metadata` is common, and is no typo.
        candidates = _EXTENSIONS if is_nested else (*SPEC_KEYS, *_EXTENSIONS)
        meant = [
            each for each in candidates if _is_within_one_edit(_normalized(key), _normalized(each))
        ]
        if meant and written.isdisjoint(meant):
            name = meant[0].removeprefix(_METADATA)
            place = "at the top level" if name == meant[0] else "under `metadata`"
            cause = f"`{key}` has no effect, and looks like a slip for `{meant[0]}`"
            fix = f"write `{name}` {place}, unless another tool reads this key"
            yield skill.problem_at("metadata" if is_nested else key, Code.MISTYPED_KEY, cause, fix)


def _normalized(key: str) -> str:
    """Return a key in lower case, without separators and without the `metadata.` prefix."""
    return re.sub(r"[-_ ]", "", key.removeprefix(_METADATA)).lower()


def _is_within_one_edit(a: str, b: str) -> bool:
    """Whether two words differ by at most one wrong, extra or missing letter, or by one swap."""
    while a and a[:1] == b[:1]:
        a, b = a[1:], b[1:]
    return a[1:] in (b[1:], b) or a == b[1:] or a == b[:2][::-1] + b[2:]
