"""Files that may hold secrets."""

import os
import re

_CREDENTIALS = re.compile(
    r".+\.(?:env|p12|pfx|ppk)|\.envrc|[._]netrc|\.pypirc|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?"
)
_TEMPLATE = re.compile(r"(?:.*[._-])?(?:example|sample|template)(?:[._-].*)?")
# These suffixes are also those of certificates, public keys and slides, so the content decides.
_MAY_HOLD_A_KEY = ("", ".pem", ".key", ".p8", ".asc")
_PRIVATE_KEY = re.compile(
    rb"^-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----\s+(?:[\w-]+: .*\s+)*[\w+/]{20}", re.MULTILINE
)


def is_secret(path: str) -> bool:
    return is_dotenv(os.path.basename(path)) or is_credential(path)


def is_dotenv(name: str) -> bool:
    """Whether this is a `.env` file, which no option can bring into an archive."""
    name = name.lower()
    is_template = name.endswith((".example", ".sample", ".template"))
    return (name == ".env" or name.startswith(".env.")) and not is_template


def is_credential(path: str) -> bool:
    """Whether a regular file looks like a secret of a kind that `artifacts` can bring back."""
    name = os.path.basename(path).lower()
    if _CREDENTIALS.fullmatch(name):
        return _TEMPLATE.fullmatch(name) is None
    if os.path.splitext(name)[1] not in _MAY_HOLD_A_KEY:
        return False
    try:
        with open(path, "rb") as stream:
            return _PRIVATE_KEY.search(stream.read(1 << 16)) is not None
    except OSError:
        return False  # The scan reports it as unreadable.
