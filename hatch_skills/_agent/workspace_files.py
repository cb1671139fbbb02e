"""Which files a conversation's skills need in a workspace, and the archive that carries them."""

import io
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hatch_skills._model.files import File, digest_of
from hatch_skills._model.locks import importing
from hatch_skills._model.skill import Skill
from hatch_skills._model.version import version_of
from hatch_skills.exceptions import SkillError

_MAX_BYTES = 100 << 20
_SIBLING = re.compile(r"(?<=\.\./)[\w-]+(?=/)")


class Entry(NamedTuple):
    """A top-level item of the copy, such as a skill's folder or `_shared`. It is replaced whole."""

    name: str
    version: str
    files: dict[str, File]


class Layout:
    """The files of some skills, at the paths that `SkillSet.as_directory` gives them."""

    def __init__(self) -> None:
        self._files: dict[str, File] = {}
        self._versions: dict[str, str] = {}

    def add(self, skill: Skill) -> None:
        """Add a skill with its package's shared files, or raise `SkillError` and add nothing."""
        record = skill._record
        files = {f"{skill.name}/{path}": file for path, file in record.files().items()}
        shared = record.folder.shared_files().items()
        files |= {record.folder.portable_path(path): file for path, file in shared}
        if sum(file.info.size for file in files.values()) > _MAX_BYTES:
            raise SkillError(f"they are over the limit of {_MAX_BYTES >> 20} MiB")
        for path in files.keys() & self._files.keys():
            if files[path].digest() != self._files[path].digest():
                raise SkillError(f"the shared file {files[path]} differs from {self._files[path]}")
        self._versions[skill.name] = version_of(skill)
        self._files |= files

    def entries(self) -> list[Entry]:
        by_name: dict[str, dict[str, File]] = {}
        for path, file in sorted(self._files.items()):
            by_name.setdefault(path.partition("/")[0], {})[path] = file
        return [
            Entry(name, self._versions.get(name) or _version(files), files)
            for name, files in by_name.items()
        ]


def needs_copy(skill: Skill) -> bool:
    """Whether a skill has files or a `../` path. Any other skill need not start a sandbox."""
    return bool(skill.files) or "../" in skill.instructions


def named_siblings(skill: Skill, readable: Mapping[str, Skill]) -> list[Skill]:
    """Return the skills that a skill's instructions name as `../name/`."""
    return [readable[name] for name in _SIBLING.findall(skill.instructions) if name in readable]


def archive_of(entries: Iterable[Entry]) -> bytes:
    """Return a tar file with each entry below `new/`, and its version in `version-<name>`."""
    with importing():
        import tarfile

    stream = io.BytesIO()
    # GNU's format keeps a name's bytes, whatever the locale of the `tar` that unpacks it.
    with tarfile.open(fileobj=stream, mode="w", format=tarfile.GNU_FORMAT, encoding="utf-8") as tar:

        def add(path: str, data: bytes, is_executable: bool = False) -> None:
            info = tarfile.TarInfo(path)
            info.size, info.mode = len(data), 0o755 if is_executable else 0o644
            tar.addfile(info, io.BytesIO(data))

        for entry in entries:
            for path, file in entry.files.items():
                add(f"new/{path}", file.read(), file.info.executable)
            add(f"version-{entry.name}", f"{entry.version}\n".encode())
    return stream.getvalue()


def _version(files: Mapping[str, File]) -> str:
    facts = ((path, (file.digest(), file.info.executable), b"") for path, file in files.items())
    return digest_of(facts).hex()
