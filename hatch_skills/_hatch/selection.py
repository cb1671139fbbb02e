"""Decides which skill files Hatch's options and git let through."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from hatch_skills._discovery.project.config import table_name
from hatch_skills._discovery.project.outside import OUTSIDE
from hatch_skills._discovery.results import DroppedBy, FileRules, SourceFile
from hatch_skills._discovery.scan.git import GitIgnore, gitignore_for, is_sdist
from hatch_skills._discovery.scan.gitignore import Patterns
from hatch_skills._discovery.scan.links import link_resolver
from hatch_skills._discovery.scan.tracked import TrackedFiles
from hatch_skills._model.names import to_os


def file_rules(wheel: Any, forced: Iterable[str], generated: Any, guards_sdist: bool) -> FileRules:
    """Return the wheel's rules. `generated` has the `artifacts` that other hooks added."""
    root, config = Path(wheel.root), _without_gitignore(wheel)
    artifacts = [each for each in (config.artifact_spec, generated) if each]
    exceptions = [each for each in config.exclude_spec.patterns if each.include is False]
    # The hook has already filtered such an sdist. Hatch copies a monorepo's .gitignore into it,
    # where the patterns would mean something else.
    is_filtered = guards_sdist and is_sdist(root) and not (root / ".git").exists()
    real = link_resolver()

    @cache
    def rules_from(top: str) -> GitIgnore:
        # The project's own rules never applied to the skills that an sdist has copied in.
        return GitIgnore(Path(top)) if Path(top) == root / OUTSIDE else gitignore_for(Path(top))

    def rule_against(path: str, relative: str, is_folder: bool = False) -> DroppedBy | None:
        spelled = f"{relative}/" if is_folder else relative
        if config.exclude_spec.match_file(spelled):
            return DroppedBy.HATCH
        # As in Hatch, a `!` pattern of `exclude` overrules git.
        is_excepted = any(each.match_file(spelled.replace(os.sep, "/")) for each in exceptions)
        if is_excepted or config.ignore_vcs or is_filtered:
            return None
        top, _, inner = relative.replace("/", os.sep).partition(os.sep)
        git = rules_from(path.removesuffix(inner) if top == OUTSIDE else wheel.root)
        parent, _, name = path.rpartition(os.sep)
        behind_links = real(parent) + os.sep + name
        is_ignored = any(git.ignores(each, is_folder) for each in {path, behind_links})
        return DroppedBy.GIT if is_ignored else None

    def is_artifact(file: SourceFile) -> bool:
        return any(each.match_file(to_os(file.manifest_source)) for each in artifacts)

    narrow = Patterns(
        p.pattern for each in artifacts for p in each.patterns if not _is_broad(p.pattern)
    )

    def is_named_artifact(file: SourceFile) -> bool:
        return is_artifact(file) and bool(narrow.decide(file.manifest_source, is_folder=False))

    # A `force-include` of an ignored path ships it. A `force-include` of a parent folder does not.
    brought_back = tuple(
        os.path.join(path, "")
        for path in forced
        if path.startswith(os.path.join(root, ""))
        and rule_against(path, os.path.relpath(path, root), os.path.isdir(path))
    )

    def dropped_by(file: SourceFile) -> DroppedBy | None:
        rule = rule_against(file.path, to_os(file.manifest_source))
        if rule and (is_artifact(file) or os.path.join(file.path, "").startswith(brought_back)):
            return None
        return rule

    table = table_name(root, "targets.wheel" if "artifacts" in config.target_config else "")
    is_tracked = TrackedFiles(root).__contains__
    return FileRules(dropped_by, is_named_artifact, table, is_tracked)


def sdist_excludes(sdist: Any, wheel: Any) -> Callable[[SourceFile], bool]:
    """Return a test for the files that the sdist's `exclude` drops and the wheel's may not."""
    config = sdist.config
    is_own = "exclude" in config.target_config or "exclude" in wheel.config.target_config
    lines = config.target_config.get("exclude", config.build_config.get("exclude", []))
    # Use Hatch's matcher class, but without the default patterns and the .gitignore.
    own_patterns = type(config.exclude_spec).from_lines(lines if is_own else [])

    def excludes(file: SourceFile) -> bool:
        relative = to_os(file.manifest_source)
        return bool(own_patterns.match_file(relative)) and not config.path_is_artifact(relative)

    return excludes


def _is_broad(pattern: str) -> bool:
    """Whether a pattern ends in a bare wildcard, and so names no particular file.

    A pattern that names a folder needs no test here, because it does not match the file itself.
    """
    return set(pattern.strip().rpartition("/")[2]) == {"*"}


def _without_gitignore(builder: Any) -> Any:
    """Return a copy of the builder's config that applies no `.gitignore`.

    Hatch reads only one `.gitignore`, and drops it for some paths, so we apply git's rules.
    """
    config = builder.get_config_class()(
        builder, builder.root, builder.PLUGIN_NAME, builder.build_config, builder.target_config
    )
    config.vcs_exclusion_files["git"].clear()
    return config
