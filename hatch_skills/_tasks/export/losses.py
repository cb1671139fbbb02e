"""Warns about the parts of a skill that an export format cannot carry."""

import posixpath
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from hatch_skills._discovery.checks.links import linked_paths
from hatch_skills._model import limits
from hatch_skills._model.folder import SkillsFolder
from hatch_skills._model.names import SKILL_FILE, ancestors, join, parent
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._model.text import decode_leniently
from hatch_skills._tasks.export.formats import Entries, Format

# The place of a skill that is left out. No link leads there.
_NOWHERE = "\0"


def losses(skills: Sequence[Skill], entries: Entries, export_format: Format) -> Iterator[str]:
    is_alone = not export_format.has_shared_files
    by_folder: dict[SkillsFolder, list[Skill]] = {}
    for skill in skills:
        by_folder.setdefault(content_of(skill).folder, []).append(skill)
    for folder, siblings in by_folder.items():
        export_paths = _export_paths(folder, siblings)
        for skill in siblings:
            yield from _lost_links(skill, export_paths, is_alone)
        if is_alone and folder.shared_files():
            yield f"The shared files of {folder} are left out, because each skill travels alone."
    for entry in entries.values():
        if entry.skill:
            for reason in export_format.refusals(entry.skill, entry.files):
                yield f"{entry.skill.name}: {reason}."


def _export_paths(folder: SkillsFolder, skills: list[Skill]) -> dict[str, str]:
    """Return the path in the export of each file and folder, by its path in the package."""
    files = {path: folder.portable_path(path) for path in folder.shared_files()}
    exported = {skill.name: skill for skill in skills}
    for name, skill in {**folder.indexed_skills(), **exported}.items():
        top = name if name in exported else _NOWHERE
        files[folder.main_file(name)] = f"{top}/{SKILL_FILE}"
        for path in skill.files:
            files[join(folder.link_base(name), path)] = f"{top}/{path}"
    folders: dict[str, str] = {}
    for old, new in files.items():
        folders.update(zip(ancestors(old), ancestors(new), strict=False))
    return {normalize("NFC", old): normalize("NFC", new) for old, new in (folders | files).items()}


def _lost_links(skill: Skill, export_paths: dict[str, str], is_alone: bool) -> Iterator[str]:
    pages = [path for path in skill.files if path.lower().endswith(".md")]
    for page in [SKILL_FILE, *pages]:
        text = decode_leniently(content_of(skill).file(page).read(limits.MARKDOWN_BYTES))
        for link in sorted(linked_paths(text)):
            if _is_lost(skill, join(parent(page), link), export_paths, is_alone):
                yield f"{skill.name}: the link to {link} in {page} does not work in the export."


def _is_lost(skill: Skill, path: str, export_paths: dict[str, str], is_alone: bool) -> bool:
    """Whether the export breaks a path that starts from the skill's folder."""
    folder = content_of(skill).folder
    is_own = not posixpath.normpath(path).startswith("..")
    meant = export_paths.get(posixpath.normpath(join(folder.link_base(skill.name), path)))
    if meant is None:
        # `check` reports dead links, but with `keep-layout` this may be a working link to the
        # package's code.
        return skill.name in folder.kept_paths and not (is_own and skill.files)
    return meant != posixpath.normpath(f"{skill.name}/{path}") or (is_alone and not is_own)
