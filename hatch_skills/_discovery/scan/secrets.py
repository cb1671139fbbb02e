"""Files that may hold secrets."""

import os
import re

from hatch_skills._model import limits
from hatch_skills._model.text import decode_leniently

_DOTENV = re.compile(r"\.env(?:[._-].*)?")
_DOTENV_TEMPLATE = re.compile(r".*[._-](?:example|sample|template)")
_CREDENTIALS = re.compile(
    r".+\.(?:env|p12|pfx|ppk)|\.envrc|[._]netrc|\.pypirc|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?"
)
_TEMPLATE = re.compile(r"(?:.*[._-])?(?:example|sample|template)(?:[._-].*)?")
# Vim's swap file of `id_rsa` is `.id_rsa.swp`, with a dot in front.
_BACKUP = re.compile(r"\.(id_\w+)\.sw[a-p]|(.+?)(?:~|\.bak|\.sw[a-p])+|#(.+)#")
# A token that comes from the environment, as in `_authToken=${NPM_TOKEN}`, is no secret.
_NPM_TOKEN = r"""(?m)^[^#;\n]*_(?:auth|authToken|password)[ \t]*=[ \t]*["']?(?![$"'])\S"""

# Files with these suffixes hold keys, but also certificates and slides, so the content decides. The
# start of a key is enough.
_KEY_SUFFIXES = ("", ".pem", ".key", ".p8", ".asc")
_BEGIN = r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----"
_START_OF_KEY = rf"(?m)^{_BEGIN}\s+(?:[\w-]+: .*\s+)*[\w+/]{{20}}"
# Any other file needs a whole key, perhaps in quotes, so that a page may show the markers.
_WHOLE_KEY = rf"""{_BEGIN}((?:[\w\s+/=\\"',:]|[.-](?![.-]))*)-----END """
_BASE64_LINE = r"[A-Za-z0-9+/]{40,}"
_MARKERS = tuple("PRIVATE KEY".encode(codec) for codec in ("utf-8", "utf-16-le", "utf-16-be"))


def is_secret(path: str) -> bool:
    return is_dotenv(os.path.basename(path)) or is_credential(path)


def is_dotenv(name: str) -> bool:
    """Whether this is a `.env` file, which no option can bring into an archive."""
    return bool(_DOTENV.fullmatch(name := _original(name))) and not _DOTENV_TEMPLATE.fullmatch(name)


def is_credential(path: str, content: bytes | None = None) -> bool:
    """Whether a file looks like a key or credentials file, which ships only through `artifacts`."""
    name = _original(os.path.basename(path))
    if _CREDENTIALS.fullmatch(name):
        return _TEMPLATE.fullmatch(name) is None
    data = _start_of(path) if content is None else content[: limits.SMALL_FILE_BYTES]
    if name == ".npmrc":
        return re.search(_NPM_TOKEN, decode_leniently(data)) is not None
    return _has_private_key(name, data)


def _has_private_key(name: str, data: bytes) -> bool:
    markers = _MARKERS if b"\0" in data else _MARKERS[:1]  # UTF-16 always has such a byte.
    if not any(marker in data for marker in markers):
        return False
    text = decode_leniently(data)
    if os.path.splitext(name)[1] in _KEY_SUFFIXES and re.search(_START_OF_KEY, text):
        return True
    for body in re.findall(_WHOLE_KEY, text):
        for line in re.findall(_BASE64_LINE, body):
            if len(set(line)) >= 10:  # A placeholder such as XXXX... has few different characters.
                return True
    return False


def _original(name: str) -> str:
    """Return a file name in lower case. For a backup, return the original file's name."""
    backup = _BACKUP.fullmatch(name := name.lower())
    return backup[backup.lastindex or 0] if backup else name


def _start_of(path: str) -> bytes:
    try:
        if not os.path.isfile(path):
            return b""
        with open(path, "rb") as stream:
            return stream.read(limits.SMALL_FILE_BYTES)
    except OSError:
        return b""  # The walk reports it as unreadable.
