"""What discovery returns."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, Literal, NamedTuple

from hatch_skills._model.names import filter_shared, join, parent
from hatch_skills._model.problems import (
    Code,
    FatalProblemError,
    Problem,
    count_by_severity,
    counted,
    errors_in,
    sorted_problems,
)

MarkdownKind = Literal["flat", "packaged"]


class SourceFile(NamedTuple):
    path: str
    """The absolute path on disk. File selection uses this path."""
    display_path: str
    """The path for messages: as the author configured it, with slashes and links unresolved."""
    manifest_source: str
    """The path for the manifest, which is the same from a checkout and from an sdist."""
    size: int = 0
    modified_ns: int = 0
    executable: bool = False
    content: bytes | None = None
    """The content of a small file, cached when the file was listed."""

    def read(self, limit: int = -1) -> bytes:
        if self.content is not None:
            return self.content if limit < 0 else self.content[:limit]
        try:
            with open(self.path, "rb") as stream:
                return stream.read(limit if limit < self.size else -1)
        except OSError as error:
            raise FatalProblemError(unreadable(self.display_path, error)) from None


class Location(NamedTuple):
    """Where a file or a folder is. `SourceFile` explains the fields."""

    path: str
    display_path: str
    manifest_source: str


class Directory(NamedTuple):
    path: str
    display_path: str
    manifest_source: str
    inner: str = ""
    """The path inside the skills folder, with a final slash. Empty for the skills folder itself."""

    def locate(self, name: str) -> Location:
        return Location(
            os.path.join(self.path, name),
            f"{self.display_path}/{name}" if self.display_path else name,
            f"{self.manifest_source}/{name}" if self.manifest_source else name,
        )


class Folders:
    """A set of absolute paths that tells quickly what lies below any of them."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)

    def hold(self, path: str) -> bool:
        """Whether a path is one of the set, or lies below one."""
        if not self._paths:
            return False
        while path not in self._paths:
            path, child = os.path.dirname(path), path
            if path == child:
                return False
        return True


class DroppedBy(Enum):
    GIT = auto()
    HATCH = auto()


class Tracked:
    """What git tracks. This base class has no git to ask."""

    def has(self, path: str) -> bool:
        """Whether git tracks a file or a link, or anything below a folder."""
        return False

    def has_link(self, path: str) -> bool:
        return False

    def problems(self) -> list[Problem]:
        """Return a warning if git has refused to answer `has`."""
        return []


class FileRules(NamedTuple):
    """The project's rules for which files ship. The defaults suit a folder outside any project."""

    dropped_by: Callable[[SourceFile], DroppedBy | None] = lambda file: None
    """Which rule keeps a file out of the wheel, unless `artifacts` or `force-include` names it."""
    is_artifact: Callable[[SourceFile], bool] = lambda file: False
    """Whether `artifacts` matches the file itself, and not just a folder around it."""
    artifacts_table: str | None = None
    """The name of the table whose `artifacts` apply to the wheel, for messages."""
    tracked: Tracked = Tracked()

    def selects(self, file: SourceFile) -> bool:
        return self.dropped_by(file) is None

    def is_meant_to_ship(self, file: SourceFile) -> bool:
        """Whether a file is selected, or is dropped only by an ignore rule that git overrules."""
        rule = self.dropped_by(file)
        return rule is None or (rule is DroppedBy.GIT and self.tracked.has(file.path))


class MarkdownSkill(NamedTuple):
    kind: MarkdownKind
    name: str
    frontmatter: dict[str, Any]
    file: SourceFile
    content: bytes
    """The portable `SKILL.md`: the author's file, rewritten if other loaders need that."""
    rewritten: bool
    """Whether `content` differs from the author's file."""
    resources: dict[str, SourceFile]
    """Every other file, by its path inside the skill."""
    body_start: int
    """The offset of the body in `content`. Storing the body too would double a build's memory."""
    body_line: int
    key_lines: dict[str, int]
    bundle_path: str
    """The bundle path of the main file. See `BundleContents`."""

    @property
    def body(self) -> str:
        return self.content[self.body_start :].decode()

    @property
    def folder(self) -> str:
        """The bundle path of the main file's folder, which the skill's links start from."""
        return parent(self.bundle_path)

    def files_by_path(self) -> dict[str, SourceFile]:
        others = {f"{self.folder}/{path}": file for path, file in self.resources.items()}
        return {self.bundle_path: self.file} | others

    def problem_at(self, key: str, code: Code, cause: str, fix: str) -> Problem:
        """Return a problem at the line of a frontmatter key."""
        return code(self.file.display_path, cause, fix, self.key_lines.get(key, 1))


class ModuleSkill(NamedTuple):
    stem: str
    literals: dict[str, str]
    """The name and the description, as far as they are known without running the module."""
    file: SourceFile
    bundle_path: str

    @property
    def name(self) -> str | None:
        return self.literals.get("name")


@dataclass
class BundleContents:
    """Everything that ships from one or more skills folders.

    Each file has a *bundle path*: its path in the wheel relative to the package's `target` or, with
    `keep-layout`, relative to the package.
    """

    keep_layout: bool = False
    skills: list[MarkdownSkill] = field(default_factory=list)
    modules: list[ModuleSkill] = field(default_factory=list)
    extras: list[tuple[str, SourceFile]] = field(default_factory=list)
    """The files that belong to no skill, each with its bundle path."""
    roots: list[str] = field(default_factory=list)
    """With `keep-layout`, the bundle paths of the skills folders."""
    withheld: list[str] = field(default_factory=list)
    """The absolute paths of the files and folders that were left out."""
    passed_over: list[str] = field(default_factory=list)
    """The absolute paths of forced files that are no part of the skills, but may ship elsewhere."""
    excluded: list[str] = field(default_factory=list)
    """The files of `passed_over` that the hook's `exclude` drops."""

    def shared_files(self) -> dict[str, SourceFile]:
        extras = dict(self.extras)
        return {path: extras[path] for path in filter_shared(extras, self.roots or [""])}

    def files_by_path(self) -> dict[str, SourceFile]:
        files = dict(self.extras) | {module.bundle_path: module.file for module in self.modules}
        for skill in self.skills:
            files |= skill.files_by_path()
        return files

    def checked_content(self) -> dict[str, bytes]:
        """Return the checked bytes that ship as each skill's main file, by bundle path.

        With `keep-layout` the author's file ships, so skills that needed rewriting are absent.
        """
        return {
            s.bundle_path: s.content for s in self.skills if not (self.keep_layout and s.rewritten)
        }

    def rewritten(self) -> set[str]:
        """Return the bundle paths of the main files that ship rewritten."""
        return set() if self.keep_layout else {s.bundle_path for s in self.skills if s.rewritten}

    def own_path(self, skill: MarkdownSkill) -> str:
        """Return the bundle path of a skill's folder or, if it has none, of its main file."""
        return skill.bundle_path if self.keep_layout and skill.kind == "flat" else skill.folder

    def source_files(self) -> list[SourceFile]:
        files = [module.file for module in self.modules] + [file for _, file in self.extras]
        for skill in self.skills:
            files += [skill.file, *skill.resources.values()]
        return files


class DiscoveredBundle(NamedTuple):
    """The skills of one package."""

    package: str
    folders: list[str]
    """The absolute paths of the skills folders, with links unresolved."""
    target: str
    contents: BundleContents
    wants_index: bool = False

    @property
    def base(self) -> str:
        """The folder inside the package that bundle paths are relative to."""
        return "" if self.contents.keep_layout else self.target

    def wheel_path(self, bundle_path: str) -> str:
        return join(self.package.replace(".", "/"), self.base, bundle_path)

    def own_files(self) -> list[SourceFile]:
        """Return the files that ship from the skills folders, and not by `force-include`."""
        folders = Folders(self.folders)
        return [file for file in self.contents.source_files() if folders.hold(file.path)]

    def forced_files(self) -> list[SourceFile]:
        folders = Folders(self.folders)
        return [file for file in self.contents.source_files() if not folders.hold(file.path)]

    @property
    def is_empty(self) -> bool:
        return not (self.contents.skills or self.contents.modules)


class Report(NamedTuple):
    bundles: list[DiscoveredBundle]
    problems: list[Problem]
    root: Path = Path()
    """The folder that the paths of the problems are relative to."""
    strict: bool = False
    find_notes: Callable[[], list[Problem]] = list
    """Computes the notes. Only `check` calls it, because notes cost time and fail nothing."""
    is_silenced: Callable[[Problem], bool] = lambda problem: False
    """Whether the project's options silence a problem, such as one that a command finds."""

    @property
    def errors(self) -> list[Problem]:
        return errors_in(self.problems)

    @property
    def fails(self) -> bool:
        failing = ("error", "warning") if self.strict else ("error",)
        return any(problem.severity in failing for problem in self.problems)

    def with_problems(self, more: Iterable[Problem]) -> "Report":
        """Return the report with more problems, as far as the project does not silence them."""
        shown = [problem for problem in more if not self.is_silenced(problem)]
        return self._replace(problems=sorted_problems([*self.problems, *shown]))

    def summary(self, skills: int | None = None) -> str:
        if skills is None:
            skills = sum(len(b.contents.skills) + len(b.contents.modules) for b in self.bundles)
        because = " (strict: warnings count as errors)" if self.strict and self.fails else ""
        return f"{counted(skills, 'skill')}, {count_by_severity(self.problems)}{because}"


def unreadable(display_path: str, error: OSError) -> Problem:
    cause = f"it cannot be read: {error.strerror or error}"
    return Code.UNREADABLE(display_path, cause, "make it readable, or exclude it")
