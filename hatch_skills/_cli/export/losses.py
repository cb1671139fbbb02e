"""Warns about the parts of a skill that an export format cannot carry."""

import posixpath
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from hatch_skills._cli.export.formats import Entries, Format
from hatch_skills._discovery.checks.links import linked_paths
from hatch_skills._model import limits
from hatch_skills._model.folder import SkillsFolder
from hatch_skills._model.names import (
    SKILL_FILE,
    ancestors,
    join,
)
from hatch_skills._model.skill import Skill
from hatch_skills._model.text import decode_leniently

# The place of a skill that is left out. No link leads there.
_NOWHERE = "\0"


def losses(skills: Sequence[Skill], entries: Entries, export_format: Format) -> Iterator[str]:
    is_alone = not export_format.has_shared_files
    by_folder: dict[SkillsFolder, list[Skill]] = {}
    for skill in skills:
        by_folder.setdefault(skill._record.folder, []).append(skill)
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
    pairs = [(path, folder.portable_path(path)) for path in folder.shared_files()]
    exported = {skill.name: skill for skill in skills}
    for name, skill in {**folder.indexed_skills(), **exported}.items():
        base, top = folder.link_base(name), name if name in exported else _NOWHERE
        pairs.append((folder.main_file(name), f"{top}/{SKILL_FILE}"))
        pairs += ((join(base, path), f"{top}/{path}") for path in skill.files)
    above = (
        each for old, new in pairs for each in zip(ancestors(old), ancestors(new), strict=False)
    )
    return {normalize("NFC", old): normalize("NFC", new) for old, new in [*above, *pairs]}


def _lost_links(skill: Skill, export_paths: dict[str, str], is_alone: bool) -> Iterator[str]:
    record = skill._record
    base, keep_layout = record.folder.link_base(skill.name), skill.name in record.folder.kept_paths
    for page in (SKILL_FILE, *(path for path in skill.files if path.lower().endswith(".md"))):
        text = decode_leniently(record.file(page).read(limits.MARKDOWN_BYTES))
        for link in sorted(linked_paths(text)):
            relative = join(posixpath.dirname(page), link)
            meant = export_paths.get(posixpath.normpath(join(base, relative)))
            reached = posixpath.normpath(f"{skill.name}/{relative}")
            is_own = not posixpath.normpath(relative).startswith("..")
            if meant is None:
                # `check` reports dead links, but with `keep-layout` this may be a working link to
                # the package's code.
                is_lost = keep_layout and not (is_own and skill.files)
            else:
                is_lost = meant != reached or (is_alone and not is_own)
            if is_lost:
                yield f"{skill.name}: the link to {link} in {page} does not work in the export."
