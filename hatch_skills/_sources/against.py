"""Compares an archive with the project that it was built from."""

import filecmp
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from hatch_skills._discovery.project.tree import FileTree
from hatch_skills._discovery.results import DiscoveredBundle, MarkdownSkill, SourceFile
from hatch_skills._model import limits
from hatch_skills._model.files import measure, measure_path
from hatch_skills._model.names import basename, join, parent, portable_path
from hatch_skills._model.problems import Code, Problem
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.source_tree import SourceBundle
from hatch_skills._sources.source import Archive, Source

_SHIP_IT = "tell your build backend to ship it as package data, in the sdist too"
_BUILD_AGAIN = "build again, from a clean build folder, unless your build changes it on purpose"


class _WantedFile(NamedTuple):
    """A skill's main file, a module or a shared file that the archive should have."""

    file: SourceFile
    what: str
    paths: list[str]
    """The paths at which a backend would put the file, the likeliest first."""
    is_in_package: bool
    tail: str
    """The end of the file's path, which stays the same wherever its folder is put."""
    skill: MarkdownSkill | None = None


def shipped_by(project: Source) -> Callable[[SourceFile], bool]:
    """Return a test for whether an archive's file equals a file that the project means to ship."""
    own = [file.path for each in _bundles(project) for file in each.contents.source_files()]

    def is_meant(file: SourceFile) -> bool:
        name = os.path.basename(file.path)
        namesakes = (path for path in own if os.path.basename(path) == name)
        return any(filecmp.cmp(path, file.path, shallow=False) for path in namesakes)

    return is_meant


def compare(project: Source, source: Source) -> Iterator[Problem]:
    """Yield a problem for each file of the project that an archive lacks or has changed."""
    archive = source.archive
    if archive is None or archive.members is None:
        return
    is_dropped = project.project.sdist_excludes if project.project and archive.is_sdist else None
    wanted: list[_WantedFile] = []
    for bundle in _bundles(project):
        wanted += _wanted(bundle, project, archive)
    shipped = dict(_shipped_skills(source))
    pairs = _match_members(wanted, set(archive.members), shipped, archive.is_sdist)
    for number, each in enumerate(wanted):
        main = pairs.get(number)
        yield from _compare_files(each, main, archive, is_dropped)
        if each.skill and main in shipped:
            yield from _leftovers(each.skill, shipped[main], parent(main))


def _compare_files(
    wanted: _WantedFile,
    main: str | None,
    archive: Archive,
    is_dropped: Callable[[SourceFile], bool] | None,
) -> Iterator[Problem]:
    for file, what, member in _files(wanted, main, archive):
        if member is None and not (is_dropped and is_dropped(file)):
            yield Code.NOT_SHIPPED(file.display_path, f"{what} is not in the archive", _SHIP_IT)
        elif member and not _is_same(file, wanted.skill, archive, member):
            cause = f"the archive's {member} differs from {what}"
            yield Code.DIFFERS_FROM_SOURCE(file.display_path, cause, _BUILD_AGAIN)


def _wanted(bundle: DiscoveredBundle, project: Source, archive: Archive) -> Iterator[_WantedFile]:
    def wanted(file: SourceFile, bundle_path: str, what: str, tail: str = "") -> _WantedFile:
        parts = file.manifest_source.split("/")
        planned = [bundle.wheel_path(bundle_path)] if project.project else []
        # A wheel leaves out `src/` and the like.
        suffixes = ["/".join(parts[start:]) for start in range(max(len(parts) - 1, 1))]
        if bundle.package:  # But it leaves out no package.
            top = bundle.package.partition(".")[0]
            suffixes = [each for each in suffixes if top in each.split("/")] or suffixes
        paths = [file.manifest_source, *planned] if archive.is_sdist else [*planned, *suffixes]
        return _WantedFile(file, what, paths, bool(bundle.package), tail or "/".join(parts[-2:]))

    contents = bundle.contents
    for skill in contents.skills:
        main = wanted(skill.file, skill.bundle_path, f"the skill {skill.name!r}")
        yield main._replace(skill=skill)
    for module in contents.modules:
        yield wanted(module.file, module.bundle_path, "this module skill")
    for path, file in contents.shared_files().items():
        yield wanted(file, path, "this shared file", portable_path(path, contents.roots))


def _shipped_skills(source: Source) -> Iterator[tuple[str, Skill]]:
    """Yield each Markdown skill of an archive, with the path of its main file there."""
    for bundle in source.built:
        for name, skill in bundle.markdown_skills.items():
            yield bundle.wheel_path(bundle.main_file(name)), skill
    for found in (each for each in source.bundles if isinstance(each, SourceBundle)):
        for each in found.contents.skills:
            yield each.file.manifest_source, found.markdown_skills[each.name]


def _match_members(
    wanted: list[_WantedFile], members: set[str], shipped: dict[str, Skill], is_sdist: bool
) -> dict[int, str]:
    """Match each wanted file to its own archive member: by path, skill name, or end of path.

    The result is keyed by position in `wanted`.
    """
    stand_ins = _StandIns(members, shipped, is_sdist)
    ranks = range(max((len(each.paths) for each in wanted), default=0))
    ways: list[Callable[[_WantedFile], list[str]]] = [partial(_path_at, rank) for rank in ranks]
    pairs: dict[int, str] = {}
    for candidates in [*ways, stand_ins.namesakes, stand_ins.with_same_end]:
        for number, each in enumerate(wanted):
            free = [] if number in pairs else [m for m in candidates(each) if m in members]
            if free:
                pairs[number] = free[0]
                members.remove(free[0])
    return pairs


def _path_at(rank: int, wanted: _WantedFile) -> list[str]:
    return wanted.paths[rank : rank + 1]


class _StandIns:
    """Finds the members that may be a wanted file, which the backend has moved."""

    def __init__(self, members: set[str], shipped: dict[str, Skill], is_sdist: bool) -> None:
        self._tree = FileTree(members, str)
        self._shipped = shipped
        self._is_sdist = is_sdist
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        self._by_file_name: defaultdict[str, list[str]] = defaultdict(list)
        for main in sorted(shipped):
            self._by_name[shipped[main].name].append(main)
        for member in self._tree.paths:
            self._by_file_name[basename(member)].append(member)

    def namesakes(self, wanted: _WantedFile) -> list[str]:
        """Return the main files of the skills with the wanted name, the most complete first."""
        if (skill := wanted.skill) is None:
            return []
        found = self._that_count(wanted, self._by_name[skill.name])
        return sorted(found, key=lambda m: len(skill.resources.keys() - self._shipped[m].files))

    def with_same_end(self, wanted: _WantedFile) -> list[str]:
        found = self._that_count(wanted, self._by_file_name[basename(wanted.tail)])
        return [member for member in found if f"/{member}".endswith(f"/{wanted.tail}")]

    def _that_count(self, wanted: _WantedFile, members: list[str]) -> list[str]:
        """Drop the copies for the developers' own tools, as in `.claude/skills`."""
        if wanted.is_in_package:
            return [member for member in members if self._tree.is_in_package(member)]
        return [member for member in members if not (self._is_sdist and member.startswith("."))]


def _files(
    wanted: _WantedFile, main: str | None, archive: Archive
) -> Iterator[tuple[SourceFile, str, str | None]]:
    """Yield (file, description, member or None) for a wanted file and its skill's other files."""
    yield wanted.file, wanted.what, main
    if wanted.skill and main:
        for path, file in wanted.skill.resources.items():
            # In an sdist, a file that `force-include` adds to a skill is still at its source path.
            places = [join(parent(main), path), *([file.manifest_source] * archive.is_sdist)]
            member = next((each for each in places if each in (archive.members or ())), None)
            yield file, f"this file of {wanted.skill.name!r}", member


def _is_same(file: SourceFile, skill: MarkdownSkill | None, archive: Archive, member: str) -> bool:
    """Whether a member equals the author's file, apart from line ends and the hook's rewriting."""
    with archive.open(member) as stream:
        if file.size > limits.MARKDOWN_BYTES:
            return measure(stream) == measure_path(file.path)
        shipped = stream.read(2 * limits.MARKDOWN_BYTES + 1)
    forms = [file.read(), *([skill.content] if skill and file is skill.file else [])]
    return shipped.replace(b"\r\n", b"\n") in (each.replace(b"\r\n", b"\n") for each in forms)


def _leftovers(skill: MarkdownSkill, shipped: Skill, folder: str) -> Iterator[Problem]:
    """Find the files that only the archive's skill has, as after a build in a stale folder."""
    for path in set(shipped.files) - skill.resources.keys():
        if not os.path.lexists(os.path.join(os.path.dirname(skill.file.path), path)):
            cause = f"the archive's {join(folder, path)} is no file of the skill {skill.name!r}"
            yield Code.DIFFERS_FROM_SOURCE(skill.file.display_path, cause, _BUILD_AGAIN)


def _bundles(project: Source) -> list[DiscoveredBundle]:
    return project.report.bundles if project.report else []
