"""Marks for tests of what Windows, or an older Python, lacks."""

import os
import shutil
import sys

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


def skip_without_git():
    if not shutil.which("git"):
        pytest.skip("git is not installed")


HAS_MCP = sys.version_info >= (3, 11)
needs_mcp = pytest.mark.skipif(not HAS_MCP, reason="The MCP SDK needs Python 3.11")
posix_only = windows_lacks("POSIX shell")
