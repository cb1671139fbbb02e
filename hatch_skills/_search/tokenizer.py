"""Prepares text for SQLite's tokenizer, and cuts a query into terms."""

import math
import re
import unicodedata
from collections import Counter

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_KANA_AND_HANGUL = "\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"
# These are compiled on first use: that takes milliseconds, and ASCII text needs none of them.
# SQLite takes a whole run of these scripts for one word, so they are indexed in pairs.
_UNSPACED = f"[{_HAN}{_KANA_AND_HANGUL}]+"
_HAN_CHARACTER = f"[{_HAN}]"
_LONE_HAN = f"(?<![{_HAN}])[{_HAN}](?![{_HAN}])"
# Python's \w lacks the combining marks that Hebrew, Arabic, Indic and Thai words are made with.
_WORD = r"(?:[^\W_]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0eff]){1,100}"
# Normalising sorts a run of combining marks in quadratic time, and no word has more than a few.
_ENDLESS_MARKS = r"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){31,}"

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
    return _in_pairs(text, _HAN_CHARACTER)


def query_terms(query: str) -> dict[str, float]:
    """Return each term with its weight. No term holds a quote, so none can be FTS5 syntax."""
    words = re.findall(_WORD, _in_pairs(query, _LONE_HAN).lower())
    counts = Counter([word for word in words if word not in _STOP_WORDS] or words)
    return {word: 1 + math.log(count) for word, count in counts.items()}


def _in_pairs(text: str, singly: str) -> str:
    """Normalise the text, and spell out the pairs and the single characters of unspaced runs."""
    if text.isascii():
        return text
    text = re.sub(_ENDLESS_MARKS, lambda run: run[0][:30], text)
    return re.sub(
        _UNSPACED,
        lambda run: f" {' '.join(_pairs(run[0]) + re.findall(singly, run[0]))} ",
        unicodedata.normalize("NFKC", text),
    )


def _pairs(run: str) -> list[str]:
    if len(run) == 1 and not re.match(_HAN_CHARACTER, run):
        return [run]
    return [run[index : index + 2] for index in range(len(run) - 1)]
