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
from hatch_skills._discovery.results import DiscoveredBundle, MarkdownSkill, Report, SourceFile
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
        package, target = (discovered.package, discovered.target) if discovered else ("", SKILLS)
        super().__init__(package or None, target)
        self._sources: dict[str, _FolderFiles] = {}
        self.report = report
        self._subject = subject
        if discovered is None:
            return
        self.folders = list(map(Path, discovered.folders))
        contents = discovered.contents
        self._shared = _FolderFiles(contents.shared_files())
        modules = {f"{module.stem}.py": module.file for module in contents.modules}
        self._sources[""] = _FolderFiles(dict(contents.extras) | modules)
        for skill in sorted(contents.skills, key=lambda skill: skill.name):
            self._sources[skill.name] = files = _FolderFiles(skill.resources, skill)
            self.markdown_skills[skill.name] = self._skill(
                skill.frontmatter, files, skill.kind, skill.file.manifest_source
            )
        for stem, literals, file in contents.modules:
            self._add_module(stem, literals, file.manifest_source)

    def __str__(self) -> str:
        return super().__str__() if self.package else f"the skills {self._subject}"

    def display_path(self, name: str, path: str) -> str | None:
        """Return where the author keeps a skill's resource, or a shared file for `../_name/...`."""
        files = self._sources.get("" if path.startswith("../") else name)
        file = files.on_disk.get(path.removeprefix("../")) if files else None
        return file.display_path if file else None

    def report_problems(self) -> None:
        if errors := self.report.errors:
            heading = f"The skills {self._subject} cannot be loaded:"
            raise SkillError("\n".join([heading, *map(str, errors)]))
        for problem in self.report.problems:
            warn_once(str(problem))

    def _contents(self) -> dict[str, FileSource]:
        return dict(self._sources)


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
    """The author's files and, for a skill, the `SKILL.md` that would ship."""

    def __init__(self, files: dict[str, SourceFile], skill: MarkdownSkill | None = None) -> None:
        self.on_disk = files
        self._skill_file = skill.content if skill else b""
        main = {SKILL_FILE: FileInfo(len(skill.content), skill.file.executable)} if skill else {}
        self._listing = main | {
            path: FileInfo(file.size, file.executable) for path, file in files.items()
        }

    def listing(self) -> Mapping[str, FileInfo]:
        return self._listing

    def open(self, path: str) -> IO[bytes]:
        if path in self.on_disk:
            return open(self.on_disk[path].path, "rb")
        return io.BytesIO(self._skill_file)

    def fingerprint(self) -> Hashable:
        return self._skill_file, tuple(self.on_disk.items())
