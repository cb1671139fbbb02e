"""Predicts the wheel of a project that names no backend, which setuptools builds.

These are the rules of setuptools' automatic discovery, copied because it may not be installed.
"""

import os
from collections.abc import Iterator
from pathlib import Path

_NEITHER = "benchmark benchmarks build example examples exercise exercises fabfile tasks test tests"
_NO_PACKAGES = f"""{_NEITHER} bin changelog ci debian dist doc docs documentation env htmlcov
    manpages news newsfragments python requirements scripts site_scons tools unit_test unit_tests
    util utils venv""".split()
_NO_MODULES = f"""{_NEITHER} conanfile conftest dodo manage noxfile pavement sconstruct setup
    toxfile""".split()


def wheel_of_setuptools(root: Path) -> list[str]:
    """Return the paths in the wheel, or none if setuptools would refuse to build it."""
    if (base := root / "src").is_dir():
        packages, files = _folders(base), _modules(base)
    else:
        base = root
        packages, files = _flat_layout(root)
    for package in packages:
        files += _package_files(package)
    return [file.relative_to(base).as_posix() for file in files]


def _flat_layout(root: Path) -> tuple[list[Path], list[Path]]:
    """Return the packages and the modules of a project without `src`, unless there are several."""
    packages = list(filter(_may_be_package, _folders(root)))
    code = [each for each in packages if not each.name.endswith("-stubs")]
    modules = [] if code else list(filter(_may_be_module, _modules(root)))
    return ([], []) if len(code) + len(modules) > 1 else (packages, modules)


def _may_be_package(folder: Path) -> bool:
    name = folder.name
    is_importable = name.isidentifier() or name.endswith("-stubs")
    return is_importable and name not in _NO_PACKAGES and not name.startswith("_")


def _may_be_module(file: Path) -> bool:
    return file.stem.lower() not in _NO_MODULES and not file.name.startswith("_")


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
