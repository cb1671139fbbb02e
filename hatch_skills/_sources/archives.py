"""Opens a wheel or an sdist from any backend. Nothing in it is run."""

import os
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from email import message_from_string
from pathlib import Path
from tempfile import TemporaryDirectory

from hatch_skills._discovery import unpack
from hatch_skills._discovery.project.config import uses_hatch_skills
from hatch_skills._discovery.project.guarded import (
    guarded_folders,
    has_credentials,
    has_dotenv_name,
    inside_guarded,
)
from hatch_skills._discovery.project.tree import FileTree
from hatch_skills._discovery.results import FileRules, Report, SourceFile
from hatch_skills._discovery.scan.git import PKG_INFO, is_sdist
from hatch_skills._discovery.survey import (
    file_at,
    find_skills,
    flat_folders,
    group_skills,
    is_packaged,
    own_path,
    survey,
)
from hatch_skills._discovery.unpack import Wheel
from hatch_skills._model import limits
from hatch_skills._model.manifest import MANIFEST_NAME
from hatch_skills._model.names import ancestors, join, parent
from hatch_skills._model.problems import Code, FatalProblemError, Problem, sorted_problems
from hatch_skills._runtime.built import BuiltBundle
from hatch_skills._sources.projects import discover_untrusted
from hatch_skills._sources.source import Archive, Source, bundles_of

FileTest = Callable[[SourceFile], bool]

_MARK_OF_A_BUILD = re.compile(rf"\A[^/]+\.dist-info/|/{re.escape(MANIFEST_NAME)}\Z")


def is_archive(path: Path) -> bool:
    """Whether a path is a wheel, an sdist or a zipped application, and no zip of skills."""
    is_named = path.name.endswith((".whl", ".zip", ".pyz", ".tar.gz"))
    return is_named and path.is_file() and not is_upload(path)


def is_upload(path: Path) -> bool:
    """Whether a path is a zip of skills, which has neither a manifest nor a `.dist-info`."""
    if path.suffix.lower() not in (".zip", ".skill") or not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return True  # Reading it as an upload says what is wrong.
    return not any(map(_MARK_OF_A_BUILD.search, names))


def open_archive(
    path: Path, *, for_check: bool = False, is_artifact: FileTest = lambda file: False
) -> Source:
    """Open an archive's skills: from its manifests or, if it has none, by searching its files.

    With `for_check`, skills that no manifest lists are opened too, the whole wheel is tested for
    damage, and a secret is an error unless `is_artifact` says that it is meant to ship.
    """
    scratch = TemporaryDirectory(prefix="hatch-skills-", ignore_cleanup_errors=True)
    archive = Archive(path.name.endswith(".tar.gz"), scratch)
    try:
        if archive.is_sdist:
            return _open_sdist(path, archive, for_check, is_artifact)
        return _open_wheel(path, archive, for_check, is_artifact)
    except FatalProblemError as fatal:
        return Source(str(path), [], Report([], [fatal.problem], archive.root), archive=archive)


def _open_wheel(path: Path, archive: Archive, for_check: bool, is_artifact: FileTest) -> Source:
    wheel = Wheel(path)
    metadata, built = wheel.core_metadata(), _bundles(wheel)
    tree = FileTree.of_folder(archive.root, wheel.members)
    own_paths = {own_path(tree, each) for each in tree.packaged_skills()}
    listed_folders = _wheel_folders(built)
    wheel.require_safe(_files_at(tree, listed_folders), own_paths)
    report = None
    if for_check or not built:
        needed = _files_to_read(tree, listed_folders) - _listed_files(built)
        wheel.require_safe(needed, own_paths)
        wheel.unpack(needed, archive.root)
        report = _survey_unlisted(archive.root, tree, built, metadata, is_artifact)
        if for_check:
            wheel.require_intact()
            report = _with_shipped_secrets(report, tree, is_artifact, listed_folders, needed)
        report = report if report.bundles or report.problems else None
    bundles = [*built, *(bundles_of(report, str(path)) if report else [])]
    archive = archive._replace(members=wheel.members, open=wheel.open, core_metadata=metadata)
    roots = [path.absolute() / folder for folder in wheel.import_roots()]
    return Source(str(path), bundles, report, roots, archive=archive)


def _survey_unlisted(
    root: Path, tree: FileTree, built: list[BuiltBundle], metadata: str, is_artifact: FileTest
) -> Report:
    """Read and check the skills of an unpacked wheel that no manifest lists."""
    found, listed_folders = find_skills(tree), _wheel_folders(built)
    unlisted = [each for each in found if listed_folders.isdisjoint(ancestors(each))]
    python = str(message_from_string(metadata).get("Requires-Python", ""))
    report = survey(root, tree, found, unlisted, FileRules(is_artifact=is_artifact), python)
    if not built and not unlisted:
        fix = "tell your build backend to ship the skills folder as package data"
        report.problems.append(Code.NO_SKILLS(".", "the wheel has no skill", fix))
    return report


def _open_sdist(path: Path, archive: Archive, for_check: bool, is_artifact: FileTest) -> Source:
    root = archive.root
    files, links = unpack.unpack_sdist(path, root)
    if not is_sdist(root):
        cause = f"it has no {PKG_INFO} in its top folder, so it is no sdist"
        raise FatalProblemError(Code.BAD_ARCHIVE(path.name, cause, "give a wheel or an sdist"))
    tree, report = FileTree.of_folder(root, files), discover_untrusted(root, is_artifact)
    _refuse_links(links, tree, report)
    if for_check:
        report = _with_shipped_secrets(report, tree, is_artifact, (), files)
    with open(root / PKG_INFO, encoding="utf-8", errors="replace") as stream:
        metadata = stream.read(limits.METADATA_BYTES)
    archive = archive._replace(
        members=files, open=lambda path: (root / path).open("rb"), core_metadata=metadata
    )
    bundles = bundles_of(report, str(path))
    return Source(str(path), bundles, report, [root / "src", root], archive=archive)


def _refuse_links(links: list[str], tree: FileTree, report: Report) -> None:
    """Raise if an sdist has a link among its skills, because the linked file is missing from it.

    Without the hook, only links inside a skill or a shared folder count.
    """
    folders = set(_folders(report))
    owned = {own_path(tree, each) for each in tree.packaged_skills()}
    owned.update(shared for folder in folders for shared in tree.shared_folders(folder))
    has_hook = uses_hatch_skills(report.root)
    for link in links:
        above = {link, *ancestors(link)}
        is_in_skill = above & folders and (has_hook or above & owned)
        is_main = is_packaged(link) and tree.is_in_package(link)
        if is_in_skill or (is_main and tree.is_for_release(link)):
            raise unpack.link_error(link)


def _bundles(wheel: Wheel) -> list[BuiltBundle]:
    manifests = [path for path in wheel.members if path.endswith(f"/{MANIFEST_NAME}")]
    bundles: list[BuiltBundle] = []
    folders: set[str] = set()
    for path in sorted(manifests, key=lambda path: (len(path), path)):
        if folders.isdisjoint(ancestors(path)):  # A skill may have a file of that name too.
            wheel.require_safe([path], ())
            bundles.append(BuiltBundle(parent(path).replace("/", "."), wheel.folder_of(path)))
            folders |= _wheel_folders(bundles[-1:])
    return bundles


def _wheel_folders(bundles: list[BuiltBundle]) -> set[str]:
    folders: set[str] = set()
    for bundle in bundles:
        package = str(bundle.package).replace(".", "/")
        folders.update(join(package, folder) for folder in bundle.skills_folders())
    return folders


def _listed_files(bundles: list[BuiltBundle]) -> set[str]:
    """Return the paths of the files that the hook has checked, and that `verify` covers."""
    listed: set[str] = set()
    for bundle in bundles:
        listed.update(map(bundle.wheel_path, bundle.shared_and_module_files().listing()))
        for skill in bundle.markdown_skills.values():
            main = bundle.wheel_path(bundle.main_file(skill.name))
            listed |= {main, *(f"{parent(main)}/{path}" for path in skill.files)}
    return listed


def _files_to_read(tree: FileTree, listed_folders: set[str]) -> set[str]:
    """Return the files of every folder that may hold skills, judging by paths alone."""
    packaged = tree.packaged_skills()
    folders = flat_folders(tree, packaged)
    with_pages = {parent(path) for path in tree.paths if path.lower().endswith((".md", ".py"))}
    parts = (part for group in group_skills(tree, packaged) for part in group.parts)
    guarded = guarded_folders(tree, listed_folders)
    return _files_at(tree, {*guarded, *parts, *(folders & with_pages)})


def _files_at(tree: FileTree, paths: Iterable[str]) -> set[str]:
    return {file for path in paths for file in tree.at(path)}


def _folders(report: Report) -> Iterator[str]:
    """Yield the paths in the archive of the folders that were read."""
    for folder in (each for bundle in report.bundles for each in bundle.folders):
        yield os.path.relpath(folder, report.root).replace(os.sep, "/")


def _with_shipped_secrets(
    report: Report,
    tree: FileTree,
    is_artifact: FileTest,
    listed_folders: Collection[str],
    unchecked: Collection[str],
) -> Report:
    """Add an error for each secret of a skill, even if reading skipped it as junk.

    `unchecked` has the files that are on disk, and that no manifest lists.
    """
    admitted: set[str] = set()
    for bundle in report.bundles:
        admitted.update(file.path for file in bundle.contents.source_files())
    guarded = guarded_folders(tree, [*listed_folders, *_folders(report)])
    secrets, others = set(), []
    for problem in report.problems:
        if problem.code == Code.SECRET_FILE.code:
            secrets.add(problem.path)
        else:
            others.append(problem)
    for path in unchecked:
        # A folder called `.env` has one message for all its files.
        is_known = tree.on_disk(path) in admitted or not secrets.isdisjoint(ancestors(path))
        if not is_known and _is_secret(tree, path, guarded, is_artifact):
            secrets.add(path)
    return report._replace(problems=sorted_problems([*others, *map(_secret_shipped, secrets)]))


def _is_secret(tree: FileTree, path: str, guarded: set[str], is_artifact: FileTest) -> bool:
    on_disk, inner = tree.on_disk(path), inside_guarded(path, guarded)
    # In `._name` macOS keeps a file's attributes, and none of its content.
    if not inner or os.path.basename(path).startswith("._"):
        return False
    if has_dotenv_name(inner, on_disk):
        return True
    return has_credentials(on_disk) and not is_artifact(file_at(tree, path))


def _secret_shipped(path: str) -> Problem:
    fix = "keep it out of the build. If the archive was published, replace those secrets"
    return Code.SECRET_SHIPPED(path, "it may hold secrets, and is in the archive", fix)
