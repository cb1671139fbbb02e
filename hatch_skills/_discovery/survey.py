"""Finds and checks skills in place, in a project, a repository or a wheel that has no hook."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hatch_skills._discovery.checks.context import CheckContext
from hatch_skills._discovery.classify import (
    RESOURCE_FOLDERS,
    looks_like_flat_skill,
    written_as_skill,
)
from hatch_skills._discovery.discover import make_report, run_checks
from hatch_skills._discovery.folder_reader import FolderReader, TopSkillFile
from hatch_skills._discovery.modes import Mode, in_mode
from hatch_skills._discovery.project.config import read_toml
from hatch_skills._discovery.project.packages import SKILLS
from hatch_skills._discovery.project.tree import FileTree, is_named_for_skills
from hatch_skills._discovery.results import (
    BundleContents,
    Directory,
    DiscoveredBundle,
    DroppedBy,
    FileRules,
    Location,
    MarkdownSkill,
    Report,
    SourceFile,
    Tracked,
)
from hatch_skills._discovery.scan.git import gitignore_for, is_sdist
from hatch_skills._discovery.scan.mapped import MappedWalker
from hatch_skills._discovery.scan.submodules import unfetched_below, unfetched_problem
from hatch_skills._discovery.scan.tracked import TrackedFiles
from hatch_skills._discovery.scan.walk import source_file
from hatch_skills._model.export_record import EXPORT_RECORD, read_export_record
from hatch_skills._model.files import measure_path
from hatch_skills._model.names import SKILL_FILE, ancestors, basename, is_skill_file, parent
from hatch_skills._model.problems import Code, FatalProblemError, Problem

_ABOUT_A_FILE = {
    each.code
    for each in (
        Code.CASE_CLASH,
        Code.FILE_NAME,
        Code.SPECIAL_FILE,
        Code.SYMLINK,
        Code.WINDOWS_NAME,
    )
}


class SkillGroup(NamedTuple):
    """A folder to read, and the skills that were found in it."""

    folder: str
    skills: list[str]
    """The paths of the skills' main files."""
    parts: list[str]
    """The paths to read: the whole folder if it is named like `skills`, else the skills' own."""
    is_one_skill: bool


def survey_project(
    root: Path, is_artifact: Callable[[SourceFile], bool] | None = None, for_check: bool = False
) -> Report:
    """Check the skills inside a project's packages or, if there are none, its other skills."""
    tree, rules = FileTree.of_folder(root), git_rules(root, is_artifact)
    tracked = TrackedFiles(root) if for_check else Tracked()
    rules = _with_tracked_files(rules, tracked)
    found = find_skills(tree)
    # Skills in a top-level dot folder are for the developers' own tools.
    own = [path for path in project_skills(tree, found, rules) if not path.startswith(".")]
    # An export into a package ships with it, so it is checked like any other skill there.
    with_exports = for_check or is_sdist(root)
    sources = _drop_exports(tree, own, with_exports)
    skills = list(filter(tree.is_in_package, own if with_exports else sources))
    skills = skills or without_copies(tree, sources)
    python = read_toml(root / "pyproject.toml").get("project", {}).get("requires-python", "")
    report = _for_other_backend(survey(root, tree, found, skills, rules, str(python)))
    return report.with_problems([*_unfetched_skills(root, tree, skills), *tracked.problems()])


def _with_tracked_files(rules: FileRules, tracked: Tracked) -> FileRules:
    """Return rules that also select what git tracks, since the author means that to ship."""

    def dropped_by(file: SourceFile) -> DroppedBy | None:
        rule = rules.dropped_by(file)
        return None if rule and tracked.has(file.path) else rule

    return rules._replace(dropped_by=dropped_by)


def _unfetched_skills(root: Path, tree: FileTree, skills: list[str]) -> Iterator[Problem]:
    """Report the unfetched submodules that are, or lie in, a skills folder or a skill."""
    own_paths = {own_path(tree, path) for path in skills}
    for folder in filter(os.path.isdir, unfetched_below(root)):
        path = folder.relative_to(root).as_posix()
        is_released = not path.startswith(".") and tree.is_for_release(f"{path}/{SKILL_FILE}")
        around = [path, *ancestors(path)]
        if is_released and any(each in own_paths or is_named_for_skills(each) for each in around):
            yield unfetched_problem(path).as_warning()


def survey_repository(root: Path, for_check: bool = False) -> Report:
    """Check the skills of a repository that is no Python project, except a root `SKILL.md`."""
    tree, rules = FileTree.of_folder(root), git_rules(root)
    # Pages beside a root `SKILL.md` are that skill's files, and not flat skills.
    found = find_skills(tree, flat_at_top=not tree.at(SKILL_FILE))
    own = [path for path in _for_release(tree, found, rules) if path != SKILL_FILE]
    skills = without_copies(tree, _drop_exports(tree, own, for_check))
    report = survey(root, tree, found, skills, rules)
    own_paths = {own_path(tree, path) for path in skills}

    def cannot_leak(secret: str) -> bool:
        """Only git publishes a repository, and installers copy only the skills' own folders."""
        return own_paths.isdisjoint(ancestors(secret)) and not rules.selects(file_at(tree, secret))

    problems = [
        each
        for each in report.problems
        if not (each.code == Code.SECRET_FILE.code and cannot_leak(each.path))
    ]
    return _for_other_backend(report._replace(problems=problems))


def project_skills(tree: FileTree, found: list[str], rules: FileRules) -> list[str]:
    """Filter `found` to the project's own skills, without those of tests and nested projects."""
    others = {parent(path) for path in tree.paths if path.endswith("/pyproject.toml")}
    released = _for_release(tree, found, rules)
    return [path for path in released if others.isdisjoint(ancestors(parent(path)))]


def survey(
    root: Path,
    tree: FileTree,
    found: list[str],
    chosen: list[str],
    rules: FileRules,
    requires_python: str = "",
) -> Report:
    """Read and check the `chosen` skills. The other skills in `found` are skipped."""
    groups = group_skills(tree, chosen)
    taken = {own_path(tree, path) for path in found}.union(*(group.parts for group in groups))
    lone_skills = _lone_skills(chosen)
    # Other loaders can open any file, so a link is dead only if its target does not exist.
    context = CheckContext(BundleContents(keep_layout=True), other_paths=tree.paths)
    bundles: list[DiscoveredBundle] = []
    problems: list[Problem] = []
    for group in groups:
        walker = MappedWalker(dict(_files_of(tree, group, taken)), rules)
        contents = BundleContents(keep_layout=True)
        reader = FolderReader(
            walker, contents, Mode.WITHOUT_HOOK, requires_python, lone_skills=lone_skills
        )
        top = TopSkillFile.OWNS_FOLDER if group.is_one_skill else TopSkillFile.MISPLACED
        folder = Directory(tree.on_disk(group.folder), group.folder, group.folder)
        reader.read(folder, group.folder, top)
        checked = in_mode(run_checks(contents, reader.problems(), context), Mode.WITHOUT_HOOK)
        problems += _without_other_files(tree, group, checked)
        package = tree.package_of(parent(group.folder) if group.is_one_skill else group.folder)
        folders = list(map(tree.on_disk, group.parts))
        bundles += (
            DiscoveredBundle(package, folders, SKILLS, each)
            for each in _split_duplicate_names(contents)
        )
    return make_report(bundles, problems, root, requires_python=requires_python, context=context)


def _files_of(tree: FileTree, group: SkillGroup, taken: set[str]) -> Iterator[tuple[str, Location]]:
    """Yield a group's files, except the files of other groups and of skills not chosen."""
    own = {*group.parts, *(own_path(tree, path) for path in group.skills)}
    for path in (each for part in group.parts for each in tree.at(part)):
        if next(each for each in (path, *ancestors(path)) if each in taken) in own:
            inner = path.removeprefix(f"{group.folder}/") if group.folder else path
            yield inner, Location(tree.on_disk(path), path, path)


def _lone_skills(skills: list[str]) -> set[str]:
    """Return the packaged skills that have no sibling in their parent folder."""
    packaged = list(filter(is_packaged, skills))
    siblings = Counter(parent(parent(path)) for path in packaged)
    return {path for path in packaged if siblings[parent(parent(path))] == 1}


def _split_duplicate_names(contents: BundleContents) -> list[BundleContents]:
    """Split the contents so that no part has two skills of one name, as a bundle requires."""
    parts: list[list[MarkdownSkill]] = [[]]
    seen: Counter[str] = Counter()
    for skill in contents.skills:
        if seen[skill.name] == len(parts):
            parts.append([])
        parts[seen[skill.name]].append(skill)
        seen[skill.name] += 1
    others = (replace(contents, skills=skills, modules=[]) for skills in parts[1:])
    return [replace(contents, skills=parts[0]), *others]


def _without_other_files(
    tree: FileTree, group: SkillGroup, problems: list[Problem]
) -> Iterator[Problem]:
    """Drop the problems with a file outside any skill: the folder may hold more than skills."""
    own_paths = {
        *(own_path(tree, path) for path in group.skills),
        *tree.shared_folders(group.folder),
    }
    for problem in problems:
        is_in_skill = not own_paths.isdisjoint([problem.path, *ancestors(problem.path)])
        if is_in_skill or problem.code not in _ABOUT_A_FILE:
            yield problem


def _for_release(tree: FileTree, found: list[str], rules: FileRules) -> list[str]:
    """Drop the skills of tests and examples, the root skill's templates, and what git ignores."""
    resources = RESOURCE_FOLDERS if tree.at(SKILL_FILE) else ()
    return [
        path
        for path in found
        if tree.is_for_release(path) and path.partition("/")[0] not in resources
        if rules.selects(file_at(tree, path))
    ]


def _drop_exports(tree: FileTree, skills: list[str], for_check: bool) -> list[str]:
    """Drop the skills that `export --sync` wrote. `check` keeps them if there are no others."""
    return without_exports(tree, skills) or (skills if for_check else [])


def _for_other_backend(report: Report) -> Report:
    """Adapt a report to another backend, which may ship files that the hook would leave out."""
    problems = [_reworded(each) for each in report.problems]
    if not report.bundles:
        fix = "add a folder with a SKILL.md to your package, or run `hatch-skills init`"
        problems.append(Code.NO_SKILLS(".", "no skill was found", fix))
    return report._replace(problems=problems)


def _reworded(problem: Problem) -> Problem:
    if problem.code == Code.SECRET_FILE.code:
        return problem._replace(cause="it may hold secrets, and your build may ship it")
    if problem.code == Code.NAMESAKE.code:
        return problem._replace(fix="rename one of the two skills")
    if problem.code == Code.SYMLINK.code:
        cause = "it is a link, and your build may ship whatever it leads to, or nothing"
        return problem._replace(cause=cause, fix="replace it with a copy of what it points to")
    return problem


def git_rules(root: Path, is_artifact: Callable[[SourceFile], bool] | None = None) -> FileRules:
    """Return rules that select what git does not ignore or, in an sdist, every file."""
    git, is_selected = gitignore_for(root), is_sdist(root)

    def dropped_by(file: SourceFile) -> DroppedBy | None:
        return None if is_selected or not git.ignores(file.path) else DroppedBy.GIT

    rules = FileRules(dropped_by)
    return rules._replace(is_artifact=is_artifact) if is_artifact else rules


def is_packaged(main_file: str) -> bool:
    return is_skill_file(basename(main_file))


def own_path(tree: FileTree, main_file: str) -> str:
    """Return a skill's folder or, if the skill has no folder of its own, its main file."""
    has_folder = is_packaged(main_file) and not tree.lacks_own_folder(main_file)
    return parent(main_file) if has_folder else main_file


def file_at(tree: FileTree, path: str) -> SourceFile:
    return source_file(on_disk := tree.on_disk(path), path, path, os.lstat(on_disk))


def flat_folders(tree: FileTree, packaged: Iterable[str]) -> set[str]:
    """Return the folders whose pages and modules may be skills."""
    tops = (tree.skills_folder(path) or "" for path in packaged)
    return tree.default_folders.union(filter(is_named_for_skills, tops))


def find_skills(tree: FileTree, flat_at_top: bool = False) -> list[str]:
    """Return the main file of each skill, whether it is meant for release or not.

    With `flat_at_top`, a page with a description at the top of the tree counts too.
    """
    packaged = tree.packaged_skills()
    own_paths = {own_path(tree, path) for path in packaged}
    folders = flat_folders(tree, packaged).union([""] if flat_at_top else [])
    flat = (
        path
        for path in tree.paths
        if parent(path) in folders and own_paths.isdisjoint([path, *ancestors(path)])
        if not is_packaged(path) and _is_written_as_skill(tree, path)
    )
    return sorted([*packaged, *flat])


def group_skills(tree: FileTree, skills: Iterable[str]) -> list[SkillGroup]:
    """Group skills by the folder to read them from, with the default folders first."""
    groups: defaultdict[tuple[str, bool], list[str]] = defaultdict(list)
    for path in skills:
        if not is_packaged(path):
            groups[parent(path), False].append(path)
        elif tree.lacks_own_folder(path):
            groups[parent(path), True].append(path)
        else:
            top = tree.skills_folder(path)
            groups[parent(parent(path)) if top is None else top, False].append(path)
    skill_groups = [
        SkillGroup(folder, found, _parts_to_read(tree, folder, found, is_one_skill), is_one_skill)
        for (folder, is_one_skill), found in groups.items()
    ]
    return sorted(
        skill_groups, key=lambda each: (each.folder not in tree.default_folders, each.folder)
    )


def _parts_to_read(tree: FileTree, folder: str, skills: list[str], is_one_skill: bool) -> list[str]:
    own_paths = [own_path(tree, path) for path in skills]
    if is_one_skill:
        return own_paths
    if is_named_for_skills(folder):
        return [folder]
    is_skills_folder = not is_packaged(skills[0]) or tree.skills_folder(skills[0]) == folder
    return own_paths + tree.shared_folders(folder) if is_skills_folder else own_paths


def without_copies(tree: FileTree, skills: list[str]) -> list[str]:
    """Drop duplicate skills with the same name and files, and keep the copy nearest the top."""
    by_name: defaultdict[str, list[str]] = defaultdict(list)
    for path in sorted(skills, key=lambda path: (path.startswith("."), path.count("/"))):
        by_name["/".join(path.split("/")[-2:])].append(path)
    kept: list[str] = []
    for namesakes in by_name.values():
        if len(namesakes) == 1:
            kept += namesakes
        else:
            kept += {tuple(_digests(tree, path)): path for path in reversed(namesakes)}.values()
    return sorted(kept)


def without_exports(tree: FileTree, skills: Collection[str]) -> list[str]:
    """Drop the skills that `export --sync` wrote into a folder below the top of the tree."""
    written = {
        f"{folder}/{entry}"
        for folder in (parent(path) for path in tree.paths if path.endswith(f"/{EXPORT_RECORD}"))
        for owners in read_export_record(Path(tree.on_disk(folder))).formats.values()
        for entries in owners.values()
        for entry in entries
    }
    return [path for path in skills if written.isdisjoint([path, *ancestors(path)])]


def _is_written_as_skill(tree: FileTree, path: str) -> bool:
    if not path.lower().endswith((".md", ".py")) or not os.path.isfile(tree.on_disk(path)):
        return False
    # The top of the tree needs a description, because an issue template has a `name` too.
    is_skill = written_as_skill if parent(path) else looks_like_flat_skill
    try:
        return is_skill(basename(path), file_at(tree, path))
    except FatalProblemError:
        return True  # The reader reports that it cannot be read.


def _digests(tree: FileTree, skill: str) -> Iterator[tuple[str, object]]:
    skill_path = own_path(tree, skill)
    for path in tree.at(skill_path):
        if os.path.isfile(on_disk := tree.on_disk(path)):
            yield path.removeprefix(skill_path), measure_path(on_disk)
