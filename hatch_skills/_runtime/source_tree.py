"""Skills that no build has seen: checkouts, config paths, and packages built without the hook.

This is the only module of the reader that imports discovery, and it is itself imported lazily.
"""

import io
from collections.abc import Hashable, Mapping
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import IO

from hatch_skills._discovery.discover import (
    discover_default_folder,
    discover_package,
    discover_path,
)
from hatch_skills._discovery.project.config import projects_with_hook
from hatch_skills._discovery.project.packages import LIBRARY_SKILLS, SKILLS
from hatch_skills._discovery.results import DiscoveredBundle, MarkdownSkill, Report
from hatch_skills._model.files import FileInfo, FileSource
from hatch_skills._model.log import warn_once
from hatch_skills._model.names import SKILL_FILE, to_os
from hatch_skills._model.problems import FatalProblemError
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.bundle import Bundle
from hatch_skills.exceptions import SkillError


class SourceBundle(Bundle):
    """The skills that discovery could read. `report` has the problems of the others."""

    def __init__(self, report: Report, subject: str, discovered: DiscoveredBundle | None) -> None:
        super().__init__(discovered and (discovered.package or None))
        self.report = report
        self._subject = subject
        if discovered is None:
            return
        self.folders = list(map(Path, discovered.folders))
        for skill in sorted(discovered.contents.skills, key=lambda skill: skill.name):
            self.markdown_skills[skill.name] = self._skill(
                skill.frontmatter, _FolderFiles(skill), skill.kind, skill.file.manifest_source
            )
        for stem, literals, file in discovered.contents.modules:
            self._add_module(stem, literals, file.manifest_source)

    def report_problems(self) -> None:
        if errors := self.report.errors:
            heading = f"The skills {self._subject} cannot be loaded:"
            raise SkillError("\n".join([heading, *map(str, errors)]))
        for problem in self.report.problems:
            warn_once(str(problem))


def bundle_of_package(package: str, directories: list[Traversable]) -> SourceBundle | None:
    """Return the bundle of a package that has no manifest, if it has skills or problems."""
    for directory in directories:
        if isinstance(directory, Path):
            report = _in_checkout(package, directory) or discover_default_folder(package, directory)
            bundle = SourceBundle(
                report, f"of package {package!r}", next(iter(report.bundles), None)
            )
            if bundle or report.problems:
                return bundle
        elif any(directory.joinpath(name).is_dir() for name in (SKILLS, LIBRARY_SKILLS)):
            raise SkillError(
                f"Package {package!r} is in a zip and has a skills folder, but no manifest. "
                "Build it with [tool.hatch.build.hooks.skills], or unpack it."
            )
    return None


def bundle_at(path: Path) -> SourceBundle:
    report = discover_path(path)
    return SourceBundle(report, f"at {path}", next(iter(report.bundles), None))


def skills_at(path: Path) -> dict[str, Skill]:
    bundle = bundle_at(path)
    bundle.report_problems()
    for module in bundle.modules.values():
        warn_once(
            f"The module skill {module.origin} is left out: a path is never imported. "
            "Import it yourself, and put its `skill` in the config."
        )
    return bundle.markdown_skills


def _in_checkout(package: str, directory: Path) -> Report | None:
    """Return None if no project above builds this very directory with the hook."""
    for root in projects_with_hook(directory.resolve()):
        # Only a checkout needs hatchling.
        from hatch_skills._hatch.project import read_project

        try:
            project = read_project(root)
        except FatalProblemError as fatal:
            return Report([], [fatal.problem._replace(path=str(root / fatal.problem.path))])
        named = project.package_named(package)
        if named and (root / to_os(named.path)).samefile(directory):
            return discover_package(project, package)
    return None


class _FolderFiles(FileSource):
    def __init__(self, skill: MarkdownSkill) -> None:
        self._content = skill.content
        self._resources = skill.resources
        self._listing = {SKILL_FILE: FileInfo(len(skill.content), skill.file.executable)} | {
            path: FileInfo(file.size, file.executable) for path, file in skill.resources.items()
        }

    def listing(self) -> Mapping[str, FileInfo]:
        return self._listing

    def open(self, path: str) -> IO[bytes]:
        if path == SKILL_FILE:
            return io.BytesIO(self._content)
        return open(self._resources[path].path, "rb")

    def fingerprint(self) -> Hashable:
        return self._content, tuple(self._resources.items())
