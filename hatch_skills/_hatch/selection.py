"""Decides which skill files Hatch's options and git let through."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from hatch_skills._discovery.project.config import table_name
from hatch_skills._discovery.project.outside import OUTSIDE
from hatch_skills._discovery.results import DroppedBy, FileRules, Folders, SourceFile
from hatch_skills._discovery.scan.git import GitIgnore, gitignore_for, is_sdist
from hatch_skills._discovery.scan.gitignore import Patterns
from hatch_skills._discovery.scan.links import LinkResolver
from hatch_skills._discovery.scan.tracked import TrackedFiles
from hatch_skills._model.names import basename


class FileSelection:
    """The rules of a project's wheel. `generated` has the `artifacts` that other hooks added."""

    def __init__(
        self, wheel: Any, forced: Iterable[str], generated: Any, guards_sdist: bool
    ) -> None:
        self._root = root = Path(wheel.root)
        self._config = config = _without_gitignore(wheel)
        self._artifacts = [each for each in (config.artifact_spec, generated) if each]
        self._narrow_artifacts = _narrow_patterns(self._artifacts)
        self._exceptions = [each for each in config.exclude_spec.patterns if each.include is False]
        # The hook has already filtered such an sdist. Hatch copies a monorepo's .gitignore into it,
        # where the patterns would mean something else.
        is_filtered = guards_sdist and is_sdist(root) and not (root / ".git").exists()
        self._obeys_git = not (config.ignore_vcs or is_filtered)
        self._git_rules = cache(self._read_git_rules)
        self._links = LinkResolver()
        # A `force-include` of a dropped path ships it. One of a parent folder does not.
        ignored, excluded = self._dropped_sources(forced)
        self._forced_despite_git = Folders(ignored)
        self._brought_back = Folders([*ignored, *excluded])

    def rules(self) -> FileRules:
        has_own = "artifacts" in self._config.target_config
        table = table_name(self._root, "targets.wheel" if has_own else "")
        return FileRules(self._dropped_by, self._is_named_artifact, table, TrackedFiles(self._root))

    def sdist_excludes(self, sdist: Any) -> Callable[[SourceFile], bool]:
        """Return a test for the files of the wheel that the sdist's `exclude` drops."""
        config = sdist.config
        is_own = "exclude" in config.target_config or "exclude" in self._config.target_config
        lines = config.target_config.get("exclude", config.build_config.get("exclude", []))
        # Use Hatch's matcher class, but without the default patterns and the .gitignore.
        patterns = type(config.exclude_spec).from_lines(lines)

        def excludes(file: SourceFile) -> bool:
            relative = file.manifest_source
            if not patterns.match_file(relative) or config.path_is_artifact(relative):
                return False
            # What overrules an `exclude` that both targets share does so for both.
            return is_own or self._dropped_by(file) is not None

        return excludes

    def sdist_ignores(self, sdist: Any) -> Callable[[SourceFile], bool]:
        """Return a test for the forced files that git ignores, and that no option names."""
        forced = Folders(sdist.config.force_include)

        def ignores(file: SourceFile) -> bool:
            relative = file.manifest_source
            is_artifact = self._is_artifact(file) or sdist.config.path_is_artifact(relative)
            is_forced = self._forced_despite_git.hold(file.path) or forced.hold(file.path)
            return self._git_ignores(file.path, relative) and not (is_artifact or is_forced)

        return ignores

    def _dropped_sources(self, forced: Iterable[str]) -> tuple[list[str], list[str]]:
        """Return the sources of `force-include` that git ignores, and those that Hatch excludes."""
        ignored, excluded = [], []
        for path in forced:
            if not path.startswith(os.path.join(self._root, "")):
                continue
            relative, is_folder = os.path.relpath(path, self._root), os.path.isdir(path)
            if self._git_ignores(path, relative, is_folder):
                ignored.append(path)
            elif self._config.exclude_spec.match_file(f"{relative}/" if is_folder else relative):
                excluded.append(path)
        return ignored, excluded

    def _dropped_by(self, file: SourceFile) -> DroppedBy | None:
        relative = file.manifest_source
        if self._config.exclude_spec.match_file(relative):
            rule = DroppedBy.HATCH
        elif self._git_ignores(file.path, relative):
            rule = DroppedBy.GIT
        else:
            return None
        return None if self._is_artifact(file) or self._brought_back.hold(file.path) else rule

    def _git_ignores(self, path: str, relative: str, is_folder: bool = False) -> bool:
        # As in Hatch, a `!` pattern of `exclude` overrules git.
        spelled = relative.replace(os.sep, "/") + ("/" if is_folder else "")
        if not self._obeys_git or any(each.match_file(spelled) for each in self._exceptions):
            return False
        top, _, inner = relative.replace("/", os.sep).partition(os.sep)
        git = self._git_rules(path.removesuffix(inner) if top == OUTSIDE else str(self._root))
        return any(git.ignores(each, is_folder) for each in {path, self._links.own_path(path)})

    def _read_git_rules(self, folder: str) -> GitIgnore:
        # The project's own rules never applied to the skills that an sdist has copied in.
        top = Path(folder)
        return GitIgnore(top) if top == self._root / OUTSIDE else gitignore_for(top)

    def _is_artifact(self, file: SourceFile) -> bool:
        return any(each.match_file(file.manifest_source) for each in self._artifacts)

    def _is_named_artifact(self, file: SourceFile) -> bool:
        is_named = self._narrow_artifacts.decide(file.manifest_source, is_folder=False)
        return bool(is_named) and self._is_artifact(file)


def _narrow_patterns(specs: list[Any]) -> Patterns:
    lines = []
    for spec in specs:
        lines += [each.pattern for each in spec.patterns if not _is_broad(each.pattern)]
    return Patterns(lines)


def _is_broad(pattern: str) -> bool:
    """Whether a pattern ends in a bare wildcard, and so names no particular file.

    A pattern that names a folder needs no test here, because it does not match the file itself.
    """
    return set(basename(pattern.strip())) == {"*"}


def _without_gitignore(builder: Any) -> Any:
    """Return a copy of the builder's config that applies no `.gitignore`.

    Hatch reads only one `.gitignore`, and drops it for some paths, so we apply git's rules.
    """
    config = builder.get_config_class()(
        builder, builder.root, builder.PLUGIN_NAME, builder.build_config, builder.target_config
    )
    config.vcs_exclusion_files["git"].clear()
    return config
