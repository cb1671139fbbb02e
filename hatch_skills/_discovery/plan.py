"""Plans an archive: where each file lands, and which source files stay out."""

import hashlib
import os
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.project.outside import PLACE_FILE, place_in_repository
from hatch_skills._discovery.results import DiscoveredBundle, MarkdownSkill, SourceFile
from hatch_skills._model import manifest
from hatch_skills._model.files import FileInfo, measure_path
from hatch_skills._model.names import SKILL_FILE, is_shared


class PlannedFile(NamedTuple):
    content: SourceFile | bytes
    """The author's file, or bytes that are in no file."""
    info: FileInfo


@dataclass
class ArchivePlan:
    source_folders: list[str]
    sources: list[SourceFile]
    """The files that passed the checks. Nothing else under `source_folders` may ship."""
    withheld: set[str]
    """The absolute paths of what discovery left out."""
    files: dict[str, PlannedFile] = field(default_factory=dict)
    """By their path in the archive."""
    roots: list[str] = field(default_factory=list)
    """The folders of the wheel where skills land."""
    skill_folders: set[str] = field(default_factory=set)

    def add(self, path: str, content: SourceFile | bytes, executable: bool = False) -> FileInfo:
        if isinstance(content, bytes):
            info = FileInfo(len(content), executable, hashlib.sha256(content).hexdigest())
        else:
            size, digest = measure_path(content.path)
            info = FileInfo(size, content.executable, digest)
        self.files[path] = PlannedFile(content, info)
        return info


def plan_sdist(
    bundles: list[DiscoveredBundle],
    sdist_path: Callable[[str], str],
    project: Project,
) -> ArchivePlan:
    """Keep the author's files where they stand, so that the sdist builds the same wheel."""
    plan = plan_nothing(bundles)
    plan.sources = []
    for file in (file for bundle in bundles for file in bundle.own_files()):
        if project.sdist_excludes and project.sdist_excludes(file):
            plan.withheld.add(file.path)
            continue
        path = sdist_path(file.manifest_source.replace("/", os.sep)).replace(os.sep, "/")
        plan.files[path] = PlannedFile(file, FileInfo(file.size, file.executable))
        plan.sources.append(file)
    if place := place_in_repository(project):
        plan.add(sdist_path(os.path.normpath(PLACE_FILE)).replace(os.sep, "/"), place.encode())
        plan.withheld.add(os.path.normpath(project.root / PLACE_FILE))
    return plan


def plan_wheel(
    bundles: list[DiscoveredBundle], name: str, version: str, indexes: Mapping[str, bytes | None]
) -> ArchivePlan:
    """Put each package's skills into its target folder, and its manifest beside that.

    `indexes` has the search indexes to ship, by package.
    """
    plan = plan_nothing(bundles)
    for bundle in bundles:
        package = bundle.package.replace(".", "/")
        root, contents = f"{package}/{bundle.target}", bundle.contents
        plan.roots.append(root)
        extras = {path: plan.add(f"{root}/{path}", file) for path, file in contents.extras}
        entries = [_add_skill(plan, skill, f"{root}/{skill.name}") for skill in contents.skills]
        for stem, literals, file in contents.modules:
            info = plan.add(f"{root}/{stem}.py", file)
            entries.append(manifest.module_entry(file.manifest_source, stem, literals, info))
        if entries:
            head = {"distribution": {"name": name, "version": version}, "root": bundle.target}
            if index := indexes.get(bundle.package):
                info = plan.add(f"{package}/{manifest.INDEX_NAME}", index)
                head["search_index"] = manifest.describe_file(info) | {"crc32": zlib.crc32(index)}
            shared = {path: info for path, info in extras.items() if is_shared(path)}
            plan.add(f"{package}/{manifest.MANIFEST_NAME}", manifest.dump(head, entries, shared))
    return plan


def plan_nothing(bundles: list[DiscoveredBundle]) -> ArchivePlan:
    """Return a plan that adds no file and only withholds, as an editable wheel needs."""
    return ArchivePlan(
        source_folders=[folder for bundle in bundles for folder in bundle.folders],
        sources=[file for bundle in bundles for file in bundle.contents.source_files()],
        withheld={path for bundle in bundles for path in bundle.contents.withheld},
    )


def _add_skill(plan: ArchivePlan, skill: MarkdownSkill, folder: str) -> manifest.Entry:
    plan.skill_folders.add(folder)
    # The digest is of the bytes that were checked, so the audit sees any later edit.
    info = plan.add(main := f"{folder}/{SKILL_FILE}", skill.content, skill.file.executable)
    if not skill.rewritten:
        plan.files[main] = PlannedFile(skill.file, info)
    listing = {path: plan.add(f"{folder}/{path}", file) for path, file in skill.resources.items()}
    source = skill.file.manifest_source
    return manifest.markdown_entry(
        skill.kind, source, skill.frontmatter, {SKILL_FILE: info} | listing
    )
