"""Skills folders outside the project: in its repository, or copied into its sdist."""

import os
import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path

from hatch_skills._discovery.project.config import Project, read_toml

OUTSIDE = "_outside_skills"
# Records the project's path in its repository, so that an sdist can still resolve `..` in `paths`.
PROJECT_PATH_FILE = f"{OUTSIDE}/.project-path"


def is_outside(pattern: str) -> bool:
    return pattern.partition("/")[0] == ".."


def path_in_repository(project: Project) -> str | None:
    """Return the project's path inside the repository or workspace that its `..` paths reach.

    Return None if no path leaves the project, or if no repository holds them all.
    """
    if project.is_sdist:
        stored = project.root / PROJECT_PATH_FILE
        return stored.read_text("utf-8") if stored.is_file() else None
    patterns = (project.options or {}).get("paths", [])
    levels = max(
        (posixpath.normpath(p.replace("\\", "/")).split("/").count("..") for p in patterns),
        default=0,
    )
    root = project.real_path()
    tops = (
        [top for top in _repositories(root) if len(root.parts) - len(top.parts) >= levels]
        if levels
        else []
    )
    return root.relative_to(tops[0]).as_posix() if tops else None


def outside_base(project: Project, project_path: str) -> Path:
    """Return the repository's root or, in an sdist, the folder that stands in for it."""
    if project.is_sdist:
        return project.root / OUTSIDE
    return project.real_path().parents[len(Path(project_path).parts) - 1]


def configured_paths(project: Project) -> Callable[[str], str]:
    """Return a function that gives an sdist's copy of an outside file its path from `paths`."""
    project_path = path_in_repository(project) if project.is_sdist else None

    def configured(path: str) -> str:
        if project_path is None or not path.startswith(f"{OUTSIDE}/"):
            return path
        return posixpath.relpath(path.removeprefix(OUTSIDE), f"/{project_path}")

    return configured


def _repositories(root: Path) -> Iterator[Path]:
    """Yield the uv workspaces around a project, and its repository, nearest first."""
    for folder in root.parents:
        if _is_repository(folder):
            # A project with its own repository is not part of the repository around it.
            yield from [folder] if _is_workspace(folder) or not _is_repository(root) else []
            return
        if _is_workspace(folder):
            yield folder


def _is_repository(folder: Path) -> bool:
    return any(os.path.exists(folder / mark) for mark in (".git", ".hg"))


def _is_workspace(folder: Path) -> bool:
    config = folder / "pyproject.toml"
    may_be = os.access(config, os.R_OK) and b"workspace" in config.read_bytes()
    return may_be and "workspace" in read_toml(config).get("tool", {}).get("uv", {})
