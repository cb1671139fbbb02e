"""Ranks skills for a query with BM25. The scores are the same however the indexes are split."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from hatch_skills._model.locks import search_lock
from hatch_skills._model.log import warn_once
from hatch_skills._model.skill import SearchHit, Skill
from hatch_skills._search.index import K1, B, Index
from hatch_skills._search.sharing import cover
from hatch_skills._search.snippets import best_passage
from hatch_skills._search.tokenizer import query_terms

_MAX_TERMS = 2000
# A long query stops after scoring this many rows per skill. The terms that are left are its most
# common words, which cost the most and tell the least.
_ROWS_PER_SKILL = 12
_MIN_ROWS = 3000

# What each term adds to the score of each skill that has it, by the skill's position.
_Scores = dict[str, dict[int, float]]


class _Part(NamedTuple):
    fts: Index
    positions: dict[int, int]
    """The position in the set of each row's skill, by row."""
    other_rows: set[int]
    """The rows of skills that the set hides or lacks."""

    def count(self, term: str) -> int:
        rows = self.fts.rows_with(term)
        return len(rows) - (len(self.other_rows.intersection(rows)) if self.other_rows else 0)


class Searcher:
    def __init__(self, skills: Iterable[Skill]) -> None:
        self._skills = list(skills)
        self._parts: list[_Part] = []
        self._mean_length = 0.0

    def search(self, query: str, limit: int) -> list[SearchHit]:
        scores, hits = self._scores_for(query), []
        for at, total in _best(scores, limit):
            weights = {term: by_skill[at] for term, by_skill in scores.items() if at in by_skill}
            path, snippet = best_passage(self._skills[at], weights)
            hits.append(SearchHit(self._skills[at], path, total, snippet))
        return hits

    def ranking(self, query: str) -> list[str]:
        """Return the name of every skill that matches, best first."""
        return [
            self._skills[at].name for at, _ in _best(self._scores_for(query), len(self._skills))
        ]

    def _scores_for(self, query: str) -> _Scores:
        if not (self._skills and (terms := query_terms(query))):
            return {}
        errors: list[str] = []
        with search_lock:
            if not self._parts:
                self._open(errors)
            scores = self._scores(terms)
        for error in errors:
            warn_once(error)
        return scores

    def _open(self, errors: list[str]) -> None:
        parts = [
            _Part(index, positions, set(range(len(index.lengths))) - positions.keys())
            for index, positions in cover(self._skills, errors).items()
        ]
        words = sum(index.lengths[row] for index, positions, _ in parts for row in positions)
        self._parts, self._mean_length = parts, max(words, 1) / len(self._skills)

    def _scores(self, terms: dict[str, float]) -> _Scores:
        size, weights = len(self._skills), {}
        for term in sorted(terms, key=terms.__getitem__, reverse=True)[:_MAX_TERMS]:
            if count := sum(part.count(term) for part in self._parts):
                # The usual IDF is zero for a word that half of the skills have, which in a set of
                # four is most words. This variant stays positive.
                weights[term] = terms[term] * math.log1p((size - count + 0.5) / (count + 0.5))
        scores, budget = {}, max(_ROWS_PER_SKILL * size, _MIN_ROWS)
        base, slope = K1 * (1 - B), K1 * B / self._mean_length
        for term in sorted(weights, key=weights.__getitem__, reverse=True):
            weight = weights[term] * (K1 + 1)
            scores[term] = {
                positions[row]: weight * frequency / (frequency + base + slope * index.lengths[row])
                for index, positions, _ in self._parts
                for row, frequency in index.frequencies(term)
                if row in positions
            }
            budget -= len(scores[term])
            if budget <= 0:
                break
        return scores


def _best(scores: _Scores, limit: int) -> list[tuple[int, float]]:
    totals: defaultdict[int, float] = defaultdict(float)
    for by_skill in scores.values():
        for at, score in by_skill.items():
            totals[at] += score
    return heapq.nsmallest(limit, totals.items(), key=lambda each: (-each[1], each[0]))
