"""Skills that no build has seen: checkouts, config paths, and packages built without the hook.

This is the reader's one door to discovery, and nothing imports it until it is needed.
"""

import io
from collections.abc import Hashable, Mapping
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import IO

from hatch_skills import _discovery
from hatch_skills._model.errors import SkillError
from hatch_skills._model.files import FileInfo
from hatch_skills._model.names import SKILL_FILE
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.bundle import origin
from hatch_skills._runtime.log import warn_once


def discover_sources(
    package: str, directories: list[Traversable]
) -> tuple[dict[str, Skill], dict[str, str], list[Traversable]] | None:
    """A package's Markdown skills, its modules by stem, and its skills folders."""
    for directory in directories:
        if not isinstance(directory, Path):
            _refuse_zipped_sources(package, directory)
            continue
        report = _discovery.discover_sources(package, directory)
        _enforce(report, f"The skills of package {package!r}")
        for bundle in report.bundles:
            modules = {module.stem: module.file.shown for module in bundle.contents.modules}
            return _by_name(bundle), modules, list(map(Path, bundle.folders))
    return None


def skills_at(path: Path) -> dict[str, Skill]:
    report = _discovery.discover_path(path)
    _enforce(report, f"The skills at {path}")
    [bundle] = report.bundles
    for module in bundle.contents.modules:
        warn_once(
            f"The module skill {module.file.shown} is left out: a path is never imported. "
            "Import it yourself, and put its `skill` in the config."
        )
    return _by_name(bundle)


def markdown_skills(bundle: _discovery.Bundle) -> list[Skill]:
    return [
        Skill(
            skill.frontmatter,
            _FolderFiles(skill),
            origin(skill.file.shown, bundle.package) if bundle.package else skill.file.shown,
        )
        for skill in bundle.contents.skills
    ]


def _by_name(bundle: _discovery.Bundle) -> dict[str, Skill]:
    return {skill.name: skill for skill in sorted(markdown_skills(bundle), key=lambda s: s.name)}


def _enforce(report: _discovery.Report, subject: str) -> None:
    if errors := report.errors:
        raise SkillError("\n".join([f"{subject} cannot be loaded:", *map(str, errors)]))
    for problem in report.problems:
        warn_once(str(problem))


def _refuse_zipped_sources(package: str, directory: Traversable) -> None:
    if any(directory.joinpath(name).is_dir() for name in ("skills", ".agents/skills")):
        raise SkillError(
            f"Package {package!r} is in a zip and has a skills folder, but no manifest. "
            "Build it with [tool.hatch.build.hooks.skills], or unpack it."
        )


class _FolderFiles:
    def __init__(self, skill: _discovery.MarkdownSkill) -> None:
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

    def unlisted(self) -> list[str]:
        return []

    def fingerprint(self) -> Hashable:
        return self._content, tuple(self._resources.items())
