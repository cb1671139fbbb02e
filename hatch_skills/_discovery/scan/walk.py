"""Lists the files under a skills folder that may ship, and says why the others may not."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hatch_skills._discovery.results import FileRules, SourceFile, unreadable
from hatch_skills._discovery.scan.file_names import name_problem
from hatch_skills._discovery.scan.gitignore import Patterns
from hatch_skills._discovery.scan.ignored import how_to_ship, not_selected
from hatch_skills._discovery.scan.junk import (
    files_below,
    is_environment,
    is_junk,
    outside_environment,
)
from hatch_skills._discovery.scan.links import RESTORE_LINK, is_link, link_and_target, link_as_text
from hatch_skills._discovery.scan.secrets import is_credential, is_dotenv, is_secret
from hatch_skills._model import limits
from hatch_skills._model.names import from_os, is_skill_file, to_os
from hatch_skills._model.problems import Code, FatalProblemError, Problem

_OR_EXCLUDE = "or add it to the hook's `exclude`"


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
            os.path.join(self.path, to_os(name)),
            f"{self.display_path}/{name}" if self.display_path else name,
            f"{self.manifest_source}/{name}" if self.manifest_source else name,
        )


class Listing(NamedTuple):
    files: dict[str, SourceFile]
    directories: dict[str, Directory]
    left_out: list[str]
    env_files: dict[str, SourceFile]
    """The `*.env` files that are left out only because of their name."""


class Walker:
    """Lists directories, and collects a problem for each entry that it leaves out."""

    _follows_links = False

    def __init__(self, rules: FileRules | None = None, exclude: Iterable[str] = ()) -> None:
        self.withheld: list[str] = []
        """The absolute paths of the files that were left out, junk aside."""
        self._small_bytes = 0
        self._rules = rules or FileRules()
        self._exclude = Patterns(exclude)
        self._problems: list[Problem] = []
        self._credentials: dict[str, SourceFile] = {}
        self._unselected: dict[SourceFile, str] = {}
        self._shipping_directories: set[str] = set()

    def problems(self) -> list[Problem]:
        table = self._rules.artifacts_table
        credentials = (
            secret_problem(
                file.display_path, how_to_ship(file.manifest_source, table) if table else ""
            )
            for file in self._credentials.values()
        )
        unselected = not_selected(self._unselected, self._shipping_directories, table)
        return [*self._problems, *credentials, *unselected]

    def listing(self, directory: Directory) -> Listing:
        listing = Listing({}, {}, [], {})
        siblings: dict[str, str] = {}
        for name in map(from_os, self._names_in(directory)):
            entry = self._entry(directory, name)
            if entry and (problem := name_problem(name, entry.display_path, siblings)):
                self._problems.append(problem)
                entry = None if problem.severity == "error" else entry
            if entry is None:
                listing.left_out.append(name)
                file = self._credentials.get(self._location(directory, name).path)
                if file and name.lower().endswith(".env"):
                    listing.env_files[name] = file
            elif isinstance(entry, Directory):
                listing.directories[name] = entry
            else:
                listing.files[name] = entry
        if listing.files:
            self._shipping_directories.add(directory.display_path)
        return listing

    def skill_tree(self, top: Directory, listing: Listing) -> Listing:
        """Return every file at or below a listed folder, by its path inside that folder."""
        tree = Listing({}, {}, [], {})
        size = 0
        pending = [("", listing)]
        while pending:
            prefix, listing = pending.pop()
            for name, file in listing.files.items():
                tree.files[prefix + name] = file
                size += file.size
            for name, file in listing.env_files.items():
                tree.env_files[prefix + name] = file
            if len(tree.files) > limits.SKILL_FILES:
                raise _too_big(top, f"{limits.SKILL_FILES:,} files")
            if size > limits.SKILL_BYTES:
                raise _too_big(top, f"{limits.SKILL_BYTES >> 30} GiB")
            if listing.directories and prefix.count("/") >= limits.FOLDER_LEVELS:
                raise _too_big(top, f"{limits.FOLDER_LEVELS} folders deep")
            for name, directory in listing.directories.items():
                pending.append((f"{prefix}{name}/", self.listing(directory)))
        return tree

    def release(self, file: SourceFile) -> bool:
        """Let a file of `Listing.env_files` ship after all, unless git or `exclude` drops it."""
        if not self._rules.selects(file):
            return False
        del self._credentials[file.path]
        self.withheld.remove(file.path)
        return True

    def withhold_secrets(self, folder: Directory, skipped: Iterable[str]) -> None:
        """Withhold the secrets in a folder that Hatch ships, except below the `skipped` folders."""
        starts = tuple(os.path.join(each, "") for each in skipped)
        for path in files_below(Path(folder.path)):
            on_disk, shown = (
                os.path.join(folder.path, *to_os(path).split("/")),
                f"{folder.display_path}/{path}",
            )
            if not on_disk.startswith(starts) and os.path.isfile(on_disk) and is_secret(on_disk):
                file = source_file(on_disk, shown, shown, os.stat(on_disk))
                if not (
                    self._rules.selects(file)
                    and self._passes_secret_check(file, os.path.basename(on_disk))
                ):
                    self.withheld.append(on_disk)

    def _names_in(self, directory: Directory) -> Iterable[str]:
        try:
            names = sorted(os.listdir(directory.path))
        except OSError as error:
            raise FatalProblemError(unreadable(directory.display_path, error)) from None
        if not names and os.path.normpath(directory.path) in self._rules.submodules:
            self._problems.append(_unfetched(directory))
        return self._without_junk(directory, names)

    def _without_junk(self, directory: Directory, names: list[str]) -> Iterable[str]:
        names = outside_environment(directory.path, names) if directory.inner else names
        return (name for name in names if not is_junk(name))

    def _location(self, parent: Directory, name: str) -> Location:
        return parent.locate(name)

    def _entry(self, parent: Directory, name: str) -> SourceFile | Directory | None:
        """Return a folder's entry, or None if it is left out. The reason is recorded."""
        location, inner = self._location(parent, name), parent.inner + name
        path, display_path, _ = location
        try:
            status = os.stat(path, follow_symlinks=self._follows_links)
        except OSError as error:
            if not self._exclude.decide(inner, is_folder=False):
                self._problems.append(unreadable(display_path, error))
            return None
        is_folder = stat.S_ISDIR(status.st_mode) or (is_link(path, status) and os.path.isdir(path))
        if self._exclude.decide(inner, is_folder) or (is_dotenv(name) and is_environment(path)):
            pass  # Excluded by the author, or a virtual environment called .env: no warning.
        elif problem := _reason_to_leave_out(name, location, status):
            self._problems.append(problem)
        elif is_folder:
            return Directory(*location, f"{inner}/")
        elif self._ships(file := source_file(*location, status), inner):
            return file if is_skill_file(name) else self._limit_cached_content(file)
        self.withheld.append(path)
        return None

    def _limit_cached_content(self, file: SourceFile) -> SourceFile:
        self._small_bytes += len(file.content or b"")
        return file if self._small_bytes <= limits.CACHED_BYTES else file._replace(content=None)

    def _selects(self, file: SourceFile) -> bool:
        return self._rules.selects(file)

    def _ships(self, file: SourceFile, inner: str) -> bool:
        name = inner.rpartition("/")[2]
        if not self._passes_secret_check(file, name):
            return False
        if not self._selects(file):
            self._unselected[file] = inner
        elif file.content is None and not os.access(file.path, os.R_OK):
            denied = PermissionError(0, "Permission denied")
            self._problems.append(unreadable(file.display_path, denied))
        elif not is_skill_file(name) and (target := link_as_text(file)):
            cause = f"it is a link to {target} that git checked out as text, so it is left out"
            self._problems.append(
                Code.SYMLINK(file.display_path, cause, f"{RESTORE_LINK}, {_OR_EXCLUDE}")
            )
        else:
            return True
        return False

    def _passes_secret_check(self, file: SourceFile, name: str) -> bool:
        paths = link_and_target(file.path) if self._follows_links else [file.path]
        if is_dotenv(name) or any(is_dotenv(os.path.basename(path)) for path in paths):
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


def _reason_to_leave_out(name: str, location: Location, status: os.stat_result) -> Problem | None:
    path, display_path, _ = location
    if is_dotenv(name):
        return secret_problem(display_path)
    if is_link(path, status):
        cause = "symbolic links are never followed, so it is left out"
        return Code.SYMLINK(display_path, cause, f"{RESTORE_LINK}, {_OR_EXCLUDE}")
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        cause = "it is a socket, pipe or device, so it is left out"
        return Code.SPECIAL_FILE(display_path, cause, f"delete it, {_OR_EXCLUDE}")
    return None


def secret_problem(display_path: str, way_to_ship: str = "") -> Problem:
    fix = "move it out of the skills folder, or end its name with .example if it is a template"
    if way_to_ship:
        fix += f"; {way_to_ship}"
    return Code.SECRET_FILE(display_path, "it may hold secrets, so it is left out", fix)


def _unfetched(directory: Directory) -> Problem:
    cause = "this git submodule was never fetched, so nothing of it ships"
    fix = "run `git submodule update --init`, in CI too"
    return Code.UNFETCHED_SUBMODULE(directory.display_path, cause, fix)


def _too_big(skill: Directory, limit: str) -> FatalProblemError:
    fix = "move what the model does not need out of it, or list that in the hook's `exclude`"
    cause = f"the skill is over the limit of {limit}"
    return FatalProblemError(Code.LIMIT(skill.display_path, cause, fix))
