"""Opens a wheel or an sdist from any backend. Nothing in it is run."""

import zipfile
from collections.abc import Callable, Mapping
from email import message_from_string
from pathlib import Path
from tempfile import TemporaryDirectory

from hatch_skills._cli.sources import unpack
from hatch_skills._cli.sources.projects import discover_untrusted
from hatch_skills._cli.sources.skills import Source
from hatch_skills._discovery.project.tree import FileTree, parent
from hatch_skills._discovery.results import FileRules, Report, SourceFile
from hatch_skills._discovery.survey import survey
from hatch_skills._model import limits
from hatch_skills._model.manifest import MANIFEST_NAME
from hatch_skills._model.names import ancestors, is_skill_file, join, to_os
from hatch_skills._model.problems import Code, FatalProblemError, Problem
from hatch_skills._runtime.built import BuiltBundle
from hatch_skills.exceptions import SkillError

FileTest = Callable[[SourceFile], bool]
Members = Mapping[str, zipfile.ZipInfo]


def is_archive(path: Path) -> bool:
    return path.name.endswith((".whl", ".zip", ".pyz", ".tar.gz")) and path.is_file()


def open_archive(
    path: Path, *, with_unlisted: bool = False, is_artifact: FileTest = lambda file: False
) -> Source:
    """Open the skills that a wheel's manifests list or, if it has none, each of its `SKILL.md`.

    `with_unlisted` opens both kinds. `is_artifact` tells the secrets that are meant to ship.
    """
    scratch = TemporaryDirectory(prefix="hatch-skills-", ignore_cleanup_errors=True)
    root = Path(scratch.name).resolve()
    try:
        if path.name.endswith(".tar.gz"):
            source = _open_sdist(path, root, is_artifact)
        else:
            source = _open_wheel(path, root, with_unlisted, is_artifact)
    except FatalProblemError as fatal:
        source = Source(str(path), [], Report([], [fatal.problem], root))
    source.scratch = scratch
    return source


def _open_wheel(path: Path, root: Path, with_unlisted: bool, is_artifact: FileTest) -> Source:
    try:
        wheel = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise SkillError(f"{path} is not a readable wheel: {error}. Build it again.") from None
    members = unpack.wheel_members(wheel)
    metadata = unpack.core_metadata(wheel, members)
    tree, built = FileTree(members), _bundles(wheel, members)
    homes = {parent(each) for each in tree.skills() if not tree.lacks_own_folder(each)}
    places = {place for bundle in built for place in _places(bundle)}
    unpack.require_safe(_below(members, places), homes)
    unlisted = [each for each in tree.skills() if not _is_known(each, built)]
    if built and not (with_unlisted and unlisted):
        source = Source(str(path), built)
    else:
        tops = {top for each in unlisted if (top := tree.skills_folder(each)) is not None}
        shared = (folder for top in tops for folder in tree.shared_folders(top))
        needed = _below(members, {*unlisted, *homes.intersection(map(parent, unlisted)), *shared})
        unpack.require_safe(needed, homes)
        unpack.unpack_wheel(wheel, needed, root)
        report = survey(
            root,
            tree,
            unlisted,
            FileRules(is_artifact=is_artifact),
            str(message_from_string(metadata).get("Requires-Python", "")),
        )
        if not built and not unlisted:
            fix = "tell your build backend to ship the skills folder as package data"
            report.problems.append(Code.NO_SKILLS(".", "the wheel has no SKILL.md", fix))
        source = Source.of_report(str(path), _as_shipped(report), built)
    source.members, source.core_metadata = members, metadata
    return source.importing_from(path)


def _open_sdist(path: Path, root: Path, is_artifact: FileTest) -> Source:
    links = unpack.unpack_sdist(path, root)
    if not (root / "PKG-INFO").is_file():
        cause = "it has no PKG-INFO in its top folder, so it is no sdist"
        raise FatalProblemError(Code.BAD_ARCHIVE(path.name, cause, "give a wheel or an sdist"))
    report = discover_untrusted(root, is_artifact)
    tree, folders = FileTree.of_folder(root), [f for each in report.bundles for f in each.folders]
    for link in links:
        is_in_skill = any((root / to_os(link)).is_relative_to(folder) for folder in folders)
        is_main = is_skill_file(link.rpartition("/")[2]) and tree.is_in_package(link)
        if is_in_skill or (is_main and tree.is_for_release(link)):
            raise unpack.link_error(link)
    source = Source.of_report(str(path), _as_shipped(report))
    with open(root / "PKG-INFO", encoding="utf-8", errors="replace") as stream:
        source.members, source.core_metadata = set(tree.paths), stream.read(limits.METADATA_BYTES)
    return source.importing_from(root / "src", root)


def _bundles(wheel: zipfile.ZipFile, members: Members) -> list[BuiltBundle]:
    manifests = {p: each for p, each in members.items() if p.endswith(f"/{MANIFEST_NAME}")}
    bundles: list[BuiltBundle] = []
    for path in sorted(manifests, key=lambda path: (len(path), path)):
        # A skill may have a file of that name too.
        if all(_places(bundle).isdisjoint(ancestors(path)) for bundle in bundles):
            unpack.require_safe({path: manifests[path]}, ())
            folder = parent(path)
            bundles.append(BuiltBundle(folder.replace("/", "."), zipfile.Path(wheel, f"{folder}/")))
    return bundles


def _places(bundle: BuiltBundle) -> set[str]:
    return {join(*str(bundle.package).split("."), place) for place in bundle.places()}


def _is_known(skill: str, bundles: list[BuiltBundle]) -> bool:
    """Whether the hook has seen a skill: it listed it, or shipped it as a plain file."""
    return any(not _places(bundle).isdisjoint(ancestors(skill)) for bundle in bundles)


def _below(members: Members, paths: set[str]) -> Members:
    return {
        path: member
        for path, member in members.items()
        if path in paths or not paths.isdisjoint(ancestors(path))
    }


def _as_shipped(report: Report) -> Report:
    """A secret that discovery would leave out of an archive is in this one."""

    def shipped(problem: Problem) -> Problem:
        if problem.code != Code.SECRET_FILE.code:
            return problem
        fix = "keep it out of the build. If the archive was published, replace those secrets"
        return Code.SECRET_SHIPPED(problem.path, "it may hold secrets, and is in the archive", fix)

    return report._replace(problems=list(map(shipped, report.problems)))
