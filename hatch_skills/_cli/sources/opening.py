"""Opens a command's SOURCE with the reader's loaders. Only an installed package is imported."""

import os
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from hatch_skills._cli.sources.archives import is_archive, open_archive
from hatch_skills._cli.sources.projects import (
    current_project,
    is_project,
    is_repository,
    open_project,
    open_repository,
)
from hatch_skills._cli.sources.skills import Source
from hatch_skills._cli.terminal import UsageError, print_problems
from hatch_skills._discovery.discover import is_plugin
from hatch_skills._model.manifest import MANIFEST_NAME
from hatch_skills._model.names import SKILL_FILE
from hatch_skills._model.problems import counted
from hatch_skills._runtime import reader
from hatch_skills._runtime.built import BuiltBundle
from hatch_skills._runtime.source_tree import bundle_at, bundle_of_package
from hatch_skills.exceptions import SkillError


def open_skills(options: Namespace, allow_errors: bool = True) -> Source:
    """Open the skills of `--package`, and show the errors of those that cannot be read."""
    source = open_source(options.source, import_modules=True)
    if source.report:
        print_problems(source.report.root, source.errors, sys.stderr)
    source.keep_package(options.package)
    if source.errors and not allow_errors:
        raise SkillError(f"{source.label} has {counted(len(source.errors), 'error')}.")
    return source


def open_source(given: str | None, import_modules: bool = False) -> Source:
    if given is None:
        here = Path.cwd()
        if is_repository(here) and not any(map(is_project, (here, *here.parents))):
            return open_repository(Path())
        return open_project(current_project())
    path = Path(given)
    if not given or not os.path.exists(path) or _means_installed_package(given):
        return _installed(given, import_modules)
    if path.name == "pyproject.toml":
        return open_project(path.parent)
    if is_archive(path):
        return open_archive(path)
    if path.is_dir():
        return _folder(given)
    if path.suffix.lower() != ".md":
        raise UsageError(
            f"{given} is not a project, a skills folder, a skill, a wheel or an sdist."
        )
    return Source(given, [bundle_at(path)])


def _folder(given: str) -> Source:
    path = Path(given)
    real, is_package = path.resolve(), (path / "__init__.py").is_file()
    if is_project(path) and not (path / SKILL_FILE).is_file():
        return open_project(path)
    if (path / MANIFEST_NAME).is_file():
        return Source(given, [BuiltBundle(real.name, path)]).importing_from(real.parent)
    if is_package and (bundle := bundle_of_package(real.name, [real])) is not None:
        return Source(given, [bundle]).importing_from(real.parent)
    if is_repository(path) and not is_plugin(path):
        return open_repository(path)
    return Source(given, [bundle_at(path)])


def import_package(name: str) -> ModuleType:
    try:
        return reader.resolve(name)
    except SkillError:
        raise
    except (Exception, SystemExit) as error:
        raise SkillError(f"Package {name!r} raised {error!r} as it was imported.") from error


def _installed(name: str, import_modules: bool) -> Source:
    if not _is_importable(name):
        raise UsageError(f"{name!r} is neither a path nor the name of an installed package.")
    # Whatever the package prints must not mix with JSON or with the MCP stream.
    with redirect_stdout(sys.stderr):
        module = import_package(name)
        source = Source(name, [bundle := reader.find_bundle(module)])
        if import_modules and not source.errors:
            source.skills = list(reader.package_skills(module, bundle).values())
    return source


def _means_installed_package(given: str) -> bool:
    """In a project's root, `my_agent` is a folder too. `./my_agent` always means the folder."""
    if not given.isidentifier() or given == "skills" or not Path(given, "__init__.py").is_file():
        return False
    # `python -m` puts the current folder first on the path, and that does not install sources.
    is_built = Path(given, MANIFEST_NAME).is_file()
    return PathFinder.find_spec(given, sys.path if is_built else sys.path[1:]) is not None


def _is_importable(name: str) -> bool:
    try:
        with redirect_stdout(sys.stderr):
            return all(map(str.isidentifier, name.split("."))) and find_spec(name) is not None
    except (ImportError, ValueError):
        return False
    except (Exception, SystemExit):
        return True  # A parent package raised. Importing it again gives the better message.
