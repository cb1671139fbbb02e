"""Locks that survive a fork."""

import os
import threading
from contextlib import suppress
from functools import cache


def _fork_safe_lock() -> "threading.RLock":
    """Return a lock that `fork` acquires first, so that no child process inherits it locked."""
    lock = threading.RLock()

    def release() -> None:
        # The lock may have been made after this fork began to wait.
        with suppress(RuntimeError):
            lock.release()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=release, after_in_child=release)
    return lock


# Create every lock up front: a fork that is already waiting would miss a lock from a later import.
copying_lock = _fork_safe_lock()
manifest_lock = _fork_safe_lock()
# `catch_warnings` saves and restores global state, so two threads must not interleave in it.
compiling_lock = _fork_safe_lock()
# All indexes share this lock, because a fork must not find SQLite's internal locks taken. Never log
# while holding it: a fork waits for the lock of `logging` too.
search_lock = _fork_safe_lock()
_light_imports = _fork_safe_lock()


def importing(light: bool = False) -> "threading.RLock":
    """Return the lock to hold around a lazy import. Take it while holding no other lock.

    A child that is forked in the middle of an import would wait for that import forever. `light`
    is for modules that import nothing that logs.
    """
    return _light_imports if light else _heavy_imports()


@cache
def _heavy_imports() -> "threading.RLock":
    """Return the lock for imports that may log.

    It is created after `logging` is imported, because a fork takes the newest lock first. The fork
    must take this lock before the lock of `logging`, which a running import may need.
    """
    with _light_imports:
        # Also import the small modules that our functions import lazily without a lock.
        import difflib, hashlib, inspect, logging, unicodedata  # noqa: E401, F401, I001

    return _fork_safe_lock()
