"""Media types by suffix. `mimetypes` would answer differently from one machine to the next."""

import posixpath

_SUFFIXES = {
    "application/json": "json ipynb",
    "application/pdf": "pdf",
    "application/toml": "toml",
    "application/xml": "xml xsd",
    "application/yaml": "yaml yml",
    "application/zip": "zip",
    "audio/mpeg": "mp3",
    "audio/wav": "wav",
    "font/ttf": "ttf",
    "font/woff2": "woff2",
    "image/gif": "gif",
    "image/jpeg": "jpg jpeg",
    "image/png": "png",
    "image/svg+xml": "svg",
    "image/webp": "webp",
    "text/css": "css",
    "text/csv": "csv",
    "text/html": "html htm",
    "text/javascript": "js mjs cjs",
    "text/markdown": "md markdown",
    "text/plain": "txt",
    "text/x-python": "py",
    "text/x-shellscript": "sh bash",
    "video/mp4": "mp4",
}
_TYPES = {f".{suffix}": name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def media_type_of(path: str) -> str | None:
    return _TYPES.get(posixpath.splitext(path)[1].lower())
