"""Reads the skills that `force-include` puts where a package's skills land."""

import filecmp
import os
from collections.abc import Iterable, Iterator

from hatch_skills._discovery.folder import FolderReader, is_flat_skill
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.results import BundleContents, DiscoveredBundle, SourceFile
from hatch_skills._discovery.scan.junk import is_junk
from hatch_skills._discovery.scan.secrets import is_secret
from hatch_skills._discovery.scan.walk import source_file
from hatch_skills._model.names import ancestors, from_os, is_skill_file, join, to_os


def read_forced(
    project: Project, bundle: DiscoveredBundle, reader: FolderReader, root: str, folders: list[str]
) -> None:
    """Read what is forced into `root`, the landing of `folders`. Hatch ships what is no skill."""
    contents, files = reader.contents, dict(_forced_files(project, bundle, root, folders))
    if not files:
        return
    homes = {skill.folder: skill.resources for skill in contents.skills if skill.kind == "packaged"}
    main_files = _new_skills(files, root, {contents.own_path(skill) for skill in contents.skills})
    homes |= {folder: _take_extras(contents, folder) for folder in main_files}
    for bundle_path, file in files.items():
        folder, _, name = bundle_path.rpartition("/")
        owner = next((each for each in ancestors(bundle_path) if each in homes), None)
        if owner is None:
            if folder == root and is_flat_skill(name, file):
                reader.read_flat(file, name[:-3], bundle_path)
            elif is_secret(file.path):
                reader.walker.admit_forced(file)
        elif (path := bundle_path[len(owner) + 1 :]) in homes[owner]:
            continue  # The hook reports the clash.
        elif (owner in main_files or not is_skill_file(path)) and reader.walker.admit_forced(file):
            homes[owner][path] = file
    for folder, name in main_files.items():
        with reader:
            label, main = folder.rpartition("/")[2], homes[folder].pop(name)
            bundle_path = f"{folder}/{name}"
            reader.read_skill("packaged", label, main, homes[folder], bundle_path, folder == root)
    if contents.keep_layout:
        # The folder has turned out to be one skill's own, or else a skills folder.
        others = [each for each in contents.roots if each != root]
        contents.roots = others if root in homes else [*others, root]


def _new_skills(files_by_path: Iterable[str], root: str, taken: set[str]) -> dict[str, str]:
    """Return the name of each new skill's main file, by the landing of its folder."""
    main_files: dict[str, str] = {}
    hidden = (join(root, "_"), join(root, "."))
    for bundle_path in sorted(files_by_path, key=lambda path: path.count("/")):
        folder, _, name = bundle_path.rpartition("/")
        is_free = not any(each in taken or each in main_files for each in ancestors(bundle_path))
        if is_skill_file(name) and folder and is_free and not bundle_path.startswith(hidden):
            main_files[folder] = name
    return main_files


def _take_extras(contents: BundleContents, folder: str) -> dict[str, SourceFile]:
    """In a kept layout, what already stands where a forced skill lands becomes that skill's."""
    if not contents.keep_layout:
        return {}
    extras, start = contents.extras, f"{folder}/"
    contents.extras = [(path, file) for path, file in extras if not path.startswith(start)]
    return {path.removeprefix(start): file for path, file in extras if path.startswith(start)}


def _forced_files(
    project: Project, bundle: DiscoveredBundle, root: str, folders: list[str]
) -> Iterator[tuple[str, SourceFile]]:
    """Yield the files from elsewhere that land in `root`, each with its landing."""
    start = f"{bundle.in_wheel(root)}/"
    own = tuple(os.path.join(os.path.realpath(each), "") for each in bundle.folders)
    for source, target in project.force_include.items():
        if not (f"{target}/".startswith(start) or start.startswith(f"{target}/")):
            continue
        for path, destination in _expand(source, target):
            if not destination.startswith(start) or os.path.realpath(path).startswith(own):
                continue
            inner = destination[len(start) :]
            twins = (os.path.join(folder, to_os(inner)) for folder in folders)
            if any(os.path.isfile(twin) and filecmp.cmp(path, twin, False) for twin in twins):
                # An sdist has put it into the skills folder already.
                bundle.contents.withheld.append(path)
                continue
            is_inside = path.startswith(os.path.join(project.root, ""))
            relative = os.path.relpath(path, project.root) if is_inside else path
            shown = from_os(relative).replace(os.sep, "/")
            yield (
                join(root, inner),
                source_file(path, shown, shown if is_inside else destination, os.stat(path)),
            )


def _expand(source: str, target: str) -> Iterator[tuple[str, str]]:
    if os.path.isfile(source):
        yield source, target
    for parent, folders, names in os.walk(source):
        folders[:] = sorted(name for name in folders if not is_junk(name))
        for path in (os.path.join(parent, name) for name in sorted(names)):
            if os.path.isfile(path):
                yield (
                    path,
                    f"{target}/{from_os(os.path.relpath(path, source)).replace(os.sep, '/')}",
                )
