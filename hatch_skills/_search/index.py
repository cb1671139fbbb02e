"""An SQLite FTS5 index of which skills hold a word, and how often. It does no ranking."""

import json
import math
import weakref
from array import array
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from hatch_skills._model.skill import Skill, content_of
from hatch_skills._search import database
from hatch_skills._search.database import sqlite3
from hatch_skills._search.documents import columns_of
from hatch_skills._search.tokenizer import marks_of_unspaced_scripts
from hatch_skills.exceptions import SkillError

# Raise this whenever the same skills would give a different index, so that stored indexes are
# ignored.
VERSION = 2
# BM25's constants, as FTS5 has them.
K1, B = 1.2, 0.75

_CREATE = """
    CREATE VIRTUAL TABLE skills USING fts5(
        name, description, body, refs, content='',
        tokenize="porter unicode61 remove_diacritics 2 tokenchars '{marks}'"
    )
"""
_INSERT = "INSERT INTO skills(rowid, name, description, body, refs) VALUES (?, ?, ?, ?, ?)"
_ROWS = "SELECT group_concat(rowid) FROM skills WHERE skills MATCH ?"
# docs/search.md gives the reasons for the weights of the columns.
_SCORES = "SELECT rowid, bm25(skills, 3.0, 2.0, 0.2, 0.1) FROM skills WHERE skills MATCH ?"
_MAX_CACHED_TERMS = 4096


class Index:
    """An index of some skills. It identifies them by content, so many skill sets can share it."""

    def __init__(self) -> None:
        self.rows: dict[Hashable, int] = {}
        """The row of each skill, by the skill's fingerprint."""
        self.lengths: list[int] = []
        """The number of words in each row."""
        self._database = database.connect()
        self._rows_by_term: dict[str, Sequence[int]] = {}
        self._mean_length = 0.0
        weakref.finalize(self, self._database.close)

    @classmethod
    def build(cls, skills: Sequence[Skill], errors: list[str]) -> "Index":
        index = cls()
        run = index._database.execute
        try:
            run(_CREATE.format(marks=marks_of_unspaced_scripts()))
        except sqlite3.OperationalError as error:
            lacks = f"SQLite {sqlite3.sqlite_version} lacks ({error})"
            raise SkillError(f"Search needs FTS5, which {lacks}. {database.ADVICE}") from error
        with index._database:
            rows = ((row, *columns_of(skill, errors)) for row, skill in enumerate(skills))
            index._database.executemany(_INSERT, rows)
            run("INSERT INTO skills(skills) VALUES ('optimize')")
            sizes = run("SELECT sz FROM skills_docsize ORDER BY id")
            lengths = [sum(_varints(size)) for (size,) in sizes]
            summary = json.dumps([VERSION, [skill.name for skill in skills], lengths])
            run("CREATE TABLE summary AS SELECT ? AS json", [summary])
        return index._set_skills(skills, lengths)

    @classmethod
    def load(cls, data: bytes, skills: Mapping[str, Skill]) -> "Index | None":
        """Load a stored index, or return None if it does not fit these skills or this SQLite."""
        index = cls()
        try:
            database.load(index._database, data)
            [(summary,)] = index._database.execute("SELECT json FROM summary")
            version, names, lengths = json.loads(summary)
            index._database.execute(_SCORES, ["probe"]).fetchall()
            ordered = [skills[name] for name in names]
            return index._set_skills(ordered, lengths) if version == VERSION else None
        except (sqlite3.Error, OSError, LookupError, TypeError, ValueError, ZeroDivisionError):
            return None

    def dump(self) -> bytes:
        return database.dump(self._database)

    def rows_with(self, term: str) -> Sequence[int]:
        if term not in self._rows_by_term:
            [(listed,)] = self._database.execute(_ROWS, [f'"{term}"'])
            if len(self._rows_by_term) == _MAX_CACHED_TERMS:
                self._rows_by_term.clear()
            self._rows_by_term[term] = array("I", json.loads(f"[{listed or ''}]"))
        return self._rows_by_term[term]

    def frequencies(self, term: str) -> Iterator[tuple[int, float]]:
        """Yield each row that has a term, with its count weighted by column.

        FTS5 gives only a score, which depends on the rest of this index. So solve its formula for
        the count, and let the caller score with the statistics of its own set.
        """
        if not (count := len(self.rows_with(term))):
            return
        odds = (len(self.lengths) - count + 0.5) / (count + 0.5)
        idf = math.log(odds) if odds > 1 else 1e-6
        lengths, ceiling = self.lengths, -idf * (K1 + 1)
        base, slope = K1 * (1 - B), K1 * B / self._mean_length
        for row, score in self._database.execute(_SCORES, [f'"{term}"']):
            # The weights are tenths, so rounding gives the exact count back.
            yield (
                row,
                int(10 * (base + slope * lengths[row]) * score / (ceiling - score) + 0.5) / 10,
            )

    def _set_skills(self, skills: Iterable[Skill], lengths: list[int]) -> "Index":
        self.rows = {
            content_of(skill).source.fingerprint(): row for row, skill in enumerate(skills)
        }
        self.lengths = lengths
        self._mean_length = sum(lengths) / len(lengths)
        return self


def _varints(data: bytes) -> Iterator[int]:
    """Decode FTS5's record of a row's size, which has one number for each column."""
    number = 0
    for byte in data:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            yield number
            number = 0
