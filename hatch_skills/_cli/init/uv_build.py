"""Moves a project from uv_build to hatchling, with the same files in its wheel."""

import os
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from hatch_skills._cli.init.toml_file import Configuration
from hatch_skills._discovery.scan.git import gitignore_for
from hatch_skills._discovery.scan.gitignore import escape
from hatch_skills._discovery.scan.ignored import summarize_paths
from hatch_skills._discovery.scan.junk import is_junk
from hatch_skills._discovery.scan.secrets import is_secret
from hatch_skills._hatch.prediction import shipped_files
from hatch_skills._model.names import ancestors, from_os, join, to_os
from hatch_skills.exceptions import SkillError

_KNOWN_SETTINGS = {"module-name", "module-root", "namespace"}
_ADVICE = (
    "Unlike uv_build, Hatch leaves out what git ignores. If you generate more files into the "
    "package, add them to `artifacts`."
)


def carry_over(config: Configuration, name: str) -> list[str]:
    """Translate uv_build's settings, and return advice. Raises if the wheel would change."""
    root = config.root
    settings = config.pyproject.get("tool", "uv", "build-backend") or {}
    if unknown := sorted(settings.keys() - _KNOWN_SETTINGS):
        raise SkillError(
            f"`{unknown[0]}` of [tool.uv.build-backend] has no equivalent in hatchling"
        )
    if config.pyproject.get("tool", "uv", "build-backend") is not None:
        config.pyproject.edit(["tool", "uv"], lambda table: table.pop("build-backend"))
    base = settings.get("module-root", "src").strip("./")
    names = settings.get("module-name", canonicalize_name(name).replace("-", "_"))
    names = [names] if isinstance(names, str) else names
    if settings.get("namespace") and "module-name" not in settings:
        names = [
            each.name
            for each in (root / base).iterdir()
            if each.name.isidentifier() and not is_junk(each.name)
        ]
    modules = sorted(join(base, *each.split(".")) for each in names)

    if any("." in each for each in names):  # `packages` would ship the whole namespace.
        config.set(["build", "targets", "wheel"], "only-include", modules)
        if base:
            config.set(["build", "targets", "wheel"], "sources", [base])
    else:
        config.set(["build", "targets", "wheel"], "packages", modules)
    # uv_build puts little else into an sdist, and Hatch would put in the whole project.
    config.set(["build", "targets", "sdist"], "only-include", modules)

    before = {join(base, path): path for path in _wheel_of_uv(root / base, names)}
    if lost := _lost(config, before):
        if secrets := [path for path in lost if is_secret(str(root / to_os(path)))]:
            raise SkillError(f"uv_build ships {secrets[0]}, which git ignores and may hold secrets")
        known = config.get(["build"], "artifacts") or []
        config.set(["build"], "artifacts", [*known, *_artifacts(root, lost, modules)])
    if lost := _lost(config, before):
        raise SkillError(
            f"Hatchling's wheel would lack {lost[0] if len(lost) == 1 else summarize_paths(lost)}"
        )
    return [_ADVICE]


def _wheel_of_uv(base: Path, names: list[str]) -> Iterator[str]:
    """uv_build ships every file of a module, whatever git says."""
    for name in names:
        for folder, below, files in os.walk(base / to_os(name.replace(".", "/"))):
            below[:] = [each for each in below if each != "__pycache__"]
            paths = (Path(folder, each) for each in files if not is_junk(each))
            yield from (from_os(path.relative_to(base).as_posix()) for path in paths)


def _lost(config: Configuration, before: dict[str, str]) -> list[str]:
    after = shipped_files(config.root, config.read)
    return sorted(source for source, path in before.items() if path not in after)


def _artifacts(root: Path, lost: list[str], modules: list[str]) -> list[str]:
    """Name each ignored folder whole, because what is generated into it changes its name."""
    git, inside = gitignore_for(root), tuple(f"{each}/" for each in modules)
    patterns = set()
    for path in lost:
        folders = (each for each in ancestors(path) if each.startswith(inside))
        ignored = [f for f in folders if git.ignores(str(root / to_os(f)), is_folder=True)]
        patterns.add(f"{escape(ignored[-1])}/" if ignored else escape(path))
    return sorted(patterns)
