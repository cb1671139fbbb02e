"""The formats of an export. To add one, write a function and list it in FORMATS."""

import gzip
import json
import tarfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from hatch_skills._discovery.files import FolderFiles
from hatch_skills._discovery.scan.walk import source_file
from hatch_skills._model.content import SkillContent
from hatch_skills._model.files import File, MemoryFiles
from hatch_skills._model.names import SKILL_FILE
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._model.zips import write_zip
from hatch_skills._runtime.directory import shared_files, skill_files
from hatch_skills._sources.source import Source
from hatch_skills._tasks.export import refusals
from hatch_skills._tasks.export.about import about
from hatch_skills.exceptions import SkillError

_PLUGIN_SCHEMA = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
_PLUGIN_SKILLS = "skills/"
_SITE_SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
_SITE = ".well-known/agent-skills"


@dataclass(frozen=True)
class ExportEntry:
    """A file or a folder that is replaced whole."""

    files: Mapping[str, File]
    """The entry's files, by their path in the export."""
    skill: Skill | None = None

    @cached_property
    def digests(self) -> dict[str, str]:
        """The digest of each file. Without a manifest, finding them reads every file."""
        return {path: self.files[path].digest() for path in sorted(self.files)}


class FormatInput(NamedTuple):
    skills: Sequence[Skill]
    source: Source
    scratch: Path


Entries = dict[str, ExportEntry]


def folders(given: FormatInput, top: str = "") -> Entries:
    entries = {}
    for skill in given.skills:
        files = {top + path: file for path, file in skill_files([skill]).items()}
        entries[top + skill.name] = ExportEntry(files, skill)
    # Each shared file is its own entry, because other sources may use the same folder.
    for path, file in shared_files(given.skills).items():
        entries[top + path] = ExportEntry({top + path: file})
    return entries


def plugin(given: FormatInput) -> Entries:
    fields = about(given.source)
    return (
        folders(given, _PLUGIN_SKILLS)
        | json_entry("plugin.json", {"$schema": _PLUGIN_SCHEMA} | fields)
        | json_entry(".claude-plugin/plugin.json", fields)
    )


def well_known(given: FormatInput) -> Entries:
    entries, index = {}, []
    for skill in sorted(given.skills, key=lambda skill: skill.name):
        if skill.files:
            kind, url = "archive", f"{skill.name}.tar.gz"
            file = _packed(_write_tar, skill, given.scratch, url)
        else:
            kind, url = "skill-md", f"{skill.name}/{SKILL_FILE}"
            file = content_of(skill).file(SKILL_FILE)
        entries[f"{_SITE}/{url.partition('/')[0]}"] = ExportEntry({f"{_SITE}/{url}": file}, skill)
        described = {"name": skill.name, "type": kind, "description": skill.description}
        index.append(described | {"url": url, "digest": f"sha256:{file.digest()}"})
    return entries | json_entry(f"{_SITE}/index.json", {"$schema": _SITE_SCHEMA, "skills": index})


def zips(given: FormatInput) -> Entries:
    entries = {}
    for skill in given.skills:
        name = f"{skill.name}.zip"
        entries[name] = ExportEntry({name: _packed(write_zip, skill, given.scratch, name)}, skill)
    return entries


class Format(NamedTuple):
    entries: Callable[[FormatInput], Entries]
    refusals: Callable[[Skill, Mapping[str, File]], Iterable[str]]
    """Says why the format's readers would refuse a skill, given the files of its entry."""
    has_one_source: bool = True
    has_shared_files: bool = True
    """False if each skill travels alone."""
    is_site: bool = False
    """Whether the format is a site: one index, and ASCII names only."""
    top: str = ""
    """The prefix of the paths of the skills and their shared files."""


FORMATS = {
    "folders": Format(folders, refusals.by_loaders, has_one_source=False),
    "plugin": Format(plugin, refusals.by_loaders, top=_PLUGIN_SKILLS),
    "well-known": Format(
        well_known, refusals.by_site_clients, has_shared_files=False, is_site=True
    ),
    "zip": Format(zips, refusals.by_hosts, has_one_source=False, has_shared_files=False),
}


def json_entry(path: str, document: object) -> Entries:
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    files = MemoryFiles({path: text.encode("utf-8", "backslashreplace")})
    return {path: ExportEntry({path: File(files, path, "the export")})}


def _packed(
    write: Callable[[SkillContent, IO[bytes]], None], skill: Skill, scratch: Path, name: str
) -> File:
    path = scratch / name
    try:
        with open(path, "wb") as stream:
            write(content_of(skill), stream)
    except OSError as error:
        raise SkillError(
            f"Cannot pack {name} in {scratch.parent}: {error.strerror or error}. Nothing was "
            "written. Free some space there, or set TMPDIR."
        ) from error
    on_disk = source_file(str(path), name, name, path.stat())
    return File(FolderFiles({name: on_disk}), name, "the export")


def _write_tar(skill: SkillContent, stream: IO[bytes]) -> None:
    """Pack a skill without timestamps or owners, so that the same files give the same bytes."""
    with (
        gzip.GzipFile("", "wb", fileobj=stream, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w", format=tarfile.PAX_FORMAT) as archive,
    ):
        for path, file in sorted(skill.files().items()):
            member = tarfile.TarInfo(path)
            member.size, member.mode = file.info.size, 0o755 if file.info.executable else 0o644
            with file.open() as content:
                archive.addfile(member, content)
