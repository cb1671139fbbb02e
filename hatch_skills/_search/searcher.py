"""Ranks skills for a query."""

import heapq
import threading
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable
from weakref import WeakValueDictionary

from hatch_skills._model.skill import SearchHit, Skill, source_of
from hatch_skills._search.index import Index
from hatch_skills._search.snippets import best_passage
from hatch_skills._search.tokenizer import query_terms
from hatch_skills.exceptions import InvalidValueError

# A server merges a new set for each request. Sets with the same content share an index, and the
# latest few indexes outlive their sets, so that the next request finds one.
_indexes: WeakValueDictionary[Hashable, Index] = WeakValueDictionary()
_latest: deque[Index] = deque(maxlen=8)
_sharing = threading.Lock()


class Searcher:
    def __init__(self, skills: Iterable[Skill]) -> None:
        self._skills = list(skills)
        content = tuple(source_of(skill).fingerprint() for skill in self._skills)
        with _sharing:
            self._index = _indexes.setdefault(content, Index())
            if self._index in _latest:
                _latest.remove(self._index)
            _latest.append(self._index)

    def search(self, query: str, limit: int) -> list[SearchHit]:
        if not isinstance(query, str):
            raise InvalidValueError(f"The query must be a string, not {type(query).__name__}.")
        if type(limit) is not int or limit < 0:
            raise InvalidValueError(f"The limit must be a whole number from 0 up, not {limit!r}.")
        if not (self._skills and (terms := query_terms(query))):
            return []
        self._index.build_once(self._skills)
        scores = self._index.scores(terms)
        totals: defaultdict[int, float] = defaultdict(float)
        for by_row in scores.values():
            for row, score in by_row.items():
                totals[row] += score
        hits = []
        for row in heapq.nsmallest(limit, totals, key=lambda row: (-totals[row], row)):
            weights = {term: by_row[row] for term, by_row in scores.items() if row in by_row}
            path, snippet = best_passage(self._skills[row], weights)
            hits.append(SearchHit(self._skills[row], path, totals[row], snippet))
        return hits
