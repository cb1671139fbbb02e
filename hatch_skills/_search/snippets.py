"""Picks the passage that shows why a skill was found."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from hatch_skills._model.names import SKILL_FILE
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._search.documents import reference_texts
from hatch_skills._search.tokenizer import as_written
from hatch_skills.exceptions import SkillError

_WIDTH = 200
_LEAD = 50
_MAX_TERMS = 6
_MAX_MATCHES_PER_TERM = 20
# The index stems properly. To find the words again, dropping an ending is near enough.
_ENDING = re.compile(r"(?<=...)(?:ations?|ing|ies|ed|es|ly|[esy])$")


def best_passage(skill: Skill, weights: dict[str, float]) -> tuple[str, str]:
    """Return the best snippet's path and text. `weights` is each term's share of the score."""
    best_terms = sorted(weights, key=weights.__getitem__, reverse=True)[:_MAX_TERMS]
    stems = {_ENDING.sub("", as_written(term)): weights[term] for term in best_terms}
    best = (0.0, SKILL_FILE, skill.description, 0)
    for path, text in _texts(skill):
        value, start = _best_window(text, stems)
        if value > best[0]:
            best = (value, path, text, start)
        if best[0] >= 0.99 * sum(stems.values()):
            break
    _, path, text, start = best
    return path, _excerpt(text, start)


def _texts(skill: Skill) -> Iterator[tuple[str, str]]:
    """Yield (path, text) for a skill's texts. Skip unreadable files: loading reports them."""
    with suppress(SkillError):
        yield SKILL_FILE, skill.instructions
    yield SKILL_FILE, content_of(skill).summary()
    with suppress(SkillError):
        yield from reference_texts(skill)


def _best_window(text: str, stems: dict[str, float]) -> tuple[float, int]:
    # "İ" is the only letter whose lower case is longer, which would shift every later position.
    lowered = text.replace("İ", "i").lower()
    places = sorted(
        (place, stem)
        for stem in stems
        for place in islice(_word_starts(lowered, stem), _MAX_MATCHES_PER_TERM)
    )
    best = (0.0, 0)
    for index, (start, _) in enumerate(places):
        near = {stem for _, stem in places[index : bisect_left(places, (start + _WIDTH - _LEAD,))]}
        if (value := sum(weight for stem, weight in stems.items() if stem in near)) > best[0]:
            best = (value, start)
    return best


def _word_starts(text: str, stem: str) -> Iterator[int]:
    place = text.find(stem)
    while place >= 0:
        before = text[place - 1] if place else " "
        if not (stem.isascii() and before.isascii() and before.isalnum()):
            yield place
        place = text.find(stem, place + 1)


def _excerpt(text: str, match: int) -> str:
    line_start = text.rfind("\n", 0, match) + 1
    start = max(line_start, match - _LEAD)
    if start > line_start:
        start = text.find(" ", start, match) + 1 or start
    end = start + _WIDTH
    if end < len(text):
        end = text.rfind(" ", end - 20, end) + 1 or end
    words = " ".join(text[start:end].split())
    return f"{'...' if start > line_start else ''}{words}{'...' if end < len(text) else ''}"
