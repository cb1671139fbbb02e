"""Opens a project on any backend, or a repository that is none."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hatch_skills._cli.sources.skills import Source
from hatch_skills._cli.terminal import UsageError
from hatch_skills._discovery.discover import discover_project
from hatch_skills._discovery.project.config import has_adopted_us
from hatch_skills._discovery.project.packages import SKILLS
from hatch_skills._discovery.results import Report, SourceFile
from hatch_skills._discovery.survey import survey_project, survey_repository
from hatch_skills._hatch.prediction import predict_wheel
from hatch_skills._hatch.project import read_project
from hatch_skills._model.names import SKILL_FILE, to_os
from hatch_skills._model.problems import FatalProblemError


def current_project() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if is_project(folder):
            return folder
    raise UsageError(
        "There is no pyproject.toml here or above. Run this in a project, or name a SOURCE."
    )


def is_project(folder: Path) -> bool:
    # A package, or a folder of scripts, may have a module called setup.py.
    is_module = folder.name == "scripts" or (folder / "__init__.py").is_file()
    names = ["pyproject.toml"] if is_module else ["pyproject.toml", "setup.py", "setup.cfg"]
    return any((folder / name).is_file() for name in names)


def is_repository(folder: Path) -> bool:
    """Whether a folder that is no project holds more than skills. A skill or a package does not."""
    is_marked = (folder / ".git").exists() or (folder / SKILLS).is_dir()
    return is_marked and not any((folder / name).is_file() for name in (SKILL_FILE, "__init__.py"))


def open_repository(path: Path) -> Source:
    return Source.of_report(str(path), survey_repository(Path(os.path.abspath(path))))


def open_project(path: Path) -> Source:
    root = Path(os.path.abspath(path))
    if not has_adopted_us(root):
        return Source.of_report(str(root), survey_project(root)).importing_from(root / "src", root)
    try:
        project = read_project(root)
    except FatalProblemError as fatal:
        return Source(str(root), [], Report([], [fatal.problem], root))
    source = Source.of_report(str(root), predict_wheel(project)[0])
    source.project = project
    roots = [(root / to_os(p.path)).parents[p.name.count(".")] for p in project.packages]
    return source.importing_from(*roots)


def discover_untrusted(root: Path, is_artifact: Callable[[SourceFile], bool]) -> Report:
    """Check an unpacked sdist. Its configuration may lead to no file outside it."""
    if not has_adopted_us(root):
        return survey_project(root, is_artifact)
    project, inside = read_project(root), os.path.join(root, "")
    forced = {path: to for path, to in project.force_include.items() if path.startswith(inside)}
    packages = [each for each in project.packages if not each.path.startswith("..")]
    return discover_project(replace(project, force_include=forced, packages=packages))
