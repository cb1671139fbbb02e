"""The skills that a command works on, wherever they came from."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple, NoReturn

from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.results import Report
from hatch_skills._discovery.survey import is_packaged
from hatch_skills._model.names import SKILL_FILE, join, parent
from hatch_skills._model.problems import Problem
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._model.text import did_you_mean
from hatch_skills._runtime.built import BuiltBundle
from hatch_skills._runtime.bundle import Bundle
from hatch_skills._runtime.source_tree import SourceBundle


class UsageError(Exception):
    """The command line asks for something that makes no sense, such as a SOURCE that is none."""


def _no_member(path: str) -> NoReturn:
    raise FileNotFoundError(path)


class Archive(NamedTuple):
    """The wheel or sdist that a source was read from."""

    is_sdist: bool
    scratch: "TemporaryDirectory[str]"
    """The folder of the unpacked files, which lives as long as the source."""
    members: Collection[str] | None = None
    """The paths of the archive's files, or None if the archive could not be read."""
    open: Callable[[str], AbstractContextManager[IO[bytes]]] = _no_member
    """Opens one of the `members`."""
    core_metadata: str = ""
    """The start of its `METADATA` or `PKG-INFO`."""

    @property
    def root(self) -> Path:
        return Path(self.scratch.name).resolve()


@dataclass(frozen=True)
class Source:
    label: str
    bundles: Sequence[Bundle]
    report: Report | None = None
    """What discovery found. None if manifests list all the skills."""
    import_roots: Sequence[Path] = ()
    """The folders to put on `sys.path` to import the packages."""
    project: Project | None = None
    """Set for a project that has adopted the hook."""
    archive: Archive | None = None
    imported: Sequence[Skill] | None = None
    """All the skills of an installed package, if its module skills were imported."""
    package: str | None = None
    """The package that `skills` is limited to."""
    passed_over: int = 0
    """The number of skills that were skipped because only a repository's root skill was read."""

    @cached_property
    def skills(self) -> list[Skill]:
        markdown = [skill for each in self.bundles for skill in each.markdown_skills.values()]
        found = [*markdown, *self._stand_ins] if self.imported is None else self.imported
        chosen = (skill for skill in found if self.package in (None, skill.package))
        return sorted(chosen, key=lambda skill: (skill.package or "", skill.name))

    @property
    def errors(self) -> list[Problem]:
        return self.report.errors if self.report else []

    @property
    def built(self) -> list[BuiltBundle]:
        return [each for each in self.bundles if isinstance(each, BuiltBundle)]

    def limited_to(self, package: str | None) -> "Source":
        packages = sorted({skill.package or "" for skill in self.skills})
        if package is not None and package not in packages:
            hint = did_you_mean(package, packages)
            raise UsageError(f"{self.label} has no skills in package {package!r}.{hint}")
        return replace(self, package=package)

    def display_path(self, skill: Skill, path: str = SKILL_FILE) -> str:
        """Return the source path of a skill's file, or of a shared file given as `../_name/...`."""
        bundle = content_of(skill).folder
        main = skill.origin.removesuffix(f" (package {skill.package})")
        if isinstance(bundle, SourceBundle) and (known := bundle.display_path(skill.name, path)):
            return known
        if path.startswith("../"):
            return bundle.wheel_path(path[3:])
        if path == SKILL_FILE:
            return main
        return join(parent(main) if is_packaged(main) else main, path)

    def is_rendered(self, skill: Skill) -> bool:
        """Whether a skill has its content, which a module skill lacks until it is imported."""
        return all(skill is not each for each in self._stand_ins)

    @cached_property
    def _stand_ins(self) -> list[Skill]:
        return [skill for each in self.bundles for skill in each.modules.values()]


def bundles_of(report: Report, label: str) -> list[Bundle]:
    return [SourceBundle(report, f"at {label}", each) for each in report.bundles]


def source_of(bundle: Bundle, label: str, import_roots: Sequence[Path] = ()) -> Source:
    report = bundle.report if isinstance(bundle, SourceBundle) else None
    return Source(label, [bundle], report, import_roots)
