"""Recognises the images and PDFs that a model can take whole."""

import re
from typing import Literal

from hatch_skills._model.files import File

# The lowest limits among the large providers. A file that they refuse would stay in the history,
# and fail every later request too.
_MAX_IMAGE_BYTES = 3_750_000
_MAX_IMAGE_SIDE = 8_000
_MAX_PDF_BYTES = 4_500_000
_MAX_PDF_PAGES = 100

_PDF = "application/pdf"
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    _PDF: rb"%PDF-\d",
}
_JPEG_SEGMENT = re.compile(rb"\xff+([^\xff])(..)", re.DOTALL)
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def media_type_of(file: File) -> str | None:
    """Return the type of an image or a PDF, from its first bytes, since its name may lie."""
    start = file.read(12)
    types = (name for name, mark in _SIGNATURES.items() if re.match(mark, start, re.DOTALL))
    return next(types, None)


def exceeded_limit(file: File, media_type: str) -> str | None:
    """Return the limit that keeps an image or a PDF from a model, in words, or None."""
    max_bytes = _MAX_PDF_BYTES if media_type == _PDF else _MAX_IMAGE_BYTES
    if file.info.size > max_bytes:
        return f"{max_bytes:,} bytes"
    if media_type != _PDF and max(_dimensions(file.read(), media_type)) > _MAX_IMAGE_SIDE:
        return f"{_MAX_IMAGE_SIDE:,} pixels a side"
    if media_type == _PDF and _visible_pages(file.read()) > _MAX_PDF_PAGES:
        return f"{_MAX_PDF_PAGES} pages"
    return None


def _visible_pages(data: bytes) -> int:
    """Return the number of pages that a PDF plainly shows. Compressed objects may hide more."""
    counts = [len(re.findall(rb"/Type\s{0,9}/Page\b", data))]
    for dictionary in re.findall(rb"<<([^<>]*)", data):
        count = re.search(rb"/Count\s{1,9}(\d{1,9})", dictionary)
        if count and re.search(rb"/Type\s{0,9}/Pages\b", dictionary):
            counts.append(int(count[1]))
    return max(counts)


def _dimensions(data: bytes, media_type: str) -> list[int]:
    """Return the sides in pixels, or zeros if the header is cut off.

    The headers are read here because reading a wheel's skills must need only the standard library.
    """
    match media_type, data[12:16]:
        case "image/png", _:
            return _numbers(data[16:24], 4, "big")
        case "image/gif", _:
            return _numbers(data[6:10], 2, "little")
        case "image/webp", b"VP8X":
            return [side + 1 for side in _numbers(data[24:30], 3, "little")]
        case "image/webp", b"VP8L":
            bits = int.from_bytes(data[21:25], "little")
            return [(bits >> shift & 0x3FFF) + 1 for shift in (0, 14)]
        case "image/webp", _:
            return [side & 0x3FFF for side in _numbers(data[26:30], 2, "little")]
    return _jpeg_dimensions(data)


def _jpeg_dimensions(data: bytes) -> list[int]:
    """Return a JPEG's sides. Segments are skipped whole, as one may hold a thumbnail's frame."""
    at = 2
    while segment := _JPEG_SEGMENT.match(data, at):
        if segment[1][0] in _JPEG_FRAMES:
            return _numbers(data[segment.end() + 1 :], 2, "big")
        at = segment.start(2) + int.from_bytes(segment[2], "big")
    return [0, 0]


def _numbers(data: bytes, size: int, order: Literal["big", "little"]) -> list[int]:
    """Return the first two numbers of `size` bytes each."""
    return [int.from_bytes(data[at : at + size], order) for at in (0, size)]
