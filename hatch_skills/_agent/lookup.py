"""Finds the skill and the file that a model means. Only listed files are ever found."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from unicodedata import normalize
from urllib.parse import unquote

from hatch_skills._model.files import File
from hatch_skills._model.folder import SkillsFolder
from hatch_skills._model.names import (
    SKILL_FILE,
    ancestors,
    basename,
    expand_placeholders,
    join,
    normalize_name,
    parent,
)
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._model.text import did_you_mean, printable
from hatch_skills._runner.interpreters import is_script

_MAX_LISTED = 200
_MAX_LIKE_FILES = 10
_MAX_ECHOED = 200
_MAX_PATH = 4096


class BadCallError(Exception):
    """A mistake in a model's call. Its text is the answer that the model gets."""


class NotFoundError(BadCallError):
    pass


def echo(value: object) -> str:
    return repr(shortened(str(value)))


def shortened(text: str) -> str:
    return text if len(text) <= _MAX_ECHOED else f"{text[:_MAX_ECHOED]}..."


def find_skill(skills: Mapping[str, Skill], name: object) -> Skill:
    wanted = str(name)[:_MAX_ECHOED]
    # Coding agents show a plugin's skills as `plugin:name`, and instructions repeat that.
    for spelling in (wanted, normalize_name(wanted), normalize_name(wanted.rpartition(":")[2])):
        if spelling in skills:
            return skills[spelling]
    if skill := _named_by_path(skills, str(name)[:_MAX_PATH]):
        return skill
    hint = did_you_mean(wanted, skills)
    if not hint and len(skills) <= 20:
        hint = f" The skills are: {', '.join(skills)}."
    raise NotFoundError(f"There is no skill {echo(name)}.{hint} search_skills finds one by topic.")


def _named_by_path(skills: Mapping[str, Skill], path: str) -> Skill | None:
    folder = re.sub(r"(?i)(?:/SKILL)?\.md\Z", "", path.strip().replace("\\", "/").rstrip("/"))
    if skill := skills.get(normalize_name(basename(folder))):
        return skill
    # With `keep-layout`, a skill's folder need not have the skill's name.
    matches = []
    for skill in skills.values():
        main = content_of(skill).folder.kept_paths.get(skill.name)
        if main and f"/{folder}/skill.md".lower().endswith(f"/{main}".lower()):
            matches.append(skill)
    return matches[0] if len(matches) == 1 else None


def find_file(skills: Mapping[str, Skill], skill: Skill, path: object) -> tuple[Skill | None, File]:
    """Return the file and the skill that has it, which is None for a shared file."""
    own, given = (SKILL_FILE, *skill.files), str(path)[:_MAX_PATH]
    if given in own:
        return skill, content_of(skill).file(given)
    # A model may copy a link as it stands, with its fragment and its escapes.
    forms = list(dict.fromkeys([given, unquote(given), unquote(given.partition("#")[0])]))
    spellings = [each for form in forms for each in _spellings(form, skill.name)]
    for spelling in spellings:
        if listed := _listed(spelling, own):
            return skill, content_of(skill).file(listed)
        outside = _by_real_path(skills, skill, spelling)
        if outside := outside or _shared_or_sibling(skills, skill, spelling):
            return outside
    tidy = next(_spellings(forms[-1], skill.name))
    if listed := _near_match(tidy, spellings, own):
        return skill, content_of(skill).file(listed)
    raise _not_a_file(skill, path, tidy)


def _near_match(tidy: str, spellings: list[str], own: Collection[str]) -> str | None:
    """Return the only file whose path ends like this, or else one in another letter case."""
    same_name = [each for each in own if each.endswith(f"/{tidy}")]
    if len(same_name) == 1:
        return same_name[0]
    # Authors on macOS and Windows do not notice a link in the wrong letter case.
    any_case = {_caseless(each): each for each in own}
    for spelling in spellings:
        if listed := any_case.get(_caseless(spelling)):
            return listed
    return None


def _not_a_file(skill: Skill, path: object, tidy: str) -> BadCallError:
    """Return the answer for a path that names a folder, or nothing."""
    own, folder = (SKILL_FILE, *skill.files), content_of(skill).folder
    start = f"/{folder.link_base(skill.name)}"
    shared = [posixpath.relpath(f"/{each}", start) for each in folder.shared_files()]
    if inside := [each for each in (*skill.files, *shared) if each.startswith(f"{tidy}/")]:
        lines = "\n".join(f"- {printable(each)}" for each in inside[: 5 * _MAX_LISTED])
        return BadCallError(f"{echo(path)} is a folder of {len(inside)} files:\n{lines}")
    choices = f"Its files are:\n{file_list(skill)}" if skill.files else f"It has only {SKILL_FILE}."
    hint = did_you_mean(tidy, [*own, *shared]) or did_you_mean(f"references/{tidy}", own)
    return NotFoundError(f"Skill {skill.name!r} has no file {echo(path)}.{hint} {choices}")


def file_list(skill: Skill, *, counts_like_files: bool = False) -> str:
    entries = _with_counts(skill) if counts_like_files else dict.fromkeys(skill.files, 1)
    # If the list must be cut, keep the files in the fewest subfolders.
    nearest = sorted(entries, key=lambda path: path.count("/"))[:_MAX_LISTED]
    lines = [f"- {printable(path)}" for path in sorted(nearest)]
    if hidden := len(skill.files) - sum(entries[path] for path in nearest):
        lines.append(f"... and {hidden} more. Pass a folder as the path to list it.")
    return "\n".join(lines)


def _with_counts(skill: Skill) -> dict[str, int]:
    """Return a list's entries, each with the number of files that it stands for.

    Many files of one kind in a subfolder are one entry. Scripts and Markdown are always named.
    """
    kinds: dict[tuple[str, str], list[str]] = {}
    for path in skill.files:
        kinds.setdefault((parent(path), posixpath.splitext(path)[1]), []).append(path)
    entries = {}
    for (folder, suffix), paths in kinds.items():
        is_bulk = len(paths) > _MAX_LIKE_FILES and folder and suffix != ".md"
        if is_bulk and not is_script(content_of(skill).file(paths[0])):
            entries[f"{folder}/*{suffix} ({len(paths)} files)"] = len(paths)
        else:
            entries.update(dict.fromkeys(paths, 1))
    return entries


def _spellings(path: str, name: str) -> Iterator[str]:
    """Yield what the path may mean, relative to the skill's folder. The likeliest comes first."""
    slashed = expand_placeholders(path.strip(), ".", name).replace("\\", "/")
    tidy = posixpath.normpath(slashed.lstrip("/"))
    yield from (tidy, f"references/{tidy}")
    # Instructions may put an install path in front, such as .claude/skills/NAME/.
    if not tidy.startswith("../"):
        _, prefixed, rest = f"/{slashed}".partition(f"/{name}/")
        if prefixed:
            yield posixpath.normpath(rest)
        yield f"/{tidy}".rpartition(f"/{name}/")[2]
    # Or they name a module, as in `python -m scripts.merge`.
    yield f"{tidy.replace('.', '/')}.py"


def _by_real_path(
    skills: Mapping[str, Skill], skill: Skill, path: str
) -> tuple[Skill | None, File] | None:
    """With `keep-layout`, follow a relative link to a shared file or another skill's file."""
    folder = content_of(skill).folder
    if not folder.kept_paths:
        return None
    start, shared = folder.link_base(skill.name), folder.shared_files()
    targets = [posixpath.normpath(f"{start}/{path}")]
    if path.startswith("../"):  # A link in a reference starts from that reference's own folder.
        targets += (join(above, _without_parents(path)) for above in (*ancestors(start), ""))
    for target in targets:
        if listed := _listed(target, shared):
            return None, shared[listed]
        for name in folder.kept_paths:
            if name in skills and (inner := _inside_skill(folder, skills[name], target)):
                return skills[name], content_of(skills[name]).file(inner)
    return None


def _inside_skill(folder: SkillsFolder, skill: Skill, target: str) -> str | None:
    """Return the file of a skill that a path in a `keep-layout` package names."""
    home = folder.link_base(skill.name)
    is_its_folder = target == home and folder.has_own_folder(skill.name)
    if is_its_folder or target == folder.kept_paths[skill.name]:
        return SKILL_FILE
    if target.startswith(f"{home}/"):
        return _listed(target.removeprefix(f"{home}/"), skill.files)
    return None


def _without_parents(path: str) -> str:
    return re.sub(r"\A(?:\.\./)+", "", path)


def _shared_or_sibling(
    skills: Mapping[str, Skill], skill: Skill, path: str
) -> tuple[Skill | None, File] | None:
    """Follow `../_name/` to a shared file, or `../NAME/` to another skill."""
    if not path.startswith("../"):
        return None
    # A link in a reference climbs more than one level, and models pass links on as they are.
    path, shared = _without_parents(path), content_of(skill).folder.portable_shared_files()
    if listed := _listed(path, shared):
        return None, shared[listed]
    name, _, inner = path.partition("/")
    sibling = skills.get(name)
    if sibling and (listed := _listed(inner or SKILL_FILE, (SKILL_FILE, *sibling.files))):
        return sibling, content_of(sibling).file(listed)
    return None


def _listed(path: str, listing: Collection[str]) -> str | None:
    """Return a path as the listing spells it, which on macOS may be with combining accents."""
    if path in listing:
        return path
    composed = normalize("NFC", path)
    return next((each for each in listing if normalize("NFC", each) == composed), None)


def _caseless(path: str) -> str:
    return normalize("NFC", path).casefold()
