"""Makes a builder write the archive of a plan."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hatchling.builders.plugin.interface import IncludedFile

from hatch_skills._discovery.plan import ArchivePlan
from hatch_skills._hatch import patches
from hatch_skills._hatch.exclusion import other_files


@contextmanager
def applying(plan: ArchivePlan, builder: Any, output: str) -> Iterator[None]:
    """Within this context the builder follows the plan. A failure leaves nothing in `output`."""
    before = _artifacts(output, builder.artifact_project_id)
    with tempfile.TemporaryDirectory(prefix="hatch-skills-") as scratch:
        files = [*_included_files(plan, scratch), *other_files(builder, plan)]
        try:
            with patches.archiving(builder, files, scratch):
                yield
        except BaseException:
            for path, _ in _artifacts(output, builder.artifact_project_id) - before:
                os.remove(path)
            raise


def _included_files(plan: ArchivePlan, scratch: str) -> Iterator[IncludedFile]:
    """Files go in straight from the source. Only generated content needs a scratch file."""
    for number, (destination, (content, info)) in enumerate(plan.files.items()):
        if isinstance(content, bytes):
            with open(path := os.path.join(scratch, str(number)), "wb") as stream:
                stream.write(content)
            if info.executable:
                os.chmod(path, 0o755)
            yield IncludedFile(path, "", destination)
        else:
            yield IncludedFile(content.path, os.path.normpath(content.display_path), destination)


def _artifacts(output: str, prefix: str) -> set[tuple[str, int]]:
    with os.scandir(output) as entries:
        ours = (each for each in entries if each.name.startswith(prefix) and each.is_file())
        return {(entry.path, entry.stat().st_mtime_ns) for entry in ours}
