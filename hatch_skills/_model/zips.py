"""Packs a skill as the zip that hosted skill APIs take."""

import stat
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from hatch_skills._model.content import SkillContent

_UNIX = 3


def write_zip(skill: SkillContent, stream: IO[bytes]) -> None:
    """Write a skill's files below a folder of its name. The same files give the same bytes."""
    with ZipFile(stream, "w") as archive:
        for path, file in sorted(skill.files().items()):
            member = ZipInfo(f"{skill.frontmatter['name']}/{path}")  # It is dated 1980-01-01.
            member.compress_type = ZIP_DEFLATED
            member.create_system = _UNIX  # Also on Windows, or readers would ignore the mode.
            member.external_attr = (stat.S_IFREG | (0o755 if file.info.executable else 0o644)) << 16
            with archive.open(member, "w") as content:
                content.writelines(file.chunks())
