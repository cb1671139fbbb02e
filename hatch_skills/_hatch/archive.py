"""Makes a builder write the archive of a plan."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from hatchling.builders.plugin.interface import IncludedFile
from hatchling.builders.wheel import WheelBuilder

from hatch_skills._discovery.plan import ArchivePlan
from hatch_skills._hatch import patches
from hatch_skills._hatch.audit import audit
from hatch_skills._hatch.exclusion import SkillFileFilter, other_files


class ArchiveError(Exception):
    """Carries the problems of an archive that cannot be written, or was written and discarded."""


@contextmanager
def applying(plan: ArchivePlan, builder: Any, output: str) -> Iterator[None]:
    """Make the builder follow the plan within this context. A failure leaves no new archive."""
    before = _artifacts(output, builder)
    file_filter = SkillFileFilter(builder.root, plan)
    others, clashes = other_files(builder, plan, file_filter)
    if clashes:
        raise ArchiveError(*clashes)
    with tempfile.TemporaryDirectory(prefix="hatch-skills-", ignore_cleanup_errors=True) as scratch:
        files = [*_included_files(plan, scratch), *others]
        try:
            with patches.archiving(builder, files), _filtering(builder, file_filter):
                yield
            # Hatch reads licence files by itself, so only the audit can keep them out.
            for name in builder.metadata.core.license_files:
                path = os.path.normpath(os.path.join(builder.root, name))
                if not file_filter.allows(path, named_by_author=[path]):
                    plan.withheld.add(path)
            # Audit now, because by `finalize` another hook may have renamed the archive.
            written = [path for path, _ in _artifacts(output, builder) - before]
            if problems := audit(plan, written, file_filter.allowed):
                raise ArchiveError(*problems)
        except BaseException:
            for path, _ in _artifacts(output, builder) - before:
                os.remove(path)
            raise


def withholding(plan: ArchivePlan, builder: Any) -> AbstractContextManager[None]:
    """Keep withheld files, such as secrets, out of an editable wheel, which gets no skills."""
    return _filtering(builder, SkillFileFilter(builder.root, plan))


def _filtering(builder: Any, file_filter: SkillFileFilter) -> AbstractContextManager[None]:
    return patches.filtering(
        builder, lambda path: not file_filter.is_link_in_skill(path), file_filter.allows
    )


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
