"""Recognizes a file whose line ends git has converted."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Conversions(NamedTuple):
    """The SHA-256 of a text with each kind of line end."""

    lf: str
    crlf: str


def conversions(chunks: Iterable[bytes]) -> Conversions | None:
    """Hash text with LF and with CRLF. Return None for binary content, which git never converts."""
    lf, crlf, held = hashlib.sha256(), hashlib.sha256(), b""
    for chunk in chunks:
        text = (held + chunk).replace(b"\r\n", b"\n")
        held = b"\r" if text.endswith(b"\r") else b""  # Its LF may start the next chunk.
        text = text.removesuffix(held)
        if b"\0" in text or b"\r" in text:
            return None
        lf.update(text)
        crlf.update(text.replace(b"\n", b"\r\n"))
    return None if held else Conversions(lf.hexdigest(), crlf.hexdigest())


def conversions_at(path: Path) -> Conversions | None:
    with open(path, "rb") as stream:
        return conversions(iter(lambda: stream.read(1 << 18), b""))
