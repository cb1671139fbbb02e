"""Warns about the parts of a skill that an export format cannot carry."""

import posixpath
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from hatch_skills._discovery.checks.links import linked_paths
from hatch_skills._model import limits
from hatch_skills._model.folder import SkillsFolder
from hatch_skills._model.names import (
    MAX_COMPATIBILITY_LENGTH,
    MAX_DESCRIPTION_LENGTH,
    SKILL_FILE,
    ancestors,
    join,
)
from hatch_skills._model.skill import Skill
from hatch_skills._model.text import decode_leniently
from hatch_skills._runtime.source_tree import SourceBundle

# The limits of a site's usual client on a single skill.
_MAX_SITE_FILES = 1000
_MAX_SITE_BYTES = 50 << 20


def losses(skills: Sequence[Skill], is_site: bool) -> Iterator[str]:
    by_folder: dict[SkillsFolder, list[Skill]] = {}
    for skill in skills:
        by_folder.setdefault(skill._record.folder, []).append(skill)
    for folder, siblings in by_folder.items():
        export_paths = _export_paths(folder, siblings)
        for skill in siblings:
            yield from _lost_links(skill, export_paths, is_site)
            yield from _too_large(skill) if is_site else _refused_by_loaders(skill)


def _export_paths(folder: SkillsFolder, skills: list[Skill]) -> dict[str, str]:
    """Return the path in the export of each file and folder, by its path in the package."""
    pairs = [(path, folder.portable_path(path)) for path in folder.shared_files()]
    for skill in skills:
        base = folder.link_base(skill.name)
        pairs.append((folder.main_file(skill.name), f"{skill.name}/{SKILL_FILE}"))
        pairs += ((join(base, path), f"{skill.name}/{path}") for path in skill.files)
    above = (
        each for old, new in pairs for each in zip(ancestors(old), ancestors(new), strict=False)
    )
    return {normalize("NFC", old): normalize("NFC", new) for old, new in [*above, *pairs]}


def _lost_links(skill: Skill, export_paths: dict[str, str], is_site: bool) -> Iterator[str]:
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
                is_lost = meant != reached or (is_site and not is_own)
            if is_lost:
                yield f"{skill.name}: the link to {link} in {page} does not work in the export."


def _too_large(skill: Skill) -> Iterator[str]:
    sizes = [info.size for info in skill._record.source.listing().values()]
    if len(sizes) > _MAX_SITE_FILES or sum(sizes) > _MAX_SITE_BYTES:
        limit = f"{_MAX_SITE_FILES:,} files or {_MAX_SITE_BYTES >> 20} MiB"
        yield f"{skill.name}: a client may refuse a skill of more than {limit}."
    if len(skill.description) > MAX_DESCRIPTION_LENGTH:
        limit = f"{MAX_DESCRIPTION_LENGTH:,} characters"
        yield f"{skill.name}: a client may refuse a description of more than {limit}."


def _refused_by_loaders(skill: Skill) -> Iterator[str]:
    if isinstance(skill._record.folder, SourceBundle) and skill.kind != "module":
        return  # The source's own warnings say this, with file and line.
    refuse = f"{skill.name}: strict loaders refuse"
    if not skill.name.isascii():
        yield f"{refuse} a name that is not ASCII."
    if len(skill.description) > MAX_DESCRIPTION_LENGTH:
        yield f"{refuse} a description of more than {MAX_DESCRIPTION_LENGTH:,} characters."
    if len(skill.compatibility or "") > MAX_COMPATIBILITY_LENGTH:
        yield f"{refuse} a `compatibility` of more than {MAX_COMPATIBILITY_LENGTH} characters."
