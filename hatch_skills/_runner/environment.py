"""The environment of a script: what any program needs, and none of the agent's keys."""

import os
import re
import site
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

_PASSED_ON = re.compile(
    r"""
      HOME | USER | LOGNAME | LANG | LANGUAGE | LC_[A-Z]+ | TZ | TMPDIR | TEMP | TMP
    | (?:DY)?LD_LIBRARY_PATH | PYTHONHOME
    | SSL_CERT_(?:FILE|DIR) | (?:REQUESTS|CURL|AWS)_CA_BUNDLE | NODE_EXTRA_CA_CERTS
    | GIT_SSL_CA(?:INFO|PATH) | PIP_CERT | DENO_CERT
    | SYSTEMROOT | SYSTEMDRIVE | WINDIR | COMSPEC | PATHEXT | USERPROFILE | USERNAME
    | (?:LOCAL)?APPDATA | PROGRAMDATA | PROGRAMFILES | PROCESSOR_ARCHITECTURE
    """,
    re.VERBOSE,
)
_PROXY = re.compile("(?:https?|ftp|all|no)_proxy", re.IGNORECASE)
_PYTHON_SETTINGS = {
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONIOENCODING": "utf-8",
    # A script that is stopped still shows what it had printed.
    "PYTHONUNBUFFERED": "1",
}


def script_environment(
    folder: Path, cwd: Path, python: str | None, extra: Mapping[str, str]
) -> dict[str, str]:
    environment = {name: os.environ[name] for name in filter(_PASSED_ON.fullmatch, os.environ)}
    proxies = {name: os.environ[name] for name in filter(_PROXY.fullmatch, os.environ)}
    # A URL with a user part may hold a password.
    environment |= {name: url for name, url in proxies.items() if "@" not in url}
    environment["PATH"] = search_path(python, extra)
    environment |= _PYTHON_SETTINGS | dict(extra)
    imports = [str(folder), extra.get("PYTHONPATH", ""), *_import_path(cwd)]
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, imports))
    environment["SKILL_DIR"] = str(folder)
    return environment


def search_path(python: str | None, extra: Mapping[str, str]) -> str:
    # The interpreter's folder is first, so that `python` in a shell script has the agent's
    # dependencies too.
    programs = [os.path.dirname(python or sys.executable), *os.get_exec_path()]
    return extra.get("PATH", os.pathsep.join(filter(os.path.isabs, programs)))


def _import_path(cwd: Path) -> Iterable[str]:
    """Return what the agent added to its import path, but for anything in `cwd`.

    The interpreter's own library is left out: the script may run with another Python.
    """
    if getattr(sys, "frozen", False):
        return []
    absolute = (entry for entry in sys.path if isinstance(entry, str) and os.path.isabs(entry))
    added = (entry for entry in absolute if not _belongs_to_interpreter(entry))
    return [entry for entry in added if not Path(entry).resolve().is_relative_to(cwd)]


@cache
def _belongs_to_interpreter(entry: str) -> bool:
    path = Path(entry)
    own = [*site.getsitepackages(), site.getusersitepackages(), sys.base_prefix]
    libraries = [Path(os.__file__).parent, Path(sys.base_prefix, "DLLs")]
    return (
        path in map(Path, own)
        or any(library in (path, path.parent) for library in libraries)
        or re.fullmatch(r"python3\d+t?\.zip", path.name) is not None
    )
