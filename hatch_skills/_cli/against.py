"""Compares an archive with the project that it was built from."""

import filecmp
import os
from collections.abc import Callable, Iterator

from hatch_skills._cli.sources.skills import Source
from hatch_skills._discovery.results import BundleContents, SourceFile
from hatch_skills._model.names import portable_path
from hatch_skills._model.problems import Code, Problem

_FIX = "tell your build backend to ship it as package data, in the sdist too"


def ships_too(project: Source) -> Callable[[SourceFile], bool]:
    """Return a test for an archive's files that the project means to ship, secrets or not."""
    own = [file.path for contents in _contents(project) for file in contents.source_files()]

    def is_meant(file: SourceFile) -> bool:
        name = os.path.basename(file.path)
        namesakes = (path for path in own if os.path.basename(path) == name)
        return any(filecmp.cmp(path, file.path, shallow=False) for path in namesakes)

    return is_meant


def not_shipped(project: Source, archive: Source) -> Iterator[Problem]:
    """Yield a problem for each skill or file that the hook would ship and the archive lacks."""
    is_sdist = archive.label.endswith(".tar.gz")
    is_dropped = project.project.sdist_excludes if project.project and is_sdist else None
    for contents in _contents(project):
        for file, what in (*_missing_skills(contents, archive), *_missing_files(contents, archive)):
            if not (is_dropped and is_dropped(file)):
                yield Code.NOT_SHIPPED(file.display_path, f"{what} is not in the archive", _FIX)


def _missing_skills(contents: BundleContents, archive: Source) -> Iterator[tuple[SourceFile, str]]:
    shipped: dict[str, list[tuple[str, ...]]] = {}
    for each in filter(archive.is_rendered, archive.skills):
        shipped.setdefault(each.name, []).append(each.files)
    for skill in contents.skills:
        if skill.name in shipped:
            lacking = min(
                (skill.resources.keys() - files for files in shipped[skill.name]), key=len
            )
            yield from ((skill.resources[path], f"this file of {skill.name!r}") for path in lacking)
        elif not _has_file(archive, _with_its_folder(skill.file)):
            yield skill.file, f"the skill {skill.name!r}"


def _missing_files(contents: BundleContents, archive: Source) -> Iterator[tuple[SourceFile, str]]:
    listed = {name.rpartition(".")[2] for bundle in archive.bundles for name in bundle.modules}
    for module in contents.modules:
        if module.stem not in listed and not _has_file(archive, _with_its_folder(module.file)):
            yield module.file, "this module skill"
    for bundle_path, file in contents.shared_files().items():
        if not _has_file(archive, portable_path(bundle_path, contents.roots)):
            yield file, "this shared file"


def _has_file(archive: Source, end: str) -> bool:
    return any(f"/{member}".endswith(f"/{end}") for member in archive.members or ())


def _with_its_folder(file: SourceFile) -> str:
    return "/".join(file.display_path.split("/")[-2:])


def _contents(project: Source) -> list[BundleContents]:
    return [bundle.contents for bundle in project.report.bundles] if project.report else []
