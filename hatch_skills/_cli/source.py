"""Opens a command's SOURCE with the reader's loaders. Only an installed package is imported."""

import os
import sys
import zipfile
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from hatch_skills._cli.terminal import UsageError, print_error, print_problems
from hatch_skills._discovery.results import Report
from hatch_skills._hatch.project import predict_build, read_project
from hatch_skills._model.manifest import MANIFEST_NAME
from hatch_skills._model.names import SKILL_FILE, join, to_os
from hatch_skills._model.problems import FatalProblemError, counted
from hatch_skills._model.skill import Skill
from hatch_skills._model.text import did_you_mean
from hatch_skills._runtime import reader
from hatch_skills._runtime.built import BuiltBundle
from hatch_skills._runtime.bundle import Bundle, why_not_rendered
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills._runtime.source_tree import SourceBundle, bundle_at, bundle_of_package
from hatch_skills.exceptions import SkillError


class Source:
    def __init__(self, label: str, bundles: Sequence[Bundle], report: Report | None = None) -> None:
        self.label = label
        self.bundles = bundles
        reports = (each.report for each in bundles if isinstance(each, SourceBundle))
        self.report = report or next(reports, None)
        """What discovery found. None for a built wheel, which needs no discovery."""
        self.errors = self.report.errors if self.report else []
        self.stand_ins = [skill for each in bundles for skill in each.modules.values()]
        """The module skills that were not imported."""
        markdown = [skill for each in bundles for skill in each.markdown_skills.values()]
        self.skills = sorted(markdown + self.stand_ins, key=lambda s: (s.package or "", s.name))

        self.import_roots: list[str] = []
        """What `sys.path` needs for the packages to import."""

    def keep_package(self, package: str | None) -> None:
        packages = sorted({skill.package or "" for skill in self.skills})
        if package is not None and package not in packages:
            hint = did_you_mean(package, packages)
            raise UsageError(f"{self.label} has no skills in package {package!r}.{hint}")
        self.skills = [skill for skill in self.skills if package in (None, skill.package)]

    def importing_from(self, *roots: Path) -> "Source":
        self.import_roots = list(dict.fromkeys(map(os.path.abspath, roots)))
        return self

    def display_path(self, skill: Skill, path: str = SKILL_FILE) -> str:
        """Return where the author keeps a skill's file, or a shared one for `../_name/...`."""
        bundle = skill._record.folder
        main = skill.origin.removesuffix(f" (package {skill.package})")
        if isinstance(bundle, SourceBundle) and (known := bundle.display_path(skill.name, path)):
            return known
        if path.startswith("../"):
            return join(*(skill.package or "").split("."), bundle.target, path[3:])
        if path == SKILL_FILE:
            return main
        return f"{main.rpartition('/')[0] if skill.kind == 'packaged' else main}/{path}"

    def is_rendered(self, skill: Skill) -> bool:
        return all(skill is not each for each in self.stand_ins)

    def skill_set(self) -> SkillSet:
        """Return the skills that can be rendered, and name the others."""
        require_unique_names(self.skills)
        for skill in self.skills:
            if not self.is_rendered(skill):
                print_error(f"left out: {why_not_rendered(skill.origin)}", "warning")
        return SkillSet(filter(self.is_rendered, self.skills))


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
        return _project(current_project())
    path = Path(given)
    if not given or not os.path.exists(path) or _means_installed_package(given):
        return _installed(given, import_modules)
    if (path / "pyproject.toml").is_file() and not (path / "SKILL.md").is_file():
        return _project(path)
    if path.name == "pyproject.toml":
        return _project(path.parent)
    if path.suffix in (".whl", ".zip", ".pyz") and path.is_file():
        return Source(given, _bundles_in_wheel(path)).importing_from(path)
    if (path / MANIFEST_NAME).is_file():
        return Source(given, [BuiltBundle(path.resolve().name, path)]).importing_from(
            path.resolve().parent
        )
    if (path / "__init__.py").is_file():
        bundle = bundle_of_package(path.resolve().name, [path.resolve()])
        if bundle is not None:
            return Source(given, [bundle]).importing_from(path.resolve().parent)
    if path.is_file() and path.suffix.lower() != ".md":
        raise UsageError(f"{given} is not a project, a skills folder, a skill or a wheel.")
    return Source(given, [bundle_at(path)])


def require_unique_names(skills: list[Skill]) -> None:
    owners: dict[str, str | None] = {}
    for skill in skills:
        if (other := owners.setdefault(skill.name, skill.package)) != skill.package:
            raise UsageError(
                f"Both {other} and {skill.package} have a skill {skill.name!r}. "
                "Choose one with --package."
            )


def current_project() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "pyproject.toml").is_file():
            return folder
    raise UsageError(
        "There is no pyproject.toml here or above. Run this in a project, or name a SOURCE."
    )


def _project(path: Path) -> Source:
    root = Path(os.path.abspath(path))
    try:
        project = read_project(root)
    except FatalProblemError as fatal:
        return Source(str(root), [], Report([], [fatal.problem], root))
    report = predict_build(project)
    roots = [(root / to_os(p.path)).parents[p.name.count(".")] for p in project.packages]
    bundles = [SourceBundle(report, f"at {root}", each) for each in report.bundles]
    return Source(str(root), bundles, report).importing_from(*roots)


def _bundles_in_wheel(path: Path) -> list[BuiltBundle]:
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
        if not any(str(top / folder).startswith(str(f)) for b in bundles for f in b.folders):
            bundles.append(BuiltBundle(folder.replace("/", "."), top / f"{folder}/"))
    if not bundles:
        raise SkillError(
            f"{path} has no {MANIFEST_NAME}. Build it with [tool.hatch.build.hooks.skills]."
        )
    return bundles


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
