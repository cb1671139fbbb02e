"""Locks that survive a fork."""

import os
import threading


def fork_safe_lock() -> "threading.RLock":
    """Return a lock for a module's state. A fork waits for it, so no child finds it taken."""
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock
