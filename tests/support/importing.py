"""Imports a test's package into this process, and forgets it again."""

import importlib
import site
import sys
from contextlib import contextmanager

_PACKAGES = ("demo", "acme", "weather_agent", "my_agent")


@contextmanager
def importable(location):
    before = list(sys.path)
    sys.path.insert(0, str(location))
    site.addsitedir(str(location))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path[:] = before
        for name in [name for name in sys.modules if name.partition(".")[0] in _PACKAGES]:
            del sys.modules[name]
