"""Skills that no build has seen: checkouts, config paths, and packages built without the hook.

The reader reaches discovery through this module alone, and imports it lazily.
"""

import os
from pathlib import Path

from hatch_skills._discovery.discover import (
    discover_default_folder,
    discover_path,
    discover_text,
)
from hatch_skills._discovery.files import FolderFiles
from hatch_skills._discovery.project.packages import LIBRARY_SKILLS, SKILLS
from hatch_skills._discovery.results import BundleContents, DiscoveredBundle, Report
from hatch_skills._model.files import FileSource, MemoryFiles
from hatch_skills._model.log import warn_once
from hatch_skills._model.names import SKILL_FILE, parent
from hatch_skills._model.problems import Code
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.bundle import Bundle
from hatch_skills._runtime.checkout import discover_in_checkout
from hatch_skills._runtime.compat import Traversable
from hatch_skills.exceptions import SkillError


class SourceBundle(Bundle):
    """The skills that discovery could read. `report` says why any others could not be read."""

    def __init__(self, report: Report, subject: str, discovered: DiscoveredBundle | None) -> None:
        discovered = discovered or DiscoveredBundle("", [], SKILLS, BundleContents())
        super().__init__(discovered.package or None, discovered.base)
        self.report = report
        self.folders = list(map(Path, discovered.folders))
        self.contents = contents = discovered.contents
        self._subject = subject
        self._shared = FolderFiles(contents.shared_files())
        self._discovered = {skill.name: skill for skill in contents.skills}
        if contents.keep_layout:
            self.roots = sorted(set(contents.roots))
            self.kept_paths = {skill.name: skill.bundle_path for skill in contents.skills}
        for name, skill in sorted(self._discovered.items()):
            files, source = FolderFiles.of_skill(skill), skill.file.manifest_source
            self.markdown_skills[name] = self._skill(skill.frontmatter, files, skill.kind, source)
        for _, literals, file, bundle_path in contents.modules:
            merged = [] if contents.keep_layout else self.folders
            own = Path(file.path).parent  # `force-include` may bring it from elsewhere.
            self._add_module(
                bundle_path, literals, file.manifest_source, list(dict.fromkeys([*merged, own]))
            )

    def __str__(self) -> str:
        return super().__str__() if self.package else f"the skills {self._subject}"

    def display_path(self, name: str, path: str) -> str | None:
        """Return the source path of a skill's file, or of a shared file given as `../_name/...`."""
        if path.startswith("../"):
            file = self.contents.shared_files().get(path.removeprefix("../"))
        else:
            file = self._discovered[name].resources.get(path) if name in self._discovered else None
        return file.display_path if file else None

    def source_folder(self, name: str) -> tuple[str, str] | None:
        """Return the absolute path and the display path of a packaged skill's folder."""
        skill = self._discovered.get(name)
        if skill is None or skill.kind != "packaged":
            return None
        return os.path.dirname(skill.file.path), parent(skill.file.display_path)

    def report_problems(self) -> None:
        _raise_or_log(self.report, self._subject)

    def _contents(self) -> dict[str, FileSource]:
        return {"": FolderFiles(self.contents.files_by_path(), self.contents.checked_content())}


def bundle_of_package(package: str, directories: list[Traversable]) -> SourceBundle | None:
    """Return the bundle of a package that has no manifest, if it has skills or problems."""
    for directory in directories:
        if isinstance(directory, Path):
            report = discover_in_checkout(package, directory)
            report = report or discover_default_folder(package, directory)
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


def read_path(path: Path, missing_ok: bool) -> dict[str, Skill]:
    bundle = bundle_at(path)
    if missing_ok:
        others = [each for each in bundle.report.problems if each.code != Code.NO_SKILLS.code]
        bundle.report = bundle.report._replace(problems=others)
    bundle.report_problems()
    for module in bundle.modules.values():
        warn_once(
            f"The module skill {module.origin} is left out: a path is never imported. "
            "Import it yourself, and put its `skill` in the config."
        )
    return bundle.markdown_skills


def skill_from_text(data: bytes, name: str | None, files: dict[str, bytes]) -> Skill:
    origin = "parse_skill()" if name is None else f"parse_skill(name={name!r})"
    parsed, report = discover_text(data, name, origin, files)
    _raise_or_log(report, f"given to {origin}")
    assert parsed is not None
    return Skill(parsed.frontmatter, MemoryFiles(files | {SKILL_FILE: parsed.content}), origin)


def _raise_or_log(report: Report, subject: str) -> None:
    if errors := report.errors:
        raise SkillError("\n".join([f"The skills {subject} cannot be loaded:", *map(str, errors)]))
    for problem in report.problems:
        warn_once(str(problem))
