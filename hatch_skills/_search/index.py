"""A BM25 index of skills, in SQLite's FTS5. docs/search.md gives the reasons for the numbers."""

import codecs
import math
import threading
import weakref
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from hatch_skills._model.skill import Skill, file_of
from hatch_skills._model.text import encoding_of
from hatch_skills._search.tokenizer import indexable
from hatch_skills.exceptions import SkillError

if TYPE_CHECKING:
    from sqlite3 import Connection

_CREATE = """
    CREATE VIRTUAL TABLE skills USING fts5(
        name, description, body, refs, content='', tokenize='porter unicode61 remove_diacritics 2'
    )
"""
_INSERT = "INSERT INTO skills(rowid, name, description, body, refs) VALUES (?, ?, ?, ?, ?)"
_COUNT = "SELECT count(*) FROM skills WHERE skills MATCH ?"
_SCORES = "SELECT rowid, bm25(skills, 3.0, 2.0, 0.2, 0.1) FROM skills WHERE skills MATCH ?"

_INDEXED_BYTES_OF_A_FILE = 1 << 20
_MAX_TERMS = 2000
# A long query stops after this many scored rows for each skill. What is left are its most common
# words, which cost the most and tell the least.
_ROWS_PER_SKILL = 12
_MIN_ROWS = 3000


class Index:
    """Row `n` is the `n`th skill. It holds no skill, so that equal sets can share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._database: Connection | None = None
        self._size = 0
        self._row_counts: dict[str, int] = {}

    def build_once(self, skills: Iterable[Skill]) -> None:
        with self._lock:
            if self._database is not None:
                return
            database = _connect()
            weakref.finalize(self, database.close)
            with database:
                self._size = database.executemany(_INSERT, _rows(skills)).rowcount
                database.execute("INSERT INTO skills(skills) VALUES ('optimize')")
            self._database = database

    def scores(self, terms: dict[str, float]) -> dict[str, dict[int, float]]:
        """What each term adds to the score of each row that has it."""
        scores = {}
        budget = max(_ROWS_PER_SKILL * self._size, _MIN_ROWS)
        with self._lock:
            assert self._database is not None
            run = self._database.execute
            wanted = sorted(terms, key=terms.__getitem__, reverse=True)[:_MAX_TERMS]
            # Only words that the index has are remembered, so queries cannot fill the memory.
            rows_with = self._row_counts
            for term in wanted:
                if term not in rows_with and (count := run(_COUNT, (f'"{term}"',)).fetchone()[0]):
                    rows_with[term] = count
            counts = ((term, rows_with[term]) for term in wanted if term in rows_with)
            odds = {term: (self._size - n + 0.5) / (n + 0.5) for term, n in counts}
            weights = {term: terms[term] * math.log1p(odds[term]) for term in odds}
            for term in sorted(weights, key=weights.__getitem__, reverse=True):
                # FTS5 counts a word that half of the rows have as nothing, and in a set of four
                # skills that is most words. Swap its IDF for one that stays positive.
                scale = -weights[term] / (math.log(odds[term]) if odds[term] > 1 else 1e-6)
                scores[term] = {row: scale * bm25 for row, bm25 in run(_SCORES, (f'"{term}"',))}
                if (budget := budget - rows_with[term]) <= 0:
                    break
        return scores


def reference_texts(skill: Skill) -> Iterator[tuple[str, str]]:
    """The text under `references/`, and Markdown anywhere in the skill, by path."""
    for path in skill.files:
        if path.startswith("references/") or path.lower().endswith(".md"):
            data = file_of(skill, path).read(_INDEXED_BYTES_OF_A_FILE)
            # Unless told that the data is final, a decoder forgives a cut within a character.
            decoder = codecs.getincrementaldecoder(encoding_of(data))()
            try:
                text = decoder.decode(data, final=len(data) < _INDEXED_BYTES_OF_A_FILE)
            except UnicodeError:
                continue
            if "\0" not in text:
                yield path, text


def _rows(skills: Iterable[Skill]) -> Iterator[tuple[int | str, ...]]:
    for row, skill in enumerate(skills):
        references = "\n".join(text for _, text in reference_texts(skill))
        texts = (skill.name, skill.description, skill.instructions, references)
        yield row, *map(indexable, texts)


def _connect() -> "Connection":
    advice = "Use a Python whose SQLite has it, such as those from python.org, uv or conda-forge."
    try:
        import sqlite3
    except ImportError as error:
        raise SkillError(f"Search needs sqlite3 with FTS5, which is missing. {advice}") from error
    database = sqlite3.connect(":memory:", check_same_thread=False)
    try:
        database.execute(_CREATE)
    except sqlite3.OperationalError as error:
        database.close()
        raise SkillError(
            f"Search needs FTS5, which SQLite {sqlite3.sqlite_version} lacks ({error}). {advice}"
        ) from error
    return database
