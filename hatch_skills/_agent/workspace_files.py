"""What the copy of a skill holds in a workspace, and the archive that carries it."""

import gzip
import io
import re
from collections.abc import Mapping
from functools import cached_property

from hatch_skills._agent.workspace_commands import FOLDER
from hatch_skills._model.files import File, digest_of
from hatch_skills._model.skill import Skill, content_of, version_of
from hatch_skills.exceptions import SkillError

_MAX_BYTES = 100 << 20
_DIGEST_CHARACTERS = 12
_SIBLING = re.compile(r"(?<=\.\./)[\w-]+(?=/)")


class Copy:
    """One version of a skill, with its shared files and the skills that it names as `../name/`.

    `visible` has the skills that a model may see. A member that reads files may raise `SkillError`.
    """

    def __init__(self, skill: Skill, visible: Mapping[str, Skill]) -> None:
        self.skill = skill
        names = set(_SIBLING.findall(skill.instructions)) - {skill.name}
        self._siblings = [visible[name] for name in sorted(names) if name in visible]

    @cached_property
    def digest(self) -> str:
        """Identifies all that the copy holds, so it is the same in every process."""
        skills = [self.skill, *self._siblings]
        versions = [(each.name, version_of(each), b"") for each in skills]
        return digest_of(versions).hex()[:_DIGEST_CHARACTERS]

    @property
    def folder(self) -> str:
        """The skill's own folder, relative to the directory in which the shell starts."""
        return f"{FOLDER}/{self._root}/{self.skill.name}"

    def require_sendable(self) -> None:
        """Raise if the copy is too large, or if it has no digest because a file is unreadable."""
        if sum(file.info.size for file in self._files.values()) > _MAX_BYTES:
            raise SkillError(f"they are over the limit of {_MAX_BYTES >> 20} MiB")
        _ = self.digest

    def archive(self, compress: bool) -> bytes:
        """Return a tar file of the copy. Its last member is the empty file `whole`."""
        import tarfile

        stream = io.BytesIO()
        # GNU's format keeps a name's bytes, whatever the locale of the `tar` that unpacks it.
        with tarfile.open(None, "w", stream, format=tarfile.GNU_FORMAT, encoding="utf-8") as tar:
            for path, file in sorted(self._files.items()):
                data = file.read()
                info = tarfile.TarInfo(f"{self._root}/{path}")
                info.size = len(data)
                info.mode = 0o755 if file.info.executable or data.startswith(b"#!") else 0o644
                tar.addfile(info, io.BytesIO(data))
            tar.addfile(tarfile.TarInfo("whole"))
        return _gzipped(stream.getvalue()) if compress else stream.getvalue()

    @property
    def _root(self) -> str:
        return f"{self.skill.name}-{self.digest}"

    @cached_property
    def _files(self) -> dict[str, File]:
        files = _files_of(self.skill)
        for sibling in self._siblings:
            theirs = _files_of(sibling)
            common = files.keys() & theirs.keys()
            # A sibling from another package must not compute with this one's shared files.
            if all(files[path].digest() == theirs[path].digest() for path in common):
                files = theirs | files
        return files


def needs_copy(skill: Skill) -> bool:
    """Whether a skill has files or a `../` path. Any other skill need not start a sandbox."""
    return bool(skill.files) or "../" in skill.instructions


def _gzipped(data: bytes) -> bytes:
    """Return a gzip file. If samples hardly shrink, as with images, it only stores the data."""
    sample = b"".join(data[at : at + 4096] for at in range(0, len(data), 1 << 16))
    shrinks = len(gzip.compress(sample, 1)) < 0.75 * len(sample)
    return gzip.compress(data, 6 if shrinks else 0)


def _files_of(skill: Skill) -> dict[str, File]:
    """Return a skill's own and shared files, at the paths that `as_directory` gives them."""
    content = content_of(skill)
    files = content.folder.portable_shared_files()
    for path, file in content.files().items():
        files[f"{skill.name}/{path}"] = file
    return files
