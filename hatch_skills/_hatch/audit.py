"""Compares a finished archive with its plan, so that a wrong archive can be discarded."""

import base64
import os
import tarfile
import zipfile
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from hatch_skills._discovery.plan import ArchivePlan
from hatch_skills._discovery.results import Folders
from hatch_skills._discovery.scan.links import LinkResolver, is_link
from hatch_skills._discovery.scan.secrets import is_secret
from hatch_skills._model.files import measure, measure_path
from hatch_skills._model.names import parent
from hatch_skills._model.problems import Code, Problem

_BUILD_AGAIN = "let whatever writes to it finish, then build again"


def audit(
    plan: ArchivePlan, archives: list[str], admitted: Collection[str], named: Collection[str]
) -> list[Problem]:
    """Compare the finished archives with the plan, and return any differences.

    `admitted` has the sources of the files that are not the plan's, and `named` those of them that
    the author names one by one.
    """
    if problems := list(_modified_sources(plan)):
        return problems
    for archive in archives:
        problems += _leaks(plan, archive, _harmless(plan, admitted, named))
        if plan.is_wheel:
            digests = _listed_digests(archive)
            problems += [*_wrong_digests(plan, digests), *plan.unlisted_skills(digests)]
    return problems


def _modified_sources(plan: ArchivePlan) -> Iterator[Problem]:
    for file in plan.sources:
        try:
            status = os.stat(file.path)
        except OSError:
            status = None
        if not status or (status.st_size, status.st_mtime_ns) != (file.size, file.modified_ns):
            cause = "the file changed during the build"
            yield Code.CHANGED_DURING_BUILD(file.display_path, cause, _BUILD_AGAIN)


def _listed_digests(wheel: str) -> dict[str, str]:
    """Return the digest that a wheel's RECORD gives for each file."""
    with zipfile.ZipFile(wheel) as archive:
        name = next(n for n in reversed(archive.namelist()) if n.endswith(".dist-info/RECORD"))
        lines = archive.read(name).decode().split("\n")
    # Not with `csv`, which stops at the carriage return that some file names hold.
    rows = (row for line in lines if len(row := line.rsplit(",", 2)) == 3)
    return {
        path.removeprefix('"').removesuffix('"').replace('""', '"'): digest
        for path, digest, _ in rows
    }


def _wrong_digests(plan: ArchivePlan, digests: dict[str, str]) -> Iterator[Problem]:
    """Compare the plan with the wheel's digests, as timestamps can miss a change."""
    for path, (content, info) in plan.files.items():
        encoded = base64.urlsafe_b64encode(bytes.fromhex(info.sha256 or "")).decode().rstrip("=")
        if digests.get(path) != f"sha256={encoded}":
            place = path if isinstance(content, bytes) else content.display_path
            cause = "the file changed during the build, so it differs from the manifest"
            yield Code.CHANGED_DURING_BUILD(place, cause, _BUILD_AGAIN)


def _harmless(
    plan: ArchivePlan, admitted: Collection[str], named: Collection[str]
) -> Iterator[str]:
    """Yield the files that ship and are no withheld file, so that they may equal one."""
    yield from (file.path for file in plan.sources)
    links = LinkResolver()
    withheld = Folders(map(links.own_path, plan.withheld))
    for path in admitted:
        is_withheld = any(map(withheld.hold, links.both_paths(path)))
        if not is_withheld or (path in named and not is_secret(links.real_path(path))):
            yield path


def _leaks(plan: ArchivePlan, archive: str, harmless_files: Iterable[str]) -> Iterator[Problem]:
    """Find withheld files in an archive by content, whatever added them under whatever name."""
    withheld = sorted(plan.withheld)
    sizes = set(map(os.path.getsize, _files_at(withheld))) - {0}
    members = dict(_members(archive, sizes)) if sizes else {}
    # Skip what the build wrote itself, which may equal a withheld draft or vendored file.
    members = {
        content: name
        for content, name in members.items()
        if name not in plan.files and not parent(name).endswith(".dist-info")
    }
    if not members:
        return
    sizes = {size for size, _ in members}
    harmless = dict(_measured(harmless_files, sizes))
    for content, path in _measured(_files_at(withheld), sizes):
        if content in members and content not in harmless:
            cause = f"it is left out, but its content is in the archive as {members[content]}"
            yield Code.WITHHELD_FILE(path, cause, "narrow the option or the hook that adds it")


def _files_at(paths: Iterable[str]) -> Iterator[str]:
    """Yield the regular files at or below the paths."""
    for path in paths:
        tree = [] if is_link(path) else os.walk(path)
        below = (os.path.join(parent, name) for parent, _, names in tree for name in names)
        yield from filter(os.path.isfile, chain([path], below))


def _measured(paths: Iterable[str], sizes: set[int]) -> Iterator[tuple[tuple[int, str], str]]:
    for path in paths:
        if os.access(path, os.R_OK) and os.path.isfile(path) and os.path.getsize(path) in sizes:
            yield measure_path(path), path


def _members(archive: str, sizes: set[int]) -> Iterator[tuple[tuple[int, str], str]]:
    if archive.endswith(".whl"):
        with zipfile.ZipFile(archive) as wheel:
            for info in (each for each in wheel.infolist() if each.file_size in sizes):
                with wheel.open(info) as stream:
                    yield measure(stream), info.filename
    else:
        with tarfile.open(archive) as sdist:
            for member in (each for each in sdist if each.size in sizes):
                if content := sdist.extractfile(member):
                    yield measure(content), member.name.partition("/")[2]
