"""Reads a skills folder, and sorts its entries into skills, module skills and other files.

Every source of skills is read here. The caller supplies the folder, a `Walker` that lists it, and a
`Mode` that says what it may hold besides skills.
"""

import os
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from enum import Enum, auto

from hatch_skills._discovery.checks.context import with_folders
from hatch_skills._discovery.checks.links import linked_paths
from hatch_skills._discovery.checks.python import is_test_module
from hatch_skills._discovery.classify import (
    PRIVATE_PREFIXES,
    PROJECT_DOCUMENT,
    RESOURCE_FOLDERS,
    looks_like_flat_skill,
    written_as_skill,
)
from hatch_skills._discovery.frontmatter.skill_file import parse_markdown
from hatch_skills._discovery.frontmatter.split import (
    FRONTMATTER_EXAMPLE,
    declares_description,
    declares_skill_key,
    raw_frontmatter,
    read_markdown,
)
from hatch_skills._discovery.modes import Mode, in_mode
from hatch_skills._discovery.project.tree import is_named_for_skills
from hatch_skills._discovery.results import (
    BundleContents,
    Directory,
    MarkdownKind,
    MarkdownSkill,
    SourceFile,
)
from hatch_skills._discovery.scan.links import has_skill_below
from hatch_skills._discovery.scan.walk import Listing, Walker
from hatch_skills._model import limits
from hatch_skills._model.names import SKILL_FILE, basename, is_skill_file, join
from hatch_skills._model.problems import Code, FatalProblemError, Problem

_MARKED_SKILLS_ONLY = (Mode.FORCED, Mode.WITHOUT_HOOK)


class TopSkillFile(Enum):
    """How to treat a `SKILL.md` directly in the folder that is being read."""

    MISPLACED = auto()
    OWNS_FOLDER = auto()
    OWNS_FOLDER_IF_ALONE = auto()
    """The folder is one skill, unless it has other skills: then the file is misplaced."""


class FolderReader:
    """Reads folders into `contents`.

    With `keep-layout`, a module is a skill only if `imports_reader` says that its package imports
    hatch_skills. `lone_skills` has the main files of the skills whose folder may have any name.
    """

    def __init__(
        self,
        walker: Walker,
        contents: BundleContents,
        mode: Mode = Mode.ONLY_SKILLS,
        requires_python: str = "",
        imports_reader: Callable[[], bool] = lambda: True,
        lone_skills: Container[str] = (),
    ) -> None:
        self.contents = contents
        self._walker = walker
        walker.withheld = contents.withheld
        self._mode = mode
        self._requires_python = requires_python
        self._imports_reader = imports_reader
        self._lone_skills = lone_skills
        self._problems: list[Problem] = []
        self._root = ""
        """The bundle path of the folder that is being read."""

    def problems(self) -> list[Problem]:
        return in_mode([*self._problems, *self._walker.problems()], self._mode)

    @contextmanager
    def _recording_errors(self) -> Iterator[None]:
        """Record a fatal problem, so that it ends only this block and the reading goes on."""
        try:
            yield
        except FatalProblemError as fatal:
            self._problems.append(fatal.problem)

    def read(
        self,
        folder: Directory,
        root: str = "",
        top: TopSkillFile = TopSkillFile.MISPLACED,
        skill_path: str | None = None,
    ) -> None:
        """Read a skills folder, or the folder of a single skill.

        The folder's bundle path is `root`. If it is a single skill, `skill_path` overrides `root`.
        """
        with self._recording_errors():
            listing = self._walker.listing(folder)
            entry = None if top is TopSkillFile.MISPLACED else _skill_file_in(listing)
            if entry and (top is TopSkillFile.OWNS_FOLDER or not self._has_other_skills(listing)):
                self._root = root if skill_path is None else skill_path
                self._read_packaged(folder, listing, entry, any_label=self.contents.keep_layout)
            else:
                self._root = root
                if self.contents.keep_layout:
                    self.contents.roots.append(root)
                self._read_top(folder, listing)

    def read_flat(self, file: SourceFile, stem: str, bundle_path: str = "") -> None:
        with self._recording_errors():
            self._read_skill("flat", stem, file, {}, bundle_path)

    def add_resources(self, skill: MarkdownSkill, folder: Directory) -> None:
        """Add the files of a folder to a skill that was read from another folder."""
        with self._recording_errors():
            tree = self._walker.skill_tree(folder, self._walker.listing(folder))
            skill.resources.update(tree.files)
            self._add_linked_env_files(skill, tree)

    def _has_other_skills(self, listing: Listing) -> bool:
        """Whether a folder with a `SKILL.md` is a skills folder after all."""
        if self._mode is Mode.ONLY_SKILLS:
            for name, file in listing.files.items():
                if not is_skill_file(name) and looks_like_flat_skill(name, file):
                    return True
        for name, directory in listing.directories.items():
            if name not in RESOURCE_FOLDERS and has_skill_below(directory.path):
                return True
        return False

    def _read_top(self, folder: Directory, listing: Listing) -> None:
        before, modules_before = len(self._problems), len(self.contents.modules)
        for name, file in listing.files.items():
            with self._recording_errors():
                self._read_top_file(name, file)
        if len(self.contents.modules) == modules_before:
            self._problems[before:] = _merge_module_errors(folder, listing, self._problems[before:])
        _, empty = self._search_below(listing, hidden=False)
        self._problems += map(_empty_folder, empty)

    def _read_top_file(self, name: str, file: SourceFile) -> None:
        (stem, suffix), bundle_path = os.path.splitext(name), join(self._root, name)
        if name.startswith(PRIVATE_PREFIXES):
            self.contents.extras.append((bundle_path, file))
        elif is_skill_file(name):
            cause = "a SKILL.md directly in the skills folder has no folder to name it"
            fix = (
                f"move it, with its files, to {file.display_path.removesuffix(name)}<name>/SKILL.md"
            )
            self._problems.append(Code.MISPLACED_SKILL_FILE(file.display_path, cause, fix))
            if self._mode is not Mode.ONLY_SKILLS:
                self.contents.extras.append((bundle_path, file))
        elif suffix.lower() == ".md" and self._is_flat_skill(name, file):
            self.read_flat(file, stem, bundle_path)
        elif suffix == ".py" and self._is_module_skill(name, file):
            from hatch_skills._discovery.checks.modules import read_module

            module, problems = read_module(bundle_path, file, self._requires_python)
            self.contents.modules.append(module)
            self._problems += problems
        else:
            self.contents.extras.append((bundle_path, file))

    def _is_flat_skill(self, name: str, page: SourceFile) -> bool:
        """Whether a page at the top of a skills folder is a skill.

        A page that is no skill gets a note, unless it is a README or the like.
        """
        is_document = PROJECT_DOCUMENT.fullmatch(name[: -len(".md")])
        if self._mode in _MARKED_SKILLS_ONLY:
            is_skill = written_as_skill(name, page)
        elif is_document:
            is_skill = declares_description(page)
        else:
            is_skill = self._mode is Mode.ONLY_SKILLS or raw_frontmatter(page) is not None
        if not is_skill and not is_document:
            self._problems.append(_plain_page(page))
        return is_skill

    def _is_module_skill(self, name: str, file: SourceFile) -> bool:
        from hatch_skills._discovery.checks.modules import assigns_skill

        if self._mode in _MARKED_SKILLS_ONLY:
            return written_as_skill(name, file)
        if self._mode is Mode.UPLOAD or is_test_module(name):
            return False
        return self._mode is Mode.ONLY_SKILLS or (assigns_skill(file) and self._imports_reader())

    def _search_below(self, listing: Listing, hidden: bool) -> tuple[bool, list[Directory]]:
        """Read the subfolders. Return whether any has a skill, and those with only other files."""
        any_skill, empty = False, []
        for name, directory in listing.directories.items():
            is_hidden = hidden or name.startswith(PRIVATE_PREFIXES)
            extras_before = len(self.contents.extras)
            if self._search(directory, is_hidden):
                any_skill = True
            elif not is_hidden and len(self.contents.extras) > extras_before:
                empty.append(directory)
        return any_skill, empty

    def _search(self, directory: Directory, hidden: bool) -> bool:
        """Read a skill's folder or a category folder.

        Return False if it has neither a skill nor a problem.
        """
        with self._recording_errors():
            if directory.inner.count("/") > limits.FOLDER_LEVELS:
                cause = f"it is over the limit of {limits.FOLDER_LEVELS} folders deep"
                raise FatalProblemError(
                    Code.LIMIT(directory.display_path, cause, "flatten the tree")
                )
            listing = self._walker.listing(directory)
            entry = self._main_file_in(directory, listing)
            if entry and hidden and self._mode is not Mode.WITHOUT_HOOK:
                self._problems.append(_hidden_skill(directory))
                if self._mode is not Mode.ONLY_SKILLS:
                    self._add_extras(directory, self._walker.skill_tree(directory, listing).files)
            elif entry:
                self._read_packaged(directory, listing, entry)
            elif self._mode is Mode.UPLOAD and not hidden and _is_skills_folder(directory):
                self._read_top(directory, listing)
            else:
                return self._read_category(directory, listing, hidden)
        return True

    def _main_file_in(self, directory: Directory, listing: Listing) -> str | None:
        """Return the name of the file that makes a folder a skill. A mere page gets a note."""
        entry = _skill_file_in(listing)
        # `force-include` can bring npm's packages, and their skills are not the author's.
        if entry is None or "/node_modules/" in f"/{directory.inner}":
            return None
        # A `skill.md` inside a category may be a page about skills, such as docs/api/skill.md.
        is_doubtful = entry != SKILL_FILE and directory.inner.count("/") > 1
        may_have_pages = self._mode in (*_MARKED_SKILLS_ONLY, Mode.UPLOAD)
        if may_have_pages and is_doubtful and not declares_skill_key(listing.files[entry]):
            self._problems.append(_plain_page(listing.files[entry]))
            return None
        return entry

    def _read_category(self, directory: Directory, listing: Listing, hidden: bool) -> bool:
        self._add_extras(directory, listing.files)
        any_skill, empty = self._search_below(listing, hidden)
        # Deeper down, a folder with no skill is more likely a copy of some site's pages.
        if not hidden and (any_skill or directory.inner.count("/") == 1):
            misplaced = list(_flat_skills_in_category(listing))
            self._problems += misplaced
            any_skill = any_skill or bool(misplaced)
        if any_skill:
            self._problems += map(_empty_folder, empty)
        return any_skill or listing.lacks_skill_file

    def _add_extras(self, directory: Directory, files: dict[str, SourceFile]) -> None:
        for path, file in files.items():
            self.contents.extras.append((join(self._root, directory.inner + path), file))

    def _read_packaged(
        self, directory: Directory, listing: Listing, entry: str, any_label: bool = False
    ) -> None:
        tree = self._walker.skill_tree(directory, listing)
        folder_name = os.path.basename(directory.path) or None  # An upload's top has none.
        main, bundle_path = tree.files.pop(entry), join(self._root, directory.inner + entry)
        any_label = any_label or bundle_path in self._lone_skills
        skill = self._read_skill("packaged", folder_name, main, tree.files, bundle_path, any_label)
        self._add_linked_env_files(skill, tree)
        linked = with_folders(linked_paths(skill.body)) if tree.links else set()
        for path, link in tree.links.items():
            if path not in linked and _is_unnamed_reference(path, skill.body):
                self._walker.excuse_link(link)

    def _add_linked_env_files(self, skill: MarkdownSkill, tree: Listing) -> None:
        """Ship the `*.env` files that the skill links to: the author means them to be read."""
        linked = linked_paths(skill.body) if tree.env_files else set()
        for path, file in tree.env_files.items():
            if path in linked and self._walker.release(file):
                skill.resources[path] = file

    def _read_skill(
        self,
        kind: MarkdownKind,
        label: str | None,
        file: SourceFile,
        resources: dict[str, SourceFile],
        bundle_path: str,
        any_label: bool = False,
    ) -> MarkdownSkill:
        """Parse a skill, and add it to the contents.

        `bundle_path` counts only with `keep-layout`. Otherwise the skill's name decides its path.
        """
        data = read_markdown(file)
        skill, problems = parse_markdown(data, kind, label, file, resources, any_label=any_label)
        if self.contents.keep_layout:
            skill = skill._replace(bundle_path=bundle_path)
        self.contents.skills.append(skill)
        self._problems += problems
        return skill


def _is_skills_folder(directory: Directory) -> bool:
    return is_named_for_skills(directory.inner.removesuffix("/"))


def _is_unnamed_reference(path: str, body: str) -> bool:
    """Whether a path is `references` or lies below it, and the instructions do not spell it."""
    # On its own, "references" is just a word.
    spelled = path if "/" in path else f"{path}/"
    return path.partition("/")[0] == "references" and spelled not in body


def _empty_folder(directory: Directory) -> Problem:
    return Code.EMPTY_FOLDER(
        directory.display_path,
        "the folder holds no SKILL.md, so its files ship but are not skills",
        "name a skill's main file SKILL.md; for shared files, start the folder's name "
        "with an underscore",
    )


def _flat_skills_in_category(listing: Listing) -> Iterator[Problem]:
    for name, file in listing.files.items():
        if looks_like_flat_skill(name, file):
            cause = "a flat skill in a category ships as a plain file, and not as a skill"
            fix = f"move it to {name[:-3]}/SKILL.md, or to the top of the skills folder"
            yield Code.MISPLACED_SKILL(file.display_path, cause, fix)


def _merge_module_errors(
    folder: Directory, listing: Listing, problems: list[Problem]
) -> list[Problem]:
    """Merge several `module-without-skill` errors into one, for a folder of ordinary code."""
    modules = [each for each in problems if each.code == Code.MODULE_WITHOUT_SKILL.code]
    if len(modules) < (1 if "__init__.py" in listing.files else 2):
        return problems
    names = ", ".join(basename(each.path) for each in modules[:5])
    cause = f"this looks like ordinary code, not a skills folder: no module binds `skill` ({names})"
    fix = (
        "set the hook's `paths` to the folder that holds your skills; "
        "if this folder holds both, set `keep-layout = true`"
    )
    others = [each for each in problems if each.code != Code.MODULE_WITHOUT_SKILL.code]
    return [*others, Code.MODULE_WITHOUT_SKILL(folder.display_path, cause, fix)]


def _skill_file_in(listing: Listing) -> str | None:
    return next((name for name in listing.files if is_skill_file(name)), None)


def _plain_page(page: SourceFile) -> Problem:
    cause = "the page does not open with a skill's frontmatter, so it is no skill"
    return Code.NOT_A_SKILL(page.display_path, cause, FRONTMATTER_EXAMPLE)


def _hidden_skill(directory: Directory) -> Problem:
    return Code.HIDDEN_SKILL(
        directory.display_path,
        "this skill is left out of the manifest, because a folder's name starts with `_` or `.`",
        "rename the folder to list it, or add it to the hook's `exclude`",
    )
