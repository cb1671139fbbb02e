"""Compares a finished archive with its plan, so that a wrong one is never handed over."""

import base64
import csv
import io
import os
import zipfile
from collections.abc import Iterator

from hatch_skills._discovery.plan import ArchivePlan
from hatch_skills._hatch.patches import unsupported
from hatch_skills._model.problems import Code, Problem

_BUILD_AGAIN = "let whatever writes to it finish, then build again"


def audit(plan: ArchivePlan | None, artifact: str) -> list[Problem]:
    """Compare the finished archive with the plan, and return any differences."""
    if plan is None:
        return [unsupported("no longer calls `set_build_data`")]
    return list(_modified_sources(plan)) or list(_wrong_digests(plan, artifact))


def _modified_sources(plan: ArchivePlan) -> Iterator[Problem]:
    for file in plan.sources:
        try:
            status = os.stat(file.path)
        except OSError:
            status = None
        if not status or (status.st_size, status.st_mtime_ns) != (file.size, file.modified_ns):
            cause = "the file changed during the build"
            yield Code.CHANGED_DURING_BUILD(file.display_path, cause, _BUILD_AGAIN)


def _wrong_digests(plan: ArchivePlan, wheel: str) -> Iterator[Problem]:
    """Timestamps can miss a change. The wheel's RECORD has the digest of what really went in."""
    if not plan.roots:
        return
    with zipfile.ZipFile(wheel) as archive:
        name = next(n for n in reversed(archive.namelist()) if n.endswith(".dist-info/RECORD"))
        record = archive.read(name).decode()
    recorded = {row[0]: row[1] for row in csv.reader(io.StringIO(record, newline=""))}
    for path, (content, info) in plan.files.items():
        encoded = base64.urlsafe_b64encode(bytes.fromhex(info.sha256 or "")).decode().rstrip("=")
        if recorded.get(path) != f"sha256={encoded}":
            place = path if isinstance(content, bytes) else content.display_path
            cause = "the file changed during the build, so it differs from the manifest"
            yield Code.CHANGED_DURING_BUILD(place, cause, _BUILD_AGAIN)
