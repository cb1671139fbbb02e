"""Finds skills and files whose names or paths collide once a package's folders are merged."""

from collections.abc import Iterator
from typing import NamedTuple

from hatch_skills._discovery.results import BundleContents, MarkdownSkill, ModuleSkill
from hatch_skills._discovery.scan.file_names import case_clash
from hatch_skills._discovery.scan.ignored import quoted_pattern
from hatch_skills._model.names import ancestors, case_folded, module_parent
from hatch_skills._model.problems import Code, Problem


class _Claim(NamedTuple):
    bundle_path: str
    filename: str
    skill: str | None = None


def with_clashes(contents: BundleContents, problems: list[Problem]) -> list[Problem]:
    clashes = [*_duplicate_names(contents), *_path_clashes(contents), *_module_clashes(contents)]
    # `units/notes.md` beside `units.md` is a single mistake, so it gets a single message.
    places = {place for clash in clashes for place in (clash.path, *ancestors(clash.path))}
    follows = (Code.EMPTY_FOLDER.code, Code.MISPLACED_SKILL.code)
    return clashes + [p for p in problems if p.code not in follows or p.path not in places]


def _duplicate_names(contents: BundleContents) -> Iterator[Problem]:
    first: dict[str, str] = {}
    named: list[MarkdownSkill | ModuleSkill] = [*contents.skills, *contents.modules]
    for skill in named:
        filename = skill.file.display_path
        if skill.name and (other := first.setdefault(skill.name, filename)) != filename:
            cause = f"the name {skill.name!r} is already taken by {other}"
            yield Code.DUPLICATE_NAME(filename, cause, _how_to_resolve(skill))


def _how_to_resolve(skill: MarkdownSkill | ModuleSkill) -> str:
    path = skill.file.display_path
    if isinstance(skill, ModuleSkill):
        rename = "change its `name`"
    elif skill.kind == "flat":
        rename = "rename the file, and change its `name:` if it has one"
    else:
        rename, path = "change its `name:` and its folder's name", f"{path.rpartition('/')[0]}/"
    if "/" not in path.rstrip("/"):  # Such a pattern would match in every skills folder.
        return f"{rename}; or take it out of the hook's `paths`"
    return f"{rename}; or add {quoted_pattern(path)} to the hook's `exclude`"


def _path_clashes(contents: BundleContents) -> Iterator[Problem]:
    # Skills claim their paths first, so that a clash is reported on the file that is not a skill.
    claims = [_Claim(contents.own_path(s), s.file.display_path, s.name) for s in contents.skills]
    claims += (_Claim(module.bundle_path, module.file.display_path) for module in contents.modules)
    claims += (_Claim(bundle_path, file.display_path) for bundle_path, file in contents.extras)
    taken: dict[str, _Claim] = {}
    for claim in sorted(claims, key=lambda each: each.bundle_path.count("/")):
        key = case_folded(claim.bundle_path)
        other = next((taken[each] for each in (key, *ancestors(key)) if each in taken), None)
        if other is None:
            taken[key] = claim
        # Otherwise it is reported as a duplicate name.
        elif claim.skill is None or claim.skill != other.skill:
            yield _clash(claim, other)


def _clash(claim: _Claim, other: _Claim) -> Problem:
    if other.skill and not claim.skill:
        return Code.PATH_CLASH(
            claim.filename,
            f"it would be installed inside the skill {other.skill!r} ({other.filename})",
            f"if it belongs to that skill, keep both in one folder with {other.skill}/SKILL.md; "
            "if not, rename one",
        )
    if other.bundle_path != claim.bundle_path and case_folded(other.bundle_path) == case_folded(
        claim.bundle_path
    ):
        return case_clash(claim.filename, other.filename)
    cause = f"it would be installed at the same path as {other.filename}"
    return Code.PATH_CLASH(claim.filename, cause, "rename one")


def _module_clashes(contents: BundleContents) -> Iterator[Problem]:
    first: dict[str, ModuleSkill] = {}
    for module in contents.modules:
        name = f"{module_parent(module.bundle_path.rpartition('/')[0])}.{module.stem}"
        if (other := first.setdefault(name, module)).bundle_path != module.bundle_path:
            cause = f"it would be imported as {name}, and so would {other.file.display_path}"
            yield Code.PATH_CLASH(module.file.display_path, cause, "rename one")
