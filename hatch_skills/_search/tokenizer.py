"""Prepares text for SQLite's tokenizer, and cuts a query into terms."""

import math
import re
import unicodedata
from collections import Counter

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_KANA_AND_HANGUL = "\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"
# SQLite takes a whole run of these scripts for one word, so they are indexed in pairs.
_UNSPACED = re.compile(f"[{_HAN}{_KANA_AND_HANGUL}]+")
_HAN_CHARACTER = re.compile(f"[{_HAN}]")
_LONE_HAN = re.compile(f"(?<![{_HAN}])[{_HAN}](?![{_HAN}])")
# Python's \w lacks the combining marks that Hebrew, Arabic, Indic and Thai words are made with.
_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0eff]){1,100}")

# Normalising sorts a run of combining marks in quadratic time, and no word has more than a few.
_ENDLESS_MARKS = re.compile(r"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){31,}")

_STOP_WORDS = frozenset(
    """
    a about above after again all also am an and any are as at be because been before being below
    between both but by can cannot could did do does doing done down during each either few for from
    further had has have having he her here him his how i if in into is it its itself just may me
    might more most must my no nor not now of off on once only or other our out over own please s
    same shall she should so some such t than that the their them then there these they this those
    through to too under until up us very was we were what when where whether which while who whom
    why will with within without would you your
    """.split()  # noqa: SIM905
)


def indexable(text: str) -> str:
    if text.isascii():
        return text
    return _UNSPACED.sub(
        lambda run: f" {' '.join(_pairs(run[0]) + _HAN_CHARACTER.findall(run[0]))} ",
        _normalized(text),
    )


def query_terms(query: str) -> dict[str, float]:
    """Each term with its weight. No term holds a quote, so none can be FTS5 syntax."""
    text = _UNSPACED.sub(
        lambda run: f" {' '.join(_pairs(run[0]) + _LONE_HAN.findall(run[0]))} ",
        _normalized(query).lower(),
    )
    words = _WORD.findall(text)
    counts = Counter([word for word in words if word not in _STOP_WORDS] or words)
    return {word: 1 + math.log(count) for word, count in counts.items()}


def _normalized(text: str) -> str:
    return unicodedata.normalize("NFKC", _ENDLESS_MARKS.sub(lambda run: run[0][:30], text))


def _pairs(run: str) -> list[str]:
    if len(run) == 1 and not _HAN_CHARACTER.match(run):
        return [run]
    return [run[index : index + 2] for index in range(len(run) - 1)]
