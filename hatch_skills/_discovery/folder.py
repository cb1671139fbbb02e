"""Sorts the entries of a skills folder into skills, modules and other files."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager

from hatch_skills._discovery import limits
from hatch_skills._discovery.checks.links import linked_paths
from hatch_skills._discovery.checks.modules import read_module
from hatch_skills._discovery.checks.scripts import is_test_module
from hatch_skills._discovery.frontmatter.skill_file import parse_markdown
from hatch_skills._discovery.frontmatter.split import declares_description, read_markdown
from hatch_skills._discovery.results import Contents, Kind, SourceFile
from hatch_skills._discovery.scan.walk import Directory, Listing, Walker
from hatch_skills._model.names import from_os, is_skill_file
from hatch_skills._model.problems import Code, FatalProblemError, Problem

_PRIVATE = ("_", ".")
_DOCUMENTS = "README|LICEN[CS]E|CHANGELOG|CONTRIBUTING|AGENTS|CLAUDE"
# In capitals only: security.md is more likely a skill.
_POLICIES = "SECURITY|CODE[-_]OF[-_]CONDUCT|NOTICE|SUPPORT|AUTHORS|GEMINI|RELEASE[-_]NOTES"
_RESOURCE_FOLDERS = ("assets", "evals", "examples", "references", "scripts", "templates", "tests")
_CATEGORY_PAGES = ("description", "index")
# README.md and readme.zh-CN.md, and LICENSE-MIT.md, but not license-check.md.
_PROJECT_DOCUMENT = re.compile(
    rf"(?i:(?:{_DOCUMENTS})(?:\..+)?)|(?:{_DOCUMENTS})[-_].+|{_POLICIES}"
)


class FolderReader(AbstractContextManager["FolderReader"]):
    """Reads folders and files into `contents`.

    Within `with reader:`, a fatal problem is recorded and ends only that block.
    """

    def __init__(self, walker: Walker) -> None:
        self.walker = walker
        self._problems: list[Problem] = []
        self.contents = Contents(withheld=walker.withheld)

    def problems(self) -> list[Problem]:
        return [*self._problems, *self.walker.problems()]

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, FatalProblemError):
            self._problems.append(error.problem)
        return isinstance(error, FatalProblemError)

    def read_skills_folder(self, folder: Directory, may_be_one_skill: bool = False) -> None:
        with self:
            listing = self.walker.listing(folder)
            entry = _skill_file_in(listing)
            if entry and may_be_one_skill and not _has_other_skills(listing):
                self._read_packaged(folder, listing, entry)
            else:
                self._read_top(listing)

    def read_skill_or_folder(self, folder: Directory) -> None:
        with self:
            listing = self.walker.listing(folder)
            if entry := _skill_file_in(listing):
                self._read_packaged(folder, listing, entry)
            else:
                self._read_top(listing)

    def read_flat(self, file: SourceFile, stem: str) -> None:
        with self:
            self.read_skill("flat", stem, file, {})

    def _read_top(self, listing: Listing) -> None:
        for name, file in listing.files.items():
            with self:
                self._read_top_file(name, file)
        self._warn_of_empty(self._search_below(listing, hidden=False)[1])

    def _read_top_file(self, name: str, file: SourceFile) -> None:
        stem, suffix = os.path.splitext(name)
        if name.startswith(_PRIVATE):
            self.contents.extras.append((name, file))
        elif is_skill_file(name):
            folder = file.display_path.removesuffix(name)
            self._problems.append(
                Code.MISPLACED_SKILL_FILE(
                    file.display_path,
                    "a SKILL.md directly in the skills folder has no folder to name it",
                    f"move it, with its files, to {folder}<name>/SKILL.md",
                )
            )
        elif suffix.lower() == ".md" and (
            not _PROJECT_DOCUMENT.fullmatch(stem) or declares_description(file)
        ):
            self.read_flat(file, stem)
        elif suffix == ".py" and not is_test_module(name):
            module, problems = read_module(stem, file)
            self.contents.modules.append(module)
            self._problems += problems
        else:
            self.contents.extras.append((name, file))

    def _search_below(self, listing: Listing, hidden: bool) -> tuple[bool, list[Directory]]:
        """Whether any folder of the listing holds a skill, and those that should but do not."""
        any_skill, empty = False, []
        for name, directory in listing.directories.items():
            is_hidden = hidden or name.startswith(_PRIVATE)
            extras_before = len(self.contents.extras)
            if self._search(directory, is_hidden):
                any_skill = True
            elif not is_hidden and len(self.contents.extras) > extras_before:
                empty.append(directory)
        return any_skill, empty

    def _search(self, directory: Directory, hidden: bool) -> bool:
        """Read a skill or a category. Return False if it has neither a skill nor a problem."""
        with self:
            if directory.inner.count("/") > limits.FOLDER_LEVELS:
                cause = f"it is over the limit of {limits.FOLDER_LEVELS} folders deep"
                raise FatalProblemError(
                    Code.LIMIT(directory.display_path, cause, "flatten the tree")
                )
            listing = self.walker.listing(directory)
            entry = _skill_file_in(listing)
            if entry and hidden:
                self._problems.append(_hidden_skill(directory))
            elif entry:
                self._read_packaged(directory, listing, entry)
            else:
                return self._read_category(directory, listing, hidden)
        return True

    def _read_category(self, directory: Directory, listing: Listing, hidden: bool) -> bool:
        self.contents.extras += (
            (directory.inner + name, file) for name, file in listing.files.items()
        )
        any_skill, empty = self._search_below(listing, hidden)
        if any_skill:
            self._warn_of_empty(empty)
            if not hidden:
                self._problems += _flat_skills_in_category(listing)
        return any_skill or any(map(is_skill_file, listing.left_out))

    def _read_packaged(self, directory: Directory, listing: Listing, entry: str) -> None:
        resources = self.walker.skill_tree(directory, listing)
        folder_name = from_os(os.path.basename(directory.path))
        self.read_skill("packaged", folder_name, resources.pop(entry), resources)
        # A link shows that the author means a `*.env` file to be read.
        for path, file in self.walker.env_files_in(directory).items():
            if path in linked_paths(self.contents.skills[-1].body):
                self.walker.release(file)
                resources[path] = file

    def read_skill(
        self, kind: Kind, label: str, file: SourceFile, resources: dict[str, SourceFile]
    ) -> None:
        skill, problems = parse_markdown(read_markdown(file), kind, label, file, resources)
        self.contents.skills.append(skill)
        self._problems += problems

    def _warn_of_empty(self, directories: list[Directory]) -> None:
        self._problems += (
            Code.EMPTY_FOLDER(
                directory.display_path,
                "the folder holds no SKILL.md, so its files ship but are not skills",
                "name a skill's main file SKILL.md; for shared files, start the folder's name "
                "with an underscore",
            )
            for directory in directories
        )


def is_flat_skill(name: str, file: SourceFile) -> bool:
    """Whether a file outside the usual place is nonetheless written as a skill."""
    stem, suffix = os.path.splitext(name)
    is_page = _PROJECT_DOCUMENT.fullmatch(stem) or stem.lower() in _CATEGORY_PAGES
    is_candidate = suffix.lower() == ".md" and not is_page and not name.startswith(_PRIVATE)
    return is_candidate and declares_description(file)


def _flat_skills_in_category(listing: Listing) -> Iterator[Problem]:
    for name, file in listing.files.items():
        if is_flat_skill(name, file):
            cause = "a flat skill in a category ships as a plain file, and not as a skill"
            fix = f"move it to {name[:-3]}/SKILL.md, or to the top of the skills folder"
            yield Code.MISPLACED_SKILL(file.display_path, cause, fix)


def _has_other_skills(listing: Listing) -> bool:
    """Whether a folder with a `SKILL.md` is a skills folder after all."""
    files = ((name, file) for name, file in listing.files.items() if not is_skill_file(name))
    folders = (each for name, each in listing.directories.items() if name not in _RESOURCE_FOLDERS)
    return any(is_flat_skill(name, file) for name, file in files) or any(
        is_skill_file(name)
        for each in folders
        for _, _, names in os.walk(each.path)
        for name in names
    )


def _skill_file_in(listing: Listing) -> str | None:
    return next((name for name in listing.files if is_skill_file(name)), None)


def _hidden_skill(directory: Directory) -> Problem:
    return Code.HIDDEN_SKILL(
        directory.display_path,
        "this skill is left out, because a folder's name starts with `_` or `.`",
        "rename the folder to ship it, or add it to the hook's `exclude`",
    )
