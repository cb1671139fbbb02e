"""Opens a command's SOURCE with the reader's loaders. Only an installed package is imported."""

import os
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from hatch_skills._discovery.discover import is_plugin
from hatch_skills._discovery.project.packages import SKILLS
from hatch_skills._model.limits import UPLOAD_BYTES
from hatch_skills._model.manifest import MANIFEST_NAME
from hatch_skills._model.names import SKILL_FILE
from hatch_skills._runtime import reader
from hatch_skills._runtime.built import BuiltBundle
from hatch_skills._runtime.bundle import Bundle
from hatch_skills._runtime.source_tree import bundle_at, bundle_of_package
from hatch_skills._runtime.uploads import read_upload
from hatch_skills._sources.archives import is_archive, is_upload, open_archive
from hatch_skills._sources.projects import (
    current_project,
    is_project,
    is_repository,
    open_project,
    open_repository,
)
from hatch_skills._sources.source import Source, UsageError, source_of
from hatch_skills.exceptions import SkillError


def open_source(
    given: str | None, *, import_modules: bool = False, for_check: bool = False
) -> Source:
    """Open a command's SOURCE. `for_check` also opens the skills that other commands skip."""
    if given is None:
        return _current_folder(for_check)
    path = Path(given)
    if not given or not os.path.exists(path) or _means_installed_package(given):
        return _installed(given, import_modules)
    if path.name == "pyproject.toml":
        return open_project(path.parent, for_check)
    if is_upload(path):
        return _upload(path)
    if is_archive(path):
        return open_archive(path)
    if path.is_dir():
        return _folder(given, for_check)
    if path.suffix.lower() != ".md":
        raise UsageError(
            f"{given} is not a project, a skills folder, a skill, a zip, a wheel or an sdist."
        )
    return source_of(bundle_at(path), given)


def _current_folder(for_check: bool) -> Source:
    here = Path.cwd()
    if is_repository(here) and not any(map(is_project, (here, *here.parents))):
        return open_repository(Path(), for_check)
    return open_project(current_project(), for_check)


def _upload(path: Path) -> Source:
    skills, report = read_upload(path, UPLOAD_BYTES)
    bundle = Bundle(None, SKILLS)
    bundle.markdown_skills = {skill.name: skill for skill in skills}
    problems = [p._replace(path=path.name) if p.path == "." else p for p in report.problems]
    report = report._replace(root=path, problems=problems)
    return Source(str(path), [bundle] if report.bundles else [], report)


def _folder(given: str, for_check: bool) -> Source:
    path = Path(given)
    real, is_package = path.resolve(), (path / "__init__.py").is_file()
    if is_project(path) and not (path / SKILL_FILE).is_file():
        return open_project(path, for_check)
    if (path / MANIFEST_NAME).is_file():
        return source_of(BuiltBundle(real.name, path), given, [real.parent])
    if is_package and (bundle := bundle_of_package(real.name, [real])) is not None:
        return source_of(bundle, given, [real.parent])
    if is_repository(path) and not is_plugin(path):
        return open_repository(path, for_check)
    return source_of(bundle_at(path), given)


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
        source = source_of(bundle := reader.find_bundle(module), name)
        if import_modules and not source.errors:
            return replace(source, imported=list(reader.package_skills(module, bundle).values()))
    return source


def _means_installed_package(given: str) -> bool:
    """Whether an argument means an installed package although a folder has the same name.

    In a project's root, `my_agent` can be both. `./my_agent` always means the folder.
    """
    if not given.isidentifier() or given == "skills" or not Path(given, "__init__.py").is_file():
        return False
    # `python -m` puts the current folder first on the path, which does not count as installed.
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
