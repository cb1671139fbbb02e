"""Marks for tests of what Windows lacks."""

import os

import pytest

WINDOWS = os.name == "nt"


def windows_lacks(what):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {what}")


def is_executable(path):
    """Windows has no such bit, and takes a shebang for it."""
    return path.read_bytes().startswith(b"#!") if WINDOWS else os.access(path, os.X_OK)


def skip_on_windows(what):
    if WINDOWS:
        pytest.skip(f"Windows has no {what}")


posix_only = windows_lacks("POSIX shell")
