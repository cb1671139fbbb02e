"""Sorts the entries of a skills folder into skills, modules and other files."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from hatch_skills._discovery.checks.links import linked_paths
from hatch_skills._discovery.checks.modules import assigns_skill, read_module
from hatch_skills._discovery.checks.scripts import is_test_module
from hatch_skills._discovery.frontmatter.skill_file import parse_markdown
from hatch_skills._discovery.frontmatter.split import (
    FRONTMATTER_EXAMPLE,
    declares_description,
    raw_frontmatter,
    read_markdown,
)
from hatch_skills._discovery.results import BundleContents, Kind, SourceFile
from hatch_skills._discovery.scan.walk import Directory, Listing, Walker
from hatch_skills._model import limits
from hatch_skills._model.names import from_os, is_skill_file, join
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

    In a kept layout a folder may hold more than skills, and only a package that `imports_reader`
    can have module skills. Within `with reader:`, a fatal problem is recorded and ends only that
    block.
    """

    def __init__(
        self,
        walker: Walker,
        keep_layout: bool = False,
        imports_reader: Callable[[], bool] = lambda: True,
        requires_python: str = "",
    ) -> None:
        self.walker = walker
        self.contents = BundleContents(keep_layout, withheld=walker.withheld)
        self._keeps_layout = keep_layout
        self._imports_reader = imports_reader
        self._requires_python = requires_python
        self._problems: list[Problem] = []
        self._root = ""
        """The landing of the folder that is being read."""

    def problems(self) -> list[Problem]:
        return [*self._problems, *self.walker.problems()]

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, FatalProblemError):
            self._problems.append(error.problem)
        return isinstance(error, FatalProblemError)

    def read_skills_folder(
        self, folder: Directory, may_be_one_skill: bool = False, root: str = "", home: str = ""
    ) -> None:
        """In a kept layout the folder lands at `root` or, if it is one skill's own, at `home`."""
        with self:
            listing = self.walker.listing(folder)
            entry = _skill_file_in(listing)
            if entry and may_be_one_skill and not self._has_other_skills(listing):
                self._root = home
                self._read_packaged(folder, listing, entry, any_label=self._keeps_layout)
            else:
                self._root = root
                if self._keeps_layout:
                    self.contents.roots.append(root)
                self._read_top(folder, listing)

    def read_skill_or_folder(self, folder: Directory) -> None:
        with self:
            listing = self.walker.listing(folder)
            if entry := _skill_file_in(listing):
                self._read_packaged(folder, listing, entry)
            else:
                self._read_top(folder, listing)

    def read_own_folder(self, folder: Directory, bundle_path: str, any_label: bool) -> None:
        """Read a folder as one skill, whatever else it holds."""
        self._root = bundle_path
        with self:
            listing = self.walker.listing(folder)
            if entry := _skill_file_in(listing):
                self._read_packaged(folder, listing, entry, any_label)

    def read_shared_folder(self, folder: Directory, bundle_path: str) -> None:
        self._root = bundle_path
        with self:
            self._add_extras(folder, self.walker.skill_tree(folder, self.walker.listing(folder)))

    def read_flat(self, file: SourceFile, stem: str, bundle_path: str = "") -> None:
        with self:
            self.read_skill("flat", stem, file, {}, bundle_path)

    def _has_other_skills(self, listing: Listing) -> bool:
        """Whether a folder with a `SKILL.md` is a skills folder after all."""
        pages = (each for each in listing.files.items() if not is_skill_file(each[0]))
        if not self._keeps_layout and any(is_flat_skill(name, file) for name, file in pages):
            return True
        folders = (d for name, d in listing.directories.items() if name not in _RESOURCE_FOLDERS)
        names = (name for each in folders for _, _, names in os.walk(each.path) for name in names)
        return any(map(is_skill_file, names))

    def _read_top(self, folder: Directory, listing: Listing) -> None:
        before, modules_before = len(self._problems), len(self.contents.modules)
        for name, file in listing.files.items():
            with self:
                self._read_top_file(name, file)
        if len(self.contents.modules) == modules_before:
            self._problems[before:] = _merge_module_errors(folder, listing, self._problems[before:])
        self._warn_of_empty(self._search_below(listing, hidden=False)[1])

    def _read_top_file(self, name: str, file: SourceFile) -> None:
        (stem, suffix), bundle_path = os.path.splitext(name), join(self._root, name)
        if name.startswith(_PRIVATE):
            self.contents.extras.append((bundle_path, file))
        elif is_skill_file(name):
            cause = "a SKILL.md directly in the skills folder has no folder to name it"
            fix = (
                f"move it, with its files, to {file.display_path.removesuffix(name)}<name>/SKILL.md"
            )
            self._no_skill(Code.MISPLACED_SKILL_FILE(file.display_path, cause, fix))
            if self._keeps_layout:
                self.contents.extras.append((bundle_path, file))
        elif suffix.lower() == ".md" and self._is_meant_as_skill(stem, file):
            self.read_flat(file, stem, bundle_path)
        elif suffix == ".py" and not is_test_module(name) and self._is_module_skill(file):
            module, problems = read_module(bundle_path, file, self._requires_python)
            self.contents.modules.append(module)
            self._problems += problems
        else:
            self.contents.extras.append((bundle_path, file))

    def _is_meant_as_skill(self, stem: str, page: SourceFile) -> bool:
        if _PROJECT_DOCUMENT.fullmatch(stem):
            return declares_description(page)
        if self._keeps_layout and raw_frontmatter(page) is None:
            cause = "the page does not open with frontmatter, so it ships but is no skill"
            self._problems.append(Code.NOT_A_SKILL(page.display_path, cause, FRONTMATTER_EXAMPLE))
            return False
        return True

    def _is_module_skill(self, file: SourceFile) -> bool:
        return not self._keeps_layout or (assigns_skill(file) and self._imports_reader())

    def _no_skill(self, problem: Problem) -> None:
        """Report a file that is not where a skill can be. In a kept layout that is only a note."""
        note = Code.NOT_A_SKILL(problem.path, problem.cause, problem.fix)
        self._problems.append(note if self._keeps_layout else problem)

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
                self._no_skill(_hidden_skill(directory))
                if self._keeps_layout:
                    self._add_extras(directory, self.walker.skill_tree(directory, listing))
            elif entry:
                self._read_packaged(directory, listing, entry)
            else:
                return self._read_category(directory, listing, hidden)
        return True

    def _read_category(self, directory: Directory, listing: Listing, hidden: bool) -> bool:
        self._add_extras(directory, listing.files)
        any_skill, empty = self._search_below(listing, hidden)
        if any_skill:
            self._warn_of_empty(empty)
            for problem in [] if hidden else _flat_skills_in_category(listing):
                self._no_skill(problem)
        return any_skill or any(map(is_skill_file, listing.left_out))

    def _add_extras(self, directory: Directory, files: dict[str, SourceFile]) -> None:
        for path, file in files.items():
            self.contents.extras.append((join(self._root, directory.inner + path), file))

    def _read_packaged(
        self, directory: Directory, listing: Listing, entry: str, any_label: bool = False
    ) -> None:
        resources = self.walker.skill_tree(directory, listing)
        folder_name = from_os(os.path.basename(directory.path))
        main, bundle_path = resources.pop(entry), join(self._root, directory.inner + entry)
        self.read_skill("packaged", folder_name, main, resources, bundle_path, any_label)
        # A link shows that the author means a `*.env` file to be read.
        for path, file in self.walker.env_files_in(directory).items():
            if path in linked_paths(self.contents.skills[-1].body):
                self.walker.release(file)
                resources[path] = file

    def read_skill(
        self,
        kind: Kind,
        label: str,
        file: SourceFile,
        resources: dict[str, SourceFile],
        bundle_path: str,
        any_label: bool = False,
    ) -> None:
        """`landing` is where the file stands. Unless the layout is kept, the name decides."""
        data = read_markdown(file)
        skill, problems = parse_markdown(data, kind, label, file, resources, any_label=any_label)
        self.contents.skills.append(
            skill._replace(bundle_path=bundle_path) if self._keeps_layout else skill
        )
        self._problems += problems

    def _warn_of_empty(self, directories: list[Directory]) -> None:
        if self._keeps_layout:
            return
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


def _merge_module_errors(
    folder: Directory, listing: Listing, problems: list[Problem]
) -> list[Problem]:
    """Report a folder of ordinary code once, and not each of its modules."""
    modules = [each for each in problems if each.code == Code.MODULE_WITHOUT_SKILL.code]
    if len(modules) < (1 if "__init__.py" in listing.files else 2):
        return problems
    names = ", ".join(each.path.rpartition("/")[2] for each in modules[:5])
    cause = f"this looks like ordinary code, not a skills folder: no module binds `skill` ({names})"
    fix = (
        "set the hook's `paths` to the folder that holds your skills; "
        "if this folder holds both, set `keep-layout = true`"
    )
    others = [each for each in problems if each.code != Code.MODULE_WITHOUT_SKILL.code]
    return [*others, Code.MODULE_WITHOUT_SKILL(folder.display_path, cause, fix)]


def _skill_file_in(listing: Listing) -> str | None:
    return next((name for name in listing.files if is_skill_file(name)), None)


def _hidden_skill(directory: Directory) -> Problem:
    return Code.HIDDEN_SKILL(
        directory.display_path,
        "this skill is left out of the manifest, because a folder's name starts with `_` or `.`",
        "rename the folder to list it, or add it to the hook's `exclude`",
    )
