"""Decodes bytes to text, and makes text safe to show."""

import codecs
import re
from collections.abc import Iterable
from itertools import chain
from typing import IO

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_CHUNK = 1 << 16

# Controls, line separators, direction overrides, surrogates and the two non-characters.
_UNPRINTABLE = "[\x00-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def encoding_of(start: bytes) -> str:
    """Return the codec for a file that starts with these bytes. The codec drops any BOM."""
    return "utf-16" if start.startswith(_UTF16_MARKS) else "utf-8-sig"


def decode(data: bytes) -> str:
    """Decode text, or raise `UnicodeError`. Text holds no NUL."""
    text = data.decode(encoding_of(data))
    if "\0" in text:
        raise UnicodeError("it holds a NUL")
    return text


def is_text(stream: IO[bytes]) -> bool:
    """Whether `decode` would accept the stream, without holding it in memory."""
    first = stream.read(_CHUNK)
    chunks = chain([first], iter(lambda: stream.read(_CHUNK), b""))
    # In chunks, utf-8-sig would accept a file that ends inside its byte order mark.
    codec = encoding_of(first).removesuffix("-sig")
    try:
        return not any("\0" in text for text in codecs.iterdecode(chunks, codec))
    except UnicodeError:
        return False


def decode_leniently(data: bytes) -> str:
    """Decode a file that may be broken, with LF line ends and U+FFFD for bad bytes."""
    return with_lf(data.decode(encoding_of(data), "replace"))


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def printable(text: str) -> str:
    """Escape line breaks and every character that could control a terminal or break XML."""
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.replace("\r\n", "\n").split("\n")))


def did_you_mean(wanted: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the closest known names, or "" if none is close."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    folded = wanted[:200].casefold()
    close = get_close_matches(folded, by_folded, n=3)
    if len(folded) >= 3:
        close += [name for name in by_folded if folded in name and name not in close]
    if not close:
        return ""
    return f" Did you mean {' or '.join(repr(by_folded[name]) for name in close[:3])}?"


def estimate_tokens(text: str) -> int:
    """Estimate a token for every four ASCII characters, and one for every other character."""
    plain = len(text.encode("ascii", "ignore"))
    return (plain + 3) // 4 + len(text) - plain
