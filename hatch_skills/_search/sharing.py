"""Finds indexes that cover a set of skills, and builds a new index only for the rest."""

from collections import deque
from collections.abc import Hashable, Sequence
from weakref import WeakKeyDictionary

from hatch_skills._model.folder import SkillsFolder
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._search.index import Index

# Each index costs a query for each word, so a set spreads over only a few.
_MAX_REUSED = 8
# A folder of fewer skills shares an index with the rest of the set.
_MIN_FOR_OWN_INDEX = 8

_index_by_folder: WeakKeyDictionary[SkillsFolder, Index] = WeakKeyDictionary()
# A server merges a new set for each request, so the latest indexes outlive their sets.
_latest: deque[Index] = deque(maxlen=16)


def cover(skills: Sequence[Skill], errors: list[str]) -> dict[Index, dict[int, int]]:
    """Return indexes that cover `skills`, each with a map from row to position in `skills`."""
    parts: dict[Index, dict[int, int]] = {}
    missing = {_key(skill): at for at, skill in enumerate(skills)}

    def take(index: Index | None) -> None:
        if index and (common := index.rows.keys() & missing.keys()):
            parts[index] = {index.rows[key]: missing.pop(key) for key in common}

    for index in sorted(_latest, key=lambda index: len(index.rows), reverse=True):
        take(index if len(parts) < _MAX_REUSED else None)
    for folder in dict.fromkeys(content_of(skills[at]).folder for at in missing.values()):
        take(_folder_index(folder, list(parts), errors))
    if missing:
        take(Index.build([skills[at] for at in missing.values()], errors))
    for index in parts:
        if index in _latest:
            _latest.remove(index)
        _latest.append(index)
    return parts


def _folder_index(folder: SkillsFolder, used: list[Index], errors: list[str]) -> Index | None:
    """Return an index of a whole folder, which later sets can reuse. A small folder gets None."""
    if folder not in _index_by_folder:
        skills, stored = folder.indexed_skills(), folder.stored_index()
        index = Index.load(stored, skills) if stored else None
        if index is None:
            new = [s for s in skills.values() if not any(_key(s) in each.rows for each in used)]
            if len(new) < _MIN_FOR_OWN_INDEX:
                return None
            index = Index.build(new, errors)
        _index_by_folder[folder] = index
    return _index_by_folder[folder]


def _key(skill: Skill) -> Hashable:
    return content_of(skill).source.fingerprint()
