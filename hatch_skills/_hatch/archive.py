"""Makes a builder write the archive of a plan."""

import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from hatchling.builders.plugin.interface import IncludedFile
from hatchling.builders.wheel import WheelBuilder

from hatch_skills._discovery.plan import ArchivePlan
from hatch_skills._hatch import patches
from hatch_skills._hatch.audit import audit
from hatch_skills._hatch.exclusion import SkillFileFilter, other_files, search_mapped_files


class ArchiveError(Exception):
    """Carries the problems of an archive that cannot be written, or was written and discarded."""


@contextmanager
def applying(
    plan: ArchivePlan, builder: Any, output: str, file_filter: SkillFileFilter
) -> Iterator[None]:
    """Make the builder follow the plan within this context. A failure leaves no new archive."""
    others = _other_files(plan, builder, file_filter)
    with tempfile.TemporaryDirectory(prefix="hatch-skills-", ignore_cleanup_errors=True) as scratch:
        files = [*_included_files(plan, scratch), *others]
        before = _artifacts(output, builder)
        try:
            with patches.archiving(builder, files), filtering(builder, file_filter):
                yield
            _withhold_licences(plan, builder, file_filter)
            # Audit now, because by `finalize` another hook may have renamed the archive.
            written = [path for path, _ in _artifacts(output, builder) - before]
            plan.withheld |= file_filter.secrets
            if problems := audit(plan, written, file_filter.admitted, file_filter.named):
                raise ArchiveError(*problems)
        except BaseException:
            for path, _ in _artifacts(output, builder) - before:
                os.remove(path)
            raise


def filtering(builder: Any, file_filter: SkillFileFilter) -> AbstractContextManager[None]:
    """Filter `shared-data` and the like, and all that an editable wheel gets."""

    def admit(files: list[IncludedFile], named: Collection[str]) -> list[IncludedFile]:
        file_filter.search(files)
        return file_filter.admit(files, named)

    return patches.filtering(builder, file_filter.is_link_in_skill, admit)


def _other_files(
    plan: ArchivePlan, builder: Any, file_filter: SkillFileFilter
) -> list[IncludedFile]:
    """Return the files of the archive that are not the plan's."""
    if isinstance(builder, WheelBuilder):
        search_mapped_files(builder, file_filter)
        others, clashes = other_files(builder, plan, file_filter)
    else:
        from hatch_skills._hatch.sdist import other_files_of_sdist

        others, clashes = other_files_of_sdist(builder, plan, file_filter)
    if clashes:
        raise ArchiveError(*clashes)
    return others


def _withhold_licences(plan: ArchivePlan, builder: Any, file_filter: SkillFileFilter) -> None:
    """Hatch reads licence files by itself, so only the audit can keep a secret out of them."""
    names = builder.metadata.core.license_files
    files = [IncludedFile(os.path.normpath(os.path.join(builder.root, n)), n, n) for n in names]
    paths = {file.path for file in files}
    file_filter.search(files)
    plan.withheld |= paths - {file.path for file in file_filter.admit(files, paths)}


def _included_files(plan: ArchivePlan, scratch: str) -> Iterator[IncludedFile]:
    """Yield the plan's files for Hatch, staged in `scratch` if content or mode must differ."""
    for number, (destination, (content, info)) in enumerate(plan.files.items()):
        # Windows has no executable bit, but Python reports one there for suffixes such as `.exe`.
        staged = os.path.join(scratch, f"{number}.exe" if info.executable else str(number))
        if isinstance(content, bytes):
            with open(staged, "wb") as stream:
                stream.write(content)
            if info.executable:
                os.chmod(staged, 0o755)
            yield IncludedFile(staged, "", destination)
            continue
        path = content.path
        if os.name == "nt" and bool(os.stat(path).st_mode & stat.S_IXUSR) != info.executable:
            path = shutil.copyfile(path, staged)
        yield IncludedFile(path, os.path.normpath(content.display_path), destination)


def _artifacts(output: str, builder: Any) -> set[tuple[str, object]]:
    prefix = builder.artifact_project_id
    suffix = ".whl" if isinstance(builder, WheelBuilder) else ".tar.gz"
    with os.scandir(output) as entries:
        ours = (
            each for each in entries if each.name.startswith(prefix) and each.name.endswith(suffix)
        )
        return {(entry.path, (entry.inode(), entry.stat().st_mtime_ns)) for entry in ours}
