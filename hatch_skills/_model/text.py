"""Decodes bytes to text, and makes text safe to show."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_CHUNK = 1 << 16

# Controls, line separators, direction overrides, surrogates and the two non-characters.
_UNPRINTABLE = "[\x00-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def encoding_of(start: bytes) -> str:
    """Return the codec for a file that starts with these bytes. The codec drops any BOM."""
    return "utf-16" if start.startswith(_UTF16_MARKS) else "utf-8-sig"


def decode(data: bytes, is_whole: bool = True) -> str:
    """Decode text, or raise `UnicodeDecodeError`.

    Pass `is_whole=False` for the start of a file, which may end in the middle of a character.
    """
    return "".join(_decoded([data], is_whole))


def is_text(stream: IO[bytes]) -> bool:
    """Whether `decode` would accept the stream, without holding it in memory."""
    try:
        for _ in _decoded(iter(lambda: stream.read(_CHUNK), b""), is_whole=True):
            pass
    except UnicodeError:
        return False
    return True


def _decoded(chunks: Iterable[bytes], is_whole: bool) -> Iterator[str]:
    """Decode chunks of UTF-8, or of UTF-16 with a byte order mark. A NUL is an error."""
    rest = iter(chunks)
    first = next(rest, b"")
    is_utf16 = first.startswith(_UTF16_MARKS)
    decoder = codecs.getincrementaldecoder("utf-16" if is_utf16 else "utf-8")()
    for chunk in chain([first.removeprefix(codecs.BOM_UTF8)], rest):
        if "\0" in (text := decoder.decode(chunk)):
            position = max(chunk.find(b"\0\0" if is_utf16 else b"\0"), 0)
            raise UnicodeDecodeError("utf-8", chunk, position, position + 1, "text holds no NUL")
        yield text
    yield decoder.decode(b"", final=is_whole)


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
