"""Plans an archive: the path of each file in it, and the source files that must stay out."""

import hashlib
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.project.outside import PROJECT_PATH_FILE, path_in_repository
from hatch_skills._discovery.results import BundleContents, DiscoveredBundle, SourceFile
from hatch_skills._model import manifest
from hatch_skills._model.files import FileInfo, measure_path
from hatch_skills._model.names import (
    SKILL_FILE,
    ancestors,
    basename,
    is_skill_file,
    parent,
    with_ancestors,
)
from hatch_skills._model.problems import Code, Problem


class PlannedFile(NamedTuple):
    content: SourceFile | bytes
    """The author's file, or bytes that the build generated."""
    info: FileInfo


@dataclass
class ArchivePlan:
    source_folders: list[str] = field(default_factory=list)
    sources: list[SourceFile] = field(default_factory=list)
    """The files that passed the checks. Nothing else under `source_folders` may ship."""
    withheld: set[str] = field(default_factory=set)
    """The absolute paths of the files and folders that discovery left out."""
    passed_over: set[str] = field(default_factory=set)
    """The absolute paths of the forced files that must stay out of the skills folders only."""
    excluded: set[str] = field(default_factory=set)
    """The files of `passed_over` that the hook's `exclude` drops."""
    wheel_roots: set[str] = field(default_factory=set)
    """The paths of the skills folders in the wheel."""
    files: dict[str, PlannedFile] = field(default_factory=dict)
    """The files to add, by their path in the archive."""
    is_wheel: bool = False
    """Whether the archive is a wheel that gets the skills, and no sdist or editable wheel."""
    skill_folders: set[str] = field(default_factory=set)
    only_in_wheel: list[str] = field(default_factory=list)
    """In an sdist's plan, the withheld files that a wheel built from the project would have."""

    def add(self, path: str, content: bytes) -> FileInfo:
        info = _described(content)
        self.files[path] = PlannedFile(content, info)
        return info

    def claims(self, path: str) -> bool:
        """Whether another file at this path would collide with a planned file or skill folder."""
        return (
            path in self.files
            or path in self._folders
            or any(each in self.skill_folders or each in self.files for each in ancestors(path))
        )

    def unlisted_skills(self, paths: Iterable[str]) -> Iterator[Problem]:
        """Report each `SKILL.md` that is in a skills folder of the wheel but not in the plan."""
        if not self.is_wheel:
            return
        for path in paths:
            root, _, name = parent(path).rpartition("/")
            is_ours = path in self.files or name.startswith(("_", "."))
            if is_skill_file(basename(path)) and root in self.wheel_roots and not is_ours:
                cause = (
                    "the wheel would have this skill and the manifest lack it, so nothing loads it"
                )
                yield Code.PATH_CLASH(path, cause, "add its folder to the hook's `paths`")

    @cached_property
    def _folders(self) -> set[str]:
        return with_ancestors(set(map(parent, self.files)))


def plan_sdist(
    bundles: list[DiscoveredBundle],
    sdist_path: Callable[[str], str],
    project: Project,
) -> ArchivePlan:
    """Plan an sdist that keeps the author's files in place, so that it builds the same wheel."""
    plan = plan_withholding_only(bundles)
    plan.sources = []
    for file, is_wanted in _sdist_candidates(project, bundles):
        if not is_wanted:
            plan.withheld.add(file.path)
            plan.only_in_wheel.append(file.path)
            continue
        path = sdist_path(file.manifest_source.replace("/", os.sep)).replace(os.sep, "/")
        plan.files[path] = PlannedFile(file, FileInfo(file.size, file.executable))
        plan.sources.append(file)
    if project_path := path_in_repository(project):
        path = sdist_path(os.path.normpath(PROJECT_PATH_FILE)).replace(os.sep, "/")
        plan.add(path, project_path.encode())
        plan.withheld.add(os.path.normpath(project.root / PROJECT_PATH_FILE))
    return plan


def _sdist_candidates(
    project: Project, bundles: list[DiscoveredBundle]
) -> Iterator[tuple[SourceFile, bool]]:
    """Yield the source of each file of the skills, and whether the sdist gets it."""
    excludes = project.sdist_excludes or (lambda file: False)
    for bundle in bundles:
        for file in bundle.own_files():
            yield file, not excludes(file)
        for file in project.forced_from_project(bundle):
            yield file, project.sdist_takes(file)


def outline_wheel(bundles: list[DiscoveredBundle]) -> ArchivePlan:
    """Plan the paths of a wheel's files. No file is read, so the plan has no digests."""
    plan = plan_withholding_only(bundles)
    plan.is_wheel = True
    for bundle in bundles:
        contents, package = bundle.contents, bundle.package.replace(".", "/")
        base = bundle.wheel_path("")
        plan.skill_folders.update(f"{base}/{contents.own_path(each)}" for each in contents.skills)
        for path, file in contents.files_by_path().items():
            plan.files[f"{base}/{path}"] = PlannedFile(file, FileInfo(file.size, file.executable))
        if not bundle.is_empty:
            plan.add(f"{package}/{manifest.MANIFEST_NAME}", b"")
        if bundle.wants_index and contents.skills:
            plan.add(f"{package}/{manifest.INDEX_NAME}", b"")
    return plan


def plan_wheel(
    bundles: list[DiscoveredBundle], name: str, version: str, indexes: Mapping[str, bytes | None]
) -> ArchivePlan:
    """Plan a wheel, with digests and manifests. `indexes` has the search indexes by package."""
    plan = outline_wheel(bundles)
    for bundle in bundles:
        infos, contents = _measure(plan, bundle), bundle.contents
        if bundle.is_empty:
            continue
        package = bundle.package.replace(".", "/")
        head = manifest.head(
            name, version, contents.roots if contents.keep_layout else bundle.target
        )
        if index := indexes.get(bundle.package):
            info = plan.add(f"{package}/{manifest.INDEX_NAME}", index)
            head["search_index"] = manifest.describe_file(info) | {"crc32": zlib.crc32(index)}
        shared = {path: infos[path] for path in contents.shared_files()}
        document = manifest.dump(head, _entries(contents, infos), shared)
        plan.add(f"{package}/{manifest.MANIFEST_NAME}", document)
    return plan


def plan_withholding_only(bundles: list[DiscoveredBundle]) -> ArchivePlan:
    """Return a plan that adds no file and only withholds, as an editable wheel needs."""
    plan = ArchivePlan()
    for bundle in bundles:
        plan.source_folders += bundle.folders
        plan.sources += bundle.contents.source_files()
        plan.withheld.update(bundle.contents.withheld)
        plan.passed_over.update(bundle.contents.passed_over)
        plan.excluded.update(bundle.contents.excluded)
        plan.wheel_roots.update(_wheel_roots(bundle))
    return plan


def _wheel_roots(bundle: DiscoveredBundle) -> list[str]:
    """Return the wheel paths of a bundle's skills folders, and of each skill that is in none."""
    contents, roots = bundle.contents, set(bundle.contents.roots)
    if not contents.keep_layout:
        return [bundle.wheel_path("")]
    own_paths = map(contents.own_path, contents.skills)
    alone = [path for path in own_paths if roots.isdisjoint(ancestors(path))]
    return [bundle.wheel_path(path) for path in [*roots, *alone]]


def _measure(plan: ArchivePlan, bundle: DiscoveredBundle) -> dict[str, FileInfo]:
    """Put the content and digest of a bundle's files into the plan. Return `FileInfo`s by path."""
    contents, base, infos = bundle.contents, bundle.wheel_path(""), {}
    checked, rewritten = contents.checked_content(), contents.rewritten()
    for bundle_path, file in contents.files_by_path().items():
        # The digest is of the bytes that were checked, so the audit sees any later edit.
        if (data := checked.get(bundle_path, file.content)) is not None:
            info = _described(data, file.executable)
        else:
            size, digest = measure_path(file.path)
            info = FileInfo(size, file.executable, digest)
        content = checked[bundle_path] if bundle_path in rewritten else file
        plan.files[f"{base}/{bundle_path}"], infos[bundle_path] = PlannedFile(content, info), info
    return infos


def _entries(contents: BundleContents, infos: Mapping[str, FileInfo]) -> Iterator[manifest.Entry]:
    for skill in contents.skills:
        files = {path: infos[f"{skill.folder}/{path}"] for path in skill.resources}
        files[SKILL_FILE] = infos[skill.bundle_path]
        source = skill.file.manifest_source
        entry = manifest.markdown_entry(skill.kind, source, skill.frontmatter, files)
        if contents.keep_layout:
            entry["path"] = skill.bundle_path
            if skill.rewritten:
                portable = _described(skill.content)
                entry["portable"] = manifest.describe_portable(skill.content, skill.body, portable)
        yield entry
    for stem, literals, file, bundle_path in contents.modules:
        entry = manifest.module_entry(file.manifest_source, stem, literals, infos[bundle_path])
        yield entry | {"path": bundle_path} if contents.keep_layout else entry


def _described(content: bytes, executable: bool = False) -> FileInfo:
    return FileInfo(len(content), executable, hashlib.sha256(content).hexdigest())
