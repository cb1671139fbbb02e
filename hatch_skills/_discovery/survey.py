"""Checks skills where they stand, in a project or a wheel that has not adopted the hook."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from hatch_skills._discovery.checks.skill import CheckContext
from hatch_skills._discovery.discover import checked, make_report
from hatch_skills._discovery.folder import FolderReader, is_flat_skill
from hatch_skills._discovery.project.config import read_toml
from hatch_skills._discovery.project.packages import SKILLS
from hatch_skills._discovery.project.tree import FileTree, parent
from hatch_skills._discovery.results import (
    BundleContents,
    DiscoveredBundle,
    FileRules,
    Report,
    SourceFile,
)
from hatch_skills._discovery.scan.git import gitignore_for
from hatch_skills._discovery.scan.walk import Directory, Walker, source_file
from hatch_skills._model.files import measure_path
from hatch_skills._model.names import ancestors, from_os, to_os
from hatch_skills._model.problems import Code, Problem


def survey_project(root: Path, is_artifact: Callable[[SourceFile], bool] | None = None) -> Report:
    """Check the skills of a project's packages or, if those have none, its other skills."""
    tree, rules = FileTree.of_folder(root), _git_rules(root, is_artifact)
    # Those in a dot folder at the top are for the developers' own tools.
    own = [path for path in project_skills(root, tree) if not path.startswith(".")]
    skills = list(filter(tree.is_in_package, own)) or _without_copies(root, tree, own)
    requires_python = (
        read_toml(root / "pyproject.toml").get("project", {}).get("requires-python", "")
    )
    return _of_sources(survey(root, tree, skills, rules, str(requires_python)))


def project_skills(root: Path, tree: FileTree) -> list[str]:
    """Return the skills in a project's folder, but for those of tests and of other projects."""
    others = {parent(path) for path in tree.paths if path.endswith("/pyproject.toml")}
    found = _selected(root, tree, _git_rules(root), tree.default_folders())
    return [path for path in found if others.isdisjoint(ancestors(parent(path)))]


def survey_repository(root: Path) -> Report:
    """Check the skills of a repository that is no project, and nothing else in it."""
    tree, rules = FileTree.of_folder(root), _git_rules(root)
    found = _selected(root, tree, rules, ["", *tree.default_folders()])
    return _of_sources(survey(root, tree, _without_copies(root, tree, found), rules))


def survey(
    root: Path, tree: FileTree, skills: Iterable[str], rules: FileRules, requires_python: str = ""
) -> Report:
    """Check these skills of the tree. Each folder is a bundle, as names clash only there."""
    by_folder: defaultdict[str, list[str]] = defaultdict(list)
    for path in skills:
        by_folder[parent(path) if _is_flat(path) else parent(parent(path))].append(path)
    # Other loaders open any file, so a link is dead only if it leads to none.
    context = CheckContext(BundleContents(keep_layout=True), other_paths=tree.paths)
    defaults = tree.default_folders()
    bundles, problems = [], []
    for folder in sorted(by_folder, key=lambda folder: (folder not in defaults, folder)):
        reader = FolderReader(Walker(rules), keep_layout=True)
        homes = _read_siblings(reader, root, tree, by_folder[folder])
        bundles.append(DiscoveredBundle(tree.package_of(folder), homes, SKILLS, reader.contents))
        problems += checked(reader, context)
    return make_report(bundles, problems, root, requires_python=requires_python)


def _read_siblings(
    reader: FolderReader, root: Path, tree: FileTree, skills: list[str]
) -> list[str]:
    """Read the skills of one folder and their shared files. Return the paths that were read."""
    homes = []
    for path in skills:
        folder, _, name = path.rpartition("/")
        if _is_flat(path):
            reader.read_flat(_file(root, path), name[:-3], path)
        elif tree.lacks_own_folder(path):
            label = from_os((root / to_os(folder)).name)
            with reader:
                reader.read_skill("packaged", label, _file(root, path), {}, path, any_label=True)
        else:
            reader.read_own_folder(_directory(root, folder), folder, any_label=len(skills) == 1)
        homes.append(path if _is_flat(path) or tree.lacks_own_folder(path) else folder)
    top = parent(skills[0]) if _is_flat(skills[0]) else tree.skills_folder(skills[0])
    if top is not None:
        reader.contents.roots.append(top)
        for folder in tree.shared_folders(top):
            if not any(path.startswith(f"{folder}/") for path in skills):
                reader.read_shared_folder(_directory(root, folder), folder)
                homes.append(folder)
    return [str(root / to_os(each)) for each in homes]


def _selected(root: Path, tree: FileTree, rules: FileRules, flat_folders: list[str]) -> list[str]:
    """Return the skills that are meant for release, with the flat ones of some folders."""
    pages = (path for path in tree.paths if _is_flat(path) and parent(path) in flat_folders)
    flat = [
        path
        for path in pages
        if os.path.isfile(root / to_os(path))
        and is_flat_skill(path.rpartition("/")[2], _file(root, path))
    ]
    found = filter(tree.is_for_release, [*tree.skills(), *flat])
    return [path for path in found if rules.selects(_file(root, path))]


def _without_copies(root: Path, tree: FileTree, skills: list[str]) -> list[str]:
    """Of skills with the same name and the same files, keep the one nearest the top."""
    by_name: defaultdict[str, list[str]] = defaultdict(list)
    for path in sorted(skills, key=lambda path: (path.startswith("."), path.count("/"))):
        by_name["/".join(path.split("/")[-2:])].append(path)
    kept = []
    for namesakes in by_name.values():
        if len(namesakes) > 1:
            namesakes = list(
                {tuple(_digests(root, tree, p)): p for p in reversed(namesakes)}.values()
            )
        kept += namesakes
    return sorted(kept)


def _digests(root: Path, tree: FileTree, skill: str) -> Iterator[tuple[str, object]]:
    start = skill if _is_flat(skill) else f"{parent(skill)}/"
    for path in (each for each in tree.paths if each.startswith(start)):
        if os.path.isfile(on_disk := root / to_os(path)):
            yield path[len(start) :], measure_path(on_disk)


def _of_sources(report: Report) -> Report:
    """Say only what holds without the hook, which would have left some files out."""
    problems = [
        _without_hook(each) for each in report.problems if each.code != Code.NOT_SELECTED.code
    ]
    if not report.bundles:
        fix = "add a folder with a SKILL.md to your package, or run `hatch-skills init`"
        problems.append(Code.NO_SKILLS(".", "no skill was found", fix))
    return report._replace(problems=problems)


def _without_hook(problem: Problem) -> Problem:
    if problem.code == Code.SECRET_FILE.code:
        return problem._replace(cause="it may hold secrets, and your build may ship it")
    if problem.code == Code.SYMLINK.code:
        cause = "it is a link, and your build may ship whatever it leads to, or nothing"
        return problem._replace(cause=cause, fix="replace it with a copy of what it points to")
    return problem


def _git_rules(root: Path, is_artifact: Callable[[SourceFile], bool] | None = None) -> FileRules:
    """In an sdist, every file has been selected already."""
    git, is_sdist = gitignore_for(root), (root / "PKG-INFO").is_file()
    rules = FileRules(lambda file: is_sdist or not git.ignores(file.path))
    return rules._replace(is_artifact=is_artifact) if is_artifact else rules


def _is_flat(path: str) -> bool:
    return path.rpartition("/")[2].lower() != "skill.md"


def _directory(root: Path, path: str) -> Directory:
    return Directory(str(root / to_os(path)), path, path)


def _file(root: Path, path: str) -> SourceFile:
    on_disk = root / to_os(path)
    return source_file(str(on_disk), path, path, on_disk.lstat())
