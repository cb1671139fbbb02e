"""Opens a project on any backend, or a repository that is not a Python project."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hatch_skills._discovery.discover import discover_project
from hatch_skills._discovery.project.config import uses_hatch_skills
from hatch_skills._discovery.project.packages import SKILLS
from hatch_skills._discovery.results import Report, SourceFile
from hatch_skills._discovery.survey import is_packaged, survey_project, survey_repository
from hatch_skills._hatch.prediction import predict_wheel
from hatch_skills._hatch.project import read_project
from hatch_skills._model.names import SKILL_FILE
from hatch_skills._model.problems import Code, FatalProblemError, Problem, sorted_problems
from hatch_skills._runtime.source_tree import bundle_at
from hatch_skills._sources.source import Source, UsageError, bundles_of, source_of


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
    """Whether a folder looks like a repository: it has `.git` or `skills/`, and is no package."""
    is_marked = (folder / ".git").exists() or (folder / SKILLS).is_dir()
    return is_marked and not (folder / "__init__.py").is_file()


def open_repository(path: Path, for_check: bool = False) -> Source:
    report = survey_repository(Path(os.path.abspath(path)), for_check)
    if not (path / SKILL_FILE).is_file():
        return Source(str(path), bundles_of(report, str(path)), report)
    root_skill = bundle_at(path)
    if not for_check:
        readable = sum(len(each.contents.skills) for each in report.bundles)
        others = readable + len({each.path for each in report.errors if is_packaged(each.path)})
        return replace(source_of(root_skill, str(path)), passed_over=others)
    bundles = [root_skill, *bundles_of(report, str(path))]
    return Source(str(path), bundles, _merge_reports(root_skill.report, report, path))


def _merge_reports(root_skill: Report, others: Report, path: Path) -> Report:
    """Merge the report on a repository's other skills into the report on its root skill."""

    def spelled(problems: list[Problem]) -> list[Problem]:
        found = (each for each in problems if each.code != Code.NO_SKILLS.code)
        return [each._replace(path=f"{path.as_posix()}/{each.path}") for each in found]

    def not_in(found: list[Problem], problems: list[Problem]) -> list[Problem]:
        """The other skills are files of the root skill too, so both reports cover them."""
        places = {each.place for each in found}
        return [each for each in problems if each.place not in places]

    def notes() -> list[Problem]:
        found = spelled(others.find_notes())
        return [*not_in([*problems, *found], root_skill.find_notes()), *found]

    problems = spelled(others.problems)
    return root_skill._replace(
        bundles=[*root_skill.bundles, *others.bundles],
        problems=sorted_problems([*not_in(problems, root_skill.problems), *problems]),
        find_notes=notes,
    )


def open_project(path: Path, for_check: bool = False) -> Source:
    root = Path(os.path.abspath(path))
    if not uses_hatch_skills(root):
        report = survey_project(root, for_check=for_check)
        return Source(str(root), bundles_of(report, str(root)), report, [root / "src", root])
    try:
        project = read_project(root)
    except FatalProblemError as fatal:
        return Source(str(root), [], Report([], [fatal.problem], root))
    report = predict_wheel(project)[0]
    roots = [(root / p.path).parents[p.name.count(".")] for p in project.packages]
    return Source(str(root), bundles_of(report, str(root)), report, roots, project)


def discover_untrusted(root: Path, is_artifact: Callable[[SourceFile], bool]) -> Report:
    """Check an unpacked sdist, ignoring any configuration that points outside it."""
    if not uses_hatch_skills(root):
        return survey_project(root, is_artifact)
    project, inside = read_project(root), os.path.join(root, "")
    forced = {path: to for path, to in project.force_include.items() if path.startswith(inside)}
    packages = [each for each in project.packages if not each.path.startswith("..")]
    return discover_project(replace(project, force_include=forced, packages=packages))
