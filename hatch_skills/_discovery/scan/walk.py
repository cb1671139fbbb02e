"""Lists the files under a skills folder that may ship, and says why the others may not."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from hatch_skills._discovery.results import (
    Directory,
    DroppedBy,
    FileRules,
    Location,
    SourceFile,
    unreadable,
)
from hatch_skills._discovery.scan.exclude import Exclude
from hatch_skills._discovery.scan.file_names import name_problem
from hatch_skills._discovery.scan.ignored import IgnoredFiles, how_to_ship
from hatch_skills._discovery.scan.junk import (
    ENVIRONMENT_MARKS,
    is_environment,
    is_junk,
    without_leftovers,
)
from hatch_skills._discovery.scan.links import is_link, link_and_target, link_as_text
from hatch_skills._discovery.scan.secrets import is_credential, is_dotenv
from hatch_skills._discovery.scan.submodules import is_unfetched, unfetched_problem
from hatch_skills._model import limits
from hatch_skills._model.names import is_skill_file
from hatch_skills._model.problems import Code, FatalProblemError, Problem


@dataclass
class Listing:
    files: dict[str, SourceFile] = field(default_factory=dict)
    directories: dict[str, Directory] = field(default_factory=dict)
    env_files: dict[str, SourceFile] = field(default_factory=dict)
    """The `*.env` files that are left out only because of their name."""
    links: dict[str, str] = field(default_factory=dict)
    """The absolute path of each link that is left out."""
    lacks_skill_file: bool = False
    """Whether the folder has a `SKILL.md` that is left out."""


class Walker:
    """Lists directories, and collects a problem for each entry that it leaves out."""

    _follows_links = False

    def __init__(self, rules: FileRules | None = None, exclude: Exclude | None = None) -> None:
        self.withheld: list[str] = []
        """The absolute paths of the files that were left out, junk aside."""
        self._small_bytes = 0
        self._rules = rules or FileRules()
        self._exclude = exclude or Exclude()
        self._problems: list[Problem] = []
        self._credentials: dict[str, SourceFile] = {}
        self._links: dict[str, Problem] = {}
        self._ignored = IgnoredFiles(are_tracked=False)
        self._ignored_but_tracked = IgnoredFiles(are_tracked=True)
        self._shipping_directories: set[str] = set()

    def problems(self) -> list[Problem]:
        problems, table = [*self._problems, *self._links.values()], self._rules.artifacts_table
        for file in self._credentials.values():
            problems.append(secret_problem(file.display_path, file.manifest_source, table))
        # Advice that names a folder must not cover files of the other kind.
        ignored, tracked = self._ignored, self._ignored_but_tracked
        problems += ignored.problems(self._shipping_directories | tracked.folders(), table)
        problems += tracked.problems(self._shipping_directories | ignored.folders(), table)
        return problems

    def listing(self, directory: Directory) -> Listing:
        listing, withheld_before = Listing(), len(self.withheld)
        siblings: dict[str, str] = {}
        for name in self._names_in(directory):
            entry = self._entry(directory, name)
            if entry and (problem := name_problem(name, entry.display_path, siblings)):
                self._problems.append(problem)
                entry = None if problem.severity == "error" else entry
            if entry is None:
                self._note_left_out(listing, name, self._location(directory, name).path)
            elif isinstance(entry, Directory):
                listing.directories[name] = entry
            else:
                listing.files[name] = entry
        if listing.files:
            self._shipping_directories.add(directory.display_path)
        elif not (listing.directories or listing.env_files):
            self._withhold_as_one(directory, withheld_before)
        return listing

    def _note_left_out(self, listing: Listing, name: str, path: str) -> None:
        listing.lacks_skill_file |= is_skill_file(name)
        if path in self._credentials and name.lower().endswith(".env"):
            listing.env_files[name] = self._credentials[path]
        if path in self._links:
            listing.links[name] = path

    def _withhold_as_one(self, directory: Directory, withheld_before: int) -> None:
        """Withhold a folder of which nothing ships, to spare a path for each of its files."""
        if len(self.withheld) > withheld_before:
            self.withheld[withheld_before:] = [directory.path]

    def skill_tree(self, top: Directory, listing: Listing) -> Listing:
        """Return every file at or below a listed folder, by its path inside that folder."""
        tree = Listing()
        size = 0
        pending = [("", listing)]
        while pending:
            prefix, listing = pending.pop()
            for name, file in listing.files.items():
                tree.files[prefix + name] = file
                size += file.size
            tree.env_files |= {prefix + name: file for name, file in listing.env_files.items()}
            tree.links |= {prefix + name: path for name, path in listing.links.items()}
            if len(tree.files) > limits.SKILL_FILES:
                raise _too_big(top, f"{limits.SKILL_FILES:,} files")
            if size > limits.SKILL_BYTES:
                raise _too_big(top, f"{limits.SKILL_BYTES >> 30} GiB")
            if listing.directories and prefix.count("/") >= limits.FOLDER_LEVELS:
                raise _too_big(top, f"{limits.FOLDER_LEVELS} folders deep")
            for name, directory in listing.directories.items():
                pending.append((f"{prefix}{name}/", self.listing(directory)))
        return tree

    @property
    def links(self) -> list[str]:
        """The absolute paths of the links that were left out."""
        return list(self._links)

    def excuse_link(self, path: str) -> None:
        """Report a link that was left out with a warning only, because nothing is lost with it."""
        self._links[path] = self._links[path].as_warning()

    def release(self, file: SourceFile) -> bool:
        """Let a file of `Listing.env_files` ship after all, unless git or `exclude` drops it."""
        if not self._rules.selects(file):
            return False
        del self._credentials[file.path]
        self.withheld.remove(file.path)
        return True

    def _names_in(self, directory: Directory) -> Iterable[str]:
        try:
            names = sorted(os.listdir(directory.path))
        except OSError as error:
            raise FatalProblemError(unreadable(directory.display_path, error)) from None
        if not names and is_unfetched(directory.path):
            self._problems.append(unfetched_problem(directory.display_path))
        return self._without_junk(directory, names)

    def _without_junk(self, directory: Directory, names: list[str]) -> Iterable[str]:
        names = [name for name in names if not is_junk(name)]
        kept = without_leftovers(directory.path, names, is_top=not directory.inner)
        if len(kept) < len(names):
            self._report_tracked_leftovers(directory, set(names).difference(kept))
        return kept

    def _report_tracked_leftovers(self, directory: Directory, names: set[str]) -> None:
        """Report what looks like a tool's, and yet has files that git tracks."""
        places = {name: directory.locate(name) for name in names - {".gitignore"}}
        tracked = {name for name, place in places.items() if self._rules.tracked.has(place.path)}
        if not tracked.isdisjoint(ENVIRONMENT_MARKS):
            return  # The environment itself was committed.
        for name in tracked:
            shown = places[name].display_path
            if not self._exclude.matches(directory.inner + name, shown, is_folder=True):
                cause = "git tracks it, but it is taken for a leftover of pip or an environment"
                fix = "rename it, or move the environment; or add it to the hook's `exclude`"
                self._problems.append(Code.NOT_SELECTED(shown, cause, fix))

    def _location(self, parent: Directory, name: str) -> Location:
        return parent.locate(name)

    def _entry(self, parent: Directory, name: str) -> SourceFile | Directory | None:
        """Return a folder's entry, or None if it is left out. The reason is recorded."""
        location, inner = self._location(parent, name), parent.inner + name
        path, display_path, _ = location
        try:
            status = os.stat(path, follow_symlinks=self._follows_links)
        except OSError as error:
            if not self._exclude.matches(inner, display_path, is_folder=False):
                self._problems.append(unreadable(display_path, error))
            return None
        is_folder = stat.S_ISDIR(status.st_mode) or (is_link(path, status) and os.path.isdir(path))
        # `.env` is also a usual name for a virtual environment, which needs no warning.
        is_venv = is_dotenv(name) and is_environment(path)
        entry = None
        if not is_venv and not self._exclude.matches(inner, display_path, is_folder):
            entry = self._wanted_entry(parent, name, status)
        if entry is None:
            self.withheld.append(path)
        return entry

    def _wanted_entry(
        self, parent: Directory, name: str, status: os.stat_result
    ) -> SourceFile | Directory | None:
        """Return an entry that the author has not excluded, or record why it may not ship."""
        location = self._location(parent, name)
        if is_dotenv(name):
            self._problems.append(secret_problem(location.display_path))
        elif is_link(location.path, status):
            self._leave_out_link(SourceFile(*location), os.readlink(location.path), parent)
        elif stat.S_ISDIR(status.st_mode):
            return Directory(*location, f"{parent.inner}{name}/")
        elif not stat.S_ISREG(status.st_mode):
            cause = "it is a socket, pipe or device, so it is left out"
            fix = "delete it, or add it to the hook's `exclude`"
            self._problems.append(Code.SPECIAL_FILE(location.display_path, cause, fix))
        elif self._ships(file := source_file(*location, status), parent, name):
            return file if is_skill_file(name) else self._limit_cached_content(file)
        return None

    def _limit_cached_content(self, file: SourceFile) -> SourceFile:
        self._small_bytes += len(file.content or b"")
        return file if self._small_bytes <= limits.CACHED_BYTES else file._replace(content=None)

    def _selects(self, file: SourceFile) -> bool:
        return self._rules.selects(file)

    def _ships(self, file: SourceFile, parent: Directory, name: str) -> bool:
        if not self._passes_secret_check(file):
            return False
        if not self._selects(file):
            is_loss = self._rules.is_meant_to_ship(file)
            ignored = self._ignored_but_tracked if is_loss else self._ignored
            ignored.add(parent, name)
        elif file.content is None and not os.access(file.path, os.R_OK):
            denied = PermissionError(0, "Permission denied")
            self._problems.append(unreadable(file.display_path, denied))
        elif not is_skill_file(name) and (target := link_as_text(file, self._rules.tracked)):
            self._leave_out_link(file, target, parent)
        else:
            return True
        return False

    def _leave_out_link(self, link: SourceFile, target: str, parent: Directory) -> None:
        from hatch_skills._discovery.scan.link_advice import link_problem

        self._links[link.path] = link_problem(link, target, parent)
        # To git a link is a file, but a pattern of Hatch for a folder covers a link to one.
        as_folder = link._replace(manifest_source=f"{link.manifest_source}/")
        is_excluded = self._rules.dropped_by(as_folder) is DroppedBy.HATCH
        if is_excluded or not self._rules.is_meant_to_ship(link):
            self.excuse_link(link.path)

    def _passes_secret_check(self, file: SourceFile) -> bool:
        paths = link_and_target(file.path) if self._follows_links else [file.path]
        if any(is_dotenv(os.path.basename(path)) for path in paths):
            self._problems.append(secret_problem(file.display_path))
            return False
        has_credentials = any(is_credential(path, file.content) for path in paths)
        if has_credentials and not self._rules.is_artifact(file):
            self._credentials[file.path] = file
            return False
        return True


def source_file(path: str, display_path: str, source: str, status: os.stat_result) -> SourceFile:
    size, content = status.st_size, None
    if stat.S_ISREG(status.st_mode) and size <= limits.SMALL_FILE_BYTES:
        with suppress(OSError), open(path, "rb", buffering=0) as stream:
            content = stream.readall()
    file = SourceFile(path, display_path, source, size, status.st_mtime_ns, False, content)
    # Windows has no executable bit, but the wheel may be installed on another system.
    is_executable = file.read(2) == b"#!" if os.name == "nt" else status.st_mode & stat.S_IXUSR
    return file._replace(executable=True) if is_executable else file


def secret_problem(display_path: str, source: str = "", table: str | None = None) -> Problem:
    """Report a secret. If `artifacts` in `table` can ship it, `source` is its project path."""
    fix = "move it out of the skills folder, or end its name with .example if it is a template"
    if source and table:
        fix += f"; {how_to_ship(source, table)}"
    return Code.SECRET_FILE(display_path, "it may hold secrets, so it is left out", fix)


def _too_big(skill: Directory, limit: str) -> FatalProblemError:
    fix = "move what the model does not need out of it, or list that in the hook's `exclude`"
    cause = f"the skill is over the limit of {limit}"
    return FatalProblemError(Code.LIMIT(skill.display_path, cause, fix))
