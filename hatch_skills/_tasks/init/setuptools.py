"""Predicts the wheel of a project that names no backend, which setuptools builds.

These are the rules of setuptools' automatic discovery, copied because it may not be installed.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from hatch_skills._model.names import from_os

_NEITHER = "benchmark benchmarks build example examples exercise exercises fabfile tasks test tests"
_NO_PACKAGES = f"""{_NEITHER} bin changelog ci debian dist doc docs documentation env htmlcov
    manpages news newsfragments python requirements scripts site_scons tools unit_test unit_tests
    util utils venv""".split()
_NO_MODULES = f"""{_NEITHER} conanfile conftest dodo manage noxfile pavement sconstruct setup
    toxfile""".split()


def wheel_of_setuptools(root: Path) -> list[str]:
    """Return the paths in the wheel, or none if setuptools would refuse to build it."""
    if (base := root / "src").is_dir():
        packages, modules = _folders(base), _modules(base)
    else:
        base = root
        packages = [
            each
            for each in _folders(base)
            if (each.name.isidentifier() or each.name.endswith("-stubs"))
            and each.name not in _NO_PACKAGES
            and each.name[0] != "_"
        ]
        code = [each for each in packages if not each.name.endswith("-stubs")]
        loose = [] if code else _modules(base)
        modules = [m for m in loose if m.stem.lower() not in _NO_MODULES and m.name[0] != "_"]
        if len(code) + len(modules) > 1:
            return []
    files = [*modules, *(file for package in packages for file in _package_files(package))]
    return [from_os(file.relative_to(base).as_posix()) for file in files]


def _folders(base: Path) -> list[Path]:
    return [each for each in base.iterdir() if each.is_dir() and "." not in each.name]


def _modules(base: Path) -> list[Path]:
    return [each for each in base.glob("*.py") if each.stem.isidentifier()]


def _package_files(package: Path) -> Iterator[Path]:
    for folder, below, names in os.walk(package, followlinks=True):
        below[:] = [name for name in below if "." not in name]
        for name in names:
            if name[0] != "." and (name.endswith((".py", ".pyi")) or name == "py.typed"):
                yield Path(folder, name)
