"""Checks a finished archive, so that a wrong one is never handed over."""

import base64
import csv
import io
import os
import zipfile
from collections.abc import Iterator

from hatch_skills._build.cargo import Cargo
from hatch_skills._build.intercept import unsupported
from hatch_skills._model.problems import Code, Problem

CHANGED = Code("error", "changed-during-build")

_BUILD_AGAIN = "let whatever writes to it finish, then build again"


def audit(cargo: Cargo | None, artifact: str) -> list[Problem]:
    """`cargo` is None if the hook never got its turn."""
    if cargo is None:
        return [unsupported("no longer calls `set_build_data`")]
    return list(_touched(cargo)) or list(_unlike_the_manifest(cargo, artifact))


def _touched(cargo: Cargo) -> Iterator[Problem]:
    for file in cargo.sources:
        try:
            status = os.stat(file.path)
        except OSError:
            status = None
        if not status or (status.st_size, status.st_mtime_ns) != (file.size, file.modified_ns):
            yield CHANGED(file.shown, "the file changed during the build", _BUILD_AGAIN)


def _unlike_the_manifest(cargo: Cargo, wheel: str) -> Iterator[Problem]:
    """Timestamps can miss a change. The wheel's RECORD has the digest of what really went in."""
    if not cargo.digests:
        return
    with zipfile.ZipFile(wheel) as archive:
        name = next(n for n in reversed(archive.namelist()) if n.endswith(".dist-info/RECORD"))
        record = archive.read(name).decode()
    recorded = {row[0]: row[1] for row in csv.reader(io.StringIO(record, newline=""))}
    for file in cargo.files:
        if digest := cargo.digests.get(path := file.distribution_path):
            encoded = base64.urlsafe_b64encode(bytes.fromhex(digest)).decode().rstrip("=")
            if recorded.get(path) != f"sha256={encoded}":
                cause = "the file changed during the build, so it differs from the manifest"
                yield CHANGED(file.relative_path or path, cause, _BUILD_AGAIN)
