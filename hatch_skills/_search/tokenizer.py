"""Prepares text for SQLite's tokenizer, and cuts a query into terms."""

import math
import re
import unicodedata
from collections import Counter

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_KANA_AND_HANGUL = "\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"
# Thai, Lao, Tibetan, Burmese, Khmer, the Tai scripts, Balinese, Bopomofo, Yi and Javanese.
_OTHER_RANGES = (
    (0x0E01, 0x0E3A), (0x0E40, 0x0E4E), (0x0E81, 0x0ECE), (0x0F40, 0x0F84), (0x0F86, 0x0FBC),
    (0x1000, 0x103F), (0x1050, 0x108F), (0x1780, 0x17D3), (0x1950, 0x19C9), (0x1A20, 0x1A7F),
    (0x1B00, 0x1B4B), (0x3105, 0x312F), (0xA000, 0xA48C), (0xA980, 0xA9C0),
)  # fmt: skip
_OTHERS = "".join(f"{chr(first)}-{chr(last)}" for first, last in _OTHER_RANGES)
# These are compiled on first use: that takes milliseconds, and ASCII text needs none of them.
# SQLite takes a whole run of these scripts for one word, so they are indexed in pairs.
_UNSPACED = f"[{_HAN}{_KANA_AND_HANGUL}{_OTHERS}]+"
_HAN_CHARACTER = f"[{_HAN}]"
_LONE_HAN = f"(?<![{_HAN}])[{_HAN}](?![{_HAN}])"
# Python's \w lacks the combining marks that Hebrew, Arabic, Indic and Thai words are made with.
_WORD = rf"(?:[^\W_]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0eff{_OTHERS}]){{1,100}}"
_ASCII_WORD = "[a-z0-9]{1,100}"
# SQLite drops punctuation, which is all that distinguishes C++ and C# from C.
_SIGNS = {"plusplus": "++", "sharp": "#"}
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


def as_written(term: str) -> str:
    """Return a term as a text would spell it: `c++` for `cplusplus`."""
    return term[0] + _SIGNS[term[1:]] if term[1:] in _SIGNS else term


def marks_of_unspaced_scripts() -> str:
    """Return the vowel signs and tone marks of unspaced scripts, which SQLite would split at."""
    characters = (chr(n) for first, last in _OTHER_RANGES for n in range(first, last + 1))
    return "".join(each for each in characters if unicodedata.category(each).startswith("M"))


def query_terms(query: str) -> dict[str, float]:
    """Return each term with its weight. No term holds a quote, so none can be FTS5 syntax."""
    words = re.findall(
        _ASCII_WORD if query.isascii() else _WORD, _in_pairs(query, _LONE_HAN).lower()
    )
    counts = Counter([word for word in words if word not in _STOP_WORDS] or words)
    return {word: 1 + math.log(count) for word, count in counts.items()}


def _in_pairs(text: str, singly: str) -> str:
    """Normalise text, and split runs of unspaced scripts into overlapping character pairs.

    The characters that match the pattern `singly` are also added on their own.
    """
    if text.isascii():
        return _with_signs_spelled(text)
    text = re.sub(_ENDLESS_MARKS, lambda run: run[0][:30], text)
    return re.sub(
        _UNSPACED,
        lambda run: f" {' '.join(_pairs(run[0]) + re.findall(singly, run[0]))} ",
        _with_signs_spelled(unicodedata.normalize("NFKC", text)),
    )


def _with_signs_spelled(text: str) -> str:
    """Turn C++ into Cplusplus. Starting with the sign lets the regex skip through a long text."""
    for word, sign in _SIGNS.items():
        if sign in text:
            escaped = re.escape(sign)
            text = re.sub(
                rf"{escaped}(?<=\b[A-Za-z]{escaped})(?![A-Za-z])", f"{word} ", text, flags=re.ASCII
            )
    return text


def _pairs(run: str) -> list[str]:
    if len(run) == 1 and not re.match(_HAN_CHARACTER, run):
        return [run]
    return [run[index : index + 2] for index in range(len(run) - 1)]
