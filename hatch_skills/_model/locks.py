"""Locks that survive a fork."""

import os
import threading
from contextlib import suppress
from functools import cache


def _fork_safe_lock() -> "threading.RLock":
    """Return a lock for a module's state. A fork waits for it, so no child finds it taken."""
    lock = threading.RLock()

    def release() -> None:
        # The lock may have been made after this fork began to wait.
        with suppress(RuntimeError):
            lock.release()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=release, after_in_child=release)
    return lock


# All are made here and now. One made by a late import would be unknown to a fork that is waiting.
copying_lock = _fork_safe_lock()
manifest_lock = _fork_safe_lock()
# `catch_warnings` saves and restores global state, so two threads must not interleave in it.
compiling_lock = _fork_safe_lock()
# One for all indexes, because SQLite has locks of its own that a fork must not find taken.
# Nothing logs while it is held: a fork waits for the lock of `logging` too.
search_lock = _fork_safe_lock()
_light_imports = _fork_safe_lock()


def importing(light: bool = False) -> "threading.RLock":
    """Return the lock to hold around a late import. Take it while holding no other lock.

    A child that is forked in the middle of an import would wait for that import forever. `light`
    is for modules that import nothing that logs.
    """
    return _light_imports if light else _heavy_imports()


@cache
def _heavy_imports() -> "threading.RLock":
    """A fork takes the newest lock first. This one must come before that of `logging`, which the
    import that it waits for may need."""
    with _light_imports:
        # With `logging` come the small modules that our functions import as they need them.
        import difflib, hashlib, inspect, logging, unicodedata  # noqa: E401, F401, I001

    return _fork_safe_lock()
