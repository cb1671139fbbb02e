"""The skills that a command works on, wherever they came from."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from hatch_skills._cli.terminal import UsageError, print_error
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.results import Report
from hatch_skills._model.names import SKILL_FILE, join
from hatch_skills._model.skill import Skill
from hatch_skills._model.text import did_you_mean
from hatch_skills._runtime.built import BuiltBundle
from hatch_skills._runtime.bundle import Bundle, why_not_rendered
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills._runtime.source_tree import SourceBundle


class Source:
    def __init__(self, label: str, bundles: Sequence[Bundle], report: Report | None = None) -> None:
        self.label = label
        self.bundles = bundles
        reports = (each.report for each in bundles if isinstance(each, SourceBundle))
        self.report = report or next(reports, None)
        """What discovery found. None if manifests list all the skills."""
        self.errors = self.report.errors if self.report else []
        self.stand_ins = [skill for each in bundles for skill in each.modules.values()]
        """The module skills that were not imported."""
        markdown = [skill for each in bundles for skill in each.markdown_skills.values()]
        self.skills = sorted(markdown + self.stand_ins, key=lambda s: (s.package or "", s.name))

        self.import_roots: list[str] = []
        """What `sys.path` needs for the packages to import."""
        self.project: Project | None = None
        self.members: Collection[str] | None = None
        """The paths of an archive's files."""
        self.core_metadata = ""
        """The start of an archive's `METADATA` or `PKG-INFO`."""
        self.scratch: TemporaryDirectory[str] | None = None
        """Holds what was unpacked, for as long as the source lives."""

    @classmethod
    def of_report(cls, label: str, report: Report, built: Sequence[Bundle] = ()) -> "Source":
        found = (SourceBundle(report, f"at {label}", each) for each in report.bundles)
        return cls(label, [*built, *found], report)

    @property
    def built(self) -> list[BuiltBundle]:
        return [each for each in self.bundles if isinstance(each, BuiltBundle)]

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
        first: dict[str, Skill] = {}
        for skill in self.skills:
            if not self.is_rendered(skill):
                print_error(f"left out: {why_not_rendered(skill.origin)}", "warning")
            elif (other := first.setdefault(skill.name, skill)) is not skill:
                print_error(f"left out: {skill.origin} has the name of {other.origin}.", "warning")
        return SkillSet(first.values())


def require_unique_names(skills: list[Skill]) -> None:
    owners: dict[str, str | None] = {}
    for skill in skills:
        if (other := owners.setdefault(skill.name, skill.package)) != skill.package:
            raise UsageError(
                f"Both {other} and {skill.package} have a skill {skill.name!r}. "
                "Choose one with --package."
            )
