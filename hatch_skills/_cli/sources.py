"""Turns SOURCE into skills. Only an installed package is ever imported."""

import os
import sys
import zipfile
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from importlib.resources.abc import Traversable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from hatch_skills import _discovery
from hatch_skills._cli.terminal import WrongCallError
from hatch_skills._model.errors import SkillError, did_you_mean
from hatch_skills._model.manifest import MANIFEST_NAME, Entry
from hatch_skills._model.problems import Problem
from hatch_skills._model.skill import Skill
from hatch_skills._runtime import reader
from hatch_skills._runtime.bundle import BuiltBundle
from hatch_skills._runtime.unbuilt import markdown_skills


class Item(NamedTuple):
    """A skill as the commands see it. `skill` is None for a module that was not run."""

    package: str
    kind: str
    name: str
    description: str
    origin: str
    skill: Skill | None

    @property
    def why_not_rendered(self) -> str:
        return (
            f"{self.name} ({self.origin}) is a module skill, and rendering it would run its code. "
            "Install the package, and give its import name as the source."
        )


@dataclass
class Source:
    label: str
    items: list[Item] = field(default_factory=list)
    report: _discovery.Report | None = None
    """What discovery said, if these are sources."""
    built: list[BuiltBundle] = field(default_factory=list)

    @property
    def errors(self) -> list[Problem]:
        return self.report.errors if self.report else []

    def only(self, package: str | None) -> "Source":
        packages = sorted({item.package for item in self.items})
        if package is not None and package not in packages:
            hint = did_you_mean(package, packages)
            raise WrongCallError(f"{self.label} has no skills in package {package!r}.{hint}")
        self.items = [item for item in self.items if package in (None, item.package)]
        return self


def open_source(given: str | None, run_modules: bool = True) -> Source:
    if given is None:
        return _project(current_project())
    path = Path(given)
    if not given or not os.path.exists(path) or _means_installed_package(given):
        return _installed(given, run_modules)
    if (path / "pyproject.toml").is_file() and not (path / "SKILL.md").is_file():
        return _project(path)
    if path.name == "pyproject.toml":
        return _project(path.parent)
    if path.suffix in (".whl", ".zip", ".pyz") and path.is_file():
        return _wheel(path)
    if (path / MANIFEST_NAME).is_file():
        return _from_bundles(given, [BuiltBundle(path.resolve().name, path)])
    if (path / "__init__.py").is_file():
        report = _discovery.discover_sources(path.resolve().name, path.resolve())
        if report.bundles or report.problems:
            return _from_report(given, report)
    if path.is_file() and path.suffix.lower() != ".md":
        raise WrongCallError(f"{given} is not a project, a skills folder, a skill or a wheel.")
    return _from_report(given, _discovery.discover_path(path))


def current_project() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "pyproject.toml").is_file():
            return folder
    raise WrongCallError(
        "There is no pyproject.toml here or above. Run this in a project, or name a SOURCE."
    )


def _project(root: Path) -> Source:
    root = Path(os.path.abspath(root))
    return _from_report(str(root), _discovery.discover_project_at(root))


def _from_report(label: str, report: _discovery.Report) -> Source:
    items = []
    for bundle in report.bundles:
        for found, skill in zip(bundle.contents.skills, markdown_skills(bundle), strict=True):
            items.append(_item(bundle.package, found.kind, skill))
        items += (
            _module_item(bundle.package, stem, literals, file.shown)
            for stem, literals, file in bundle.contents.modules
        )
    return Source(label, sorted(items, key=_order), report)


def _wheel(path: Path) -> Source:
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise SkillError(f"{path} is not a readable wheel: {error}. Build it again.") from None
    top = zipfile.Path(archive)
    folders = [
        member.removesuffix(f"/{MANIFEST_NAME}")
        for member in sorted(archive.namelist())
        if member.endswith(f"/{MANIFEST_NAME}")
    ]
    bundles: list[BuiltBundle] = []
    for folder in sorted(folders, key=len):
        # A skill may have a file of that name too.
        if not any(str(top / folder).startswith(str(bundle.locate())) for bundle in bundles):
            bundles.append(BuiltBundle(folder.replace("/", "."), top / f"{folder}/"))
    if not bundles:
        raise SkillError(
            f"{path} has no {MANIFEST_NAME}. Build it with [tool.hatch.build.hooks.skills]."
        )
    return _from_bundles(str(path), bundles)


def _from_bundles(label: str, bundles: list[BuiltBundle]) -> Source:
    items: list[Item] = []
    for bundle in bundles:
        kinds = _kinds(bundle.entries)
        items += (
            _item(bundle.package, kinds[each.name], each)
            for each in bundle.markdown_skills.values()
        )
        items += (
            _module_item(bundle.package, entry["module"], entry["frontmatter"], entry["source"])
            for entry in bundle.module_entries
        )
    return Source(label, sorted(items, key=_order), built=bundles)


def _installed(name: str, run_modules: bool) -> Source:
    if not _is_importable(name):
        raise WrongCallError(f"{name!r} is neither a path nor the name of an installed package.")
    # Whatever the package prints must not mix with JSON or with the MCP stream.
    with redirect_stdout(sys.stderr):
        module = reader.resolve(name)
        if bundle := reader.built_bundle(module):
            source = _from_bundles(name, [bundle])
        else:
            source = _unbuilt(module.__name__, reader.directories_of(module))
        if run_modules and not source.errors:
            kinds = {item.name: item.kind for item in source.items if item.skill}
            source.items = [
                _item(module.__name__, kinds.get(skill.name, "module"), skill)
                for skill in reader.package_skills(module).values()
            ]
    return source


def _unbuilt(package: str, directories: list[Traversable]) -> Source:
    for directory in directories:
        if isinstance(directory, Path):
            report = _discovery.discover_sources(package, directory)
            if report.bundles or report.problems:
                return _from_report(package, report)
    raise reader.no_skills(package, directories)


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


def _kinds(entries: list[Entry]) -> dict[str, str]:
    return {entry["name"]: entry["kind"] for entry in entries if entry["kind"] != "module"}


def _item(package: str, kind: str, skill: Skill) -> Item:
    return Item(package, kind, skill.name, skill.description, skill.origin, skill)


def _module_item(package: str, stem: str, literals: dict[str, str], origin: str) -> Item:
    name, description = literals.get("name", f"{stem}.py"), literals.get("description", "")
    return Item(package, "module", name, description, origin, None)


def _order(item: Item) -> tuple[str, str]:
    return item.package, item.name
