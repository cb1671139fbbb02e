"""The files that the hook puts into a wheel or an sdist."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field

from hatch_skills._build.staging import ArchivedFile
from hatch_skills._model import manifest
from hatch_skills._model.files import FileInfo, measure
from hatch_skills._model.names import SKILL_FILE
from hatch_skills._discovery import Bundle, MarkdownSkill, SourceFile


@dataclass
class Cargo:
    sources: list[SourceFile]
    files: list[ArchivedFile] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)
    """What the manifests promise, by path in the wheel."""
    roots: list[str] = field(default_factory=list)
    """The folders of the wheel where skills land."""
    skill_folders: set[str] = field(default_factory=set)


def for_sdist(bundles: list[Bundle], distribution_path: Callable[[str], str]) -> Cargo:
    """The author's files where they stand, so that the sdist builds the same wheel."""
    sources = _sources(bundles)
    paths = (file.shown.replace("/", os.sep) for file in sources)
    files = [
        ArchivedFile(file.path, path, distribution_path(path))
        for file, path in zip(sources, paths, strict=True)
    ]
    return Cargo(sources, files)


def for_wheel(bundles: list[Bundle], name: str, version: str) -> Cargo:
    """Files go in straight from the source. Only what is rewritten needs staging."""
    cargo = Cargo(_sources(bundles))
    for bundle in bundles:
        package = bundle.package.replace(".", "/")
        root, contents = f"{package}/{bundle.target}", bundle.contents
        cargo.roots.append(root)
        for path, file in contents.extras:
            cargo.files.append(ArchivedFile(file.path, file.shown, f"{root}/{path}"))
        entries = [_add_skill(cargo, skill, root) for skill in contents.skills]
        for stem, literals, file in contents.modules:
            cargo.files.append(ArchivedFile(file.path, file.shown, f"{root}/{stem}.py"))
            entries.append(manifest.module_entry(file.shown, stem, literals))
        if entries:
            content = manifest.dump(name, version, bundle.target, entries)
            _add_content(cargo, f"{package}/{manifest.MANIFEST_NAME}", content)
    return cargo


def _sources(bundles: list[Bundle]) -> list[SourceFile]:
    return [file for bundle in bundles for file in bundle.contents.source_files()]


def _add_skill(cargo: Cargo, skill: MarkdownSkill, root: str) -> manifest.Entry:
    folder = f"{root}/{skill.name}"
    cargo.skill_folders.add(folder)
    main, executable = f"{folder}/{SKILL_FILE}", skill.file.executable
    if skill.rewritten:
        _add_content(cargo, main, skill.content, executable)
    else:
        cargo.files.append(ArchivedFile(skill.file.path, skill.file.shown, main))
        cargo.digests[main] = hashlib.sha256(skill.content).hexdigest()
    listing = {SKILL_FILE: FileInfo(len(skill.content), executable, cargo.digests[main])}
    for path, file in skill.resources.items():
        with open(file.path, "rb", buffering=0) as stream:
            size, digest = measure(stream)
        listing[path] = FileInfo(size, file.executable, digest)
        cargo.files.append(ArchivedFile(file.path, file.shown, f"{folder}/{path}"))
        cargo.digests[f"{folder}/{path}"] = digest
    return manifest.markdown_entry(skill.kind, skill.file.shown, skill.frontmatter, listing)


def _add_content(cargo: Cargo, destination: str, content: bytes, executable: bool = False) -> None:
    cargo.files.append(ArchivedFile("", "", destination, content, executable))
    cargo.digests[destination] = hashlib.sha256(content).hexdigest()
