"""The same files as a wheel, an sdist and a project of a backend that has no hook."""

import io
import tarfile
import zipfile

from support.projects import PYPROJECT, write

FOREIGN = PYPROJECT.partition("dependencies")[0].replace("hatchling.build", "pdm.backend")


def wheel(folder, files):
    with zipfile.ZipFile(
        path := folder / "demo-1-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED
    ) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def sdist(folder, files, *more):
    with tarfile.open(path := folder / "demo-1.tar.gz", "w:gz") as archive:
        for name, content in ({"PKG-INFO": "", "pyproject.toml": FOREIGN} | files).items():
            member = tarfile.TarInfo(f"demo-1/{name}")
            member.size = len(content.encode())
            archive.addfile(member, io.BytesIO(content.encode()))
        for member in more:
            archive.addfile(member)
    return path


def project_folder(folder, files):
    return write(folder / "project", {"pyproject.toml": FOREIGN} | files)
