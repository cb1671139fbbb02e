"""Looks at Python files without running them."""

import ast
import re
import sys
import warnings

from hatch_skills._model.locks import compiling_lock

_FILENAME = "<skill>"
_TEST_MODULE = re.compile(r"test_.*\.py|.*_test\.py|conftest\.py")


class CompileError(Exception):
    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.line = line


def is_test_module(name: str) -> bool:
    return _TEST_MODULE.fullmatch(name) is not None


def parse_python(source: bytes) -> ast.Module:
    try:
        with compiling_lock, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=_FILENAME)
            # Compiling also finds what only parses, such as `return` outside a function.
            compile(source, _FILENAME, "exec", dont_inherit=True)
            return ast.parse(source, _FILENAME)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = getattr(error, "lineno", None) or 1
        raise CompileError(str(getattr(error, "msg", error)) or "it is too large", line) from None


def needs_newer_python(requires_python: str) -> bool:
    """Whether `requires_python` allows only newer Pythons, whose syntax we cannot check."""
    if not requires_python:
        return False
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        allowed = SpecifierSet(requires_python)
    except InvalidSpecifier:
        return False
    minors = range(sys.version_info.minor + 1)
    return not any(
        allowed.contains(f"3.{minor}.{patch}") for minor in minors for patch in range(30)
    )
