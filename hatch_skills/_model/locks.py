"""Locks that survive a fork."""

import os
import threading
from contextlib import suppress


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
