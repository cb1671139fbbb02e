"""Reads the skills that `force-include` puts where a package's skills land."""

import filecmp
import os
from collections.abc import Iterator

from hatch_skills._discovery.folder import FolderReader, is_flat_skill
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.results import DiscoveredBundle, SourceFile
from hatch_skills._discovery.scan.junk import is_junk
from hatch_skills._discovery.scan.walk import source_file
from hatch_skills._model.names import from_os, is_skill_file, to_os


def read_forced(project: Project, bundle: DiscoveredBundle, reader: FolderReader) -> None:
    """Add them to the reader's contents. Other forced files are left to Hatch."""
    files = dict(_forced_files(project, bundle))
    skills = {s.name: s.resources for s in reader.contents.skills if s.kind == "packaged"}
    flat = {skill.name for skill in reader.contents.skills if skill.kind == "flat"}
    main_files: dict[str, str] = {}
    for inner in sorted(files, key=lambda path: path.count("/")):
        folder, _, name = inner.rpartition("/")
        is_new = folder and not inner.startswith(("_", ".", *(f"{each}/" for each in skills)))
        if is_skill_file(name) and is_new and folder not in flat:
            skills[folder], main_files[folder] = {}, name
    for inner, file in files.items():
        owner = next((each for each in skills if inner.startswith(f"{each}/")), None)
        if owner is None:
            if "/" not in inner and is_flat_skill(inner, file):
                reader.read_flat(file, inner[:-3])
        elif (path := inner[len(owner) + 1 :]) in skills[owner]:
            continue  # The hook reports the clash.
        elif (owner in main_files or not is_skill_file(path)) and reader.walker.admit_forced(file):
            skills[owner][path] = file
    for folder, name in main_files.items():
        with reader:
            resources = skills[folder]
            reader.read_skill("packaged", folder.rpartition("/")[2], resources.pop(name), resources)


def _forced_files(project: Project, bundle: DiscoveredBundle) -> Iterator[tuple[str, SourceFile]]:
    """Yield the files from elsewhere that land in the bundle's folder, by their path inside it."""
    root = f"{bundle.package.replace('.', '/')}/{bundle.target}/"
    own = tuple(os.path.join(os.path.realpath(each), "") for each in bundle.folders)
    for source, target in project.force_include.items():
        if not (f"{target}/".startswith(root) or root.startswith(f"{target}/")):
            continue
        for path, destination in _expand(source, target):
            if not destination.startswith(root) or os.path.realpath(path).startswith(own):
                continue
            inner = destination[len(root) :]
            twins = (os.path.join(folder, to_os(inner)) for folder in bundle.folders)
            if any(os.path.isfile(twin) and filecmp.cmp(path, twin, False) for twin in twins):
                # An sdist has put it into the skills folder already.
                bundle.contents.withheld.append(path)
                continue
            is_inside = path.startswith(os.path.join(project.root, ""))
            relative = os.path.relpath(path, project.root) if is_inside else path
            shown = from_os(relative).replace(os.sep, "/")
            yield (
                inner,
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
