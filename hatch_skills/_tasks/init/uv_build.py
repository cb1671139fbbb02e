"""Moves a project from uv_build to hatchling, with the same files in its wheel."""

import os
import re
from pathlib import Path

from packaging.utils import canonicalize_name

from hatch_skills._discovery.scan.git import gitignore_for
from hatch_skills._discovery.scan.gitignore import escape
from hatch_skills._discovery.scan.junk import is_junk
from hatch_skills._discovery.scan.secrets import is_secret
from hatch_skills._hatch.prediction import shipped_files
from hatch_skills._model.names import ancestors, join
from hatch_skills._tasks.init.toml_file import Configuration
from hatch_skills.exceptions import SkillError

UV_BUILD = "uv_build"

_SETTINGS = "tool", "uv", "build-backend"
_KNOWN_SETTINGS = {"module-name", "module-root", "namespace"}
_ADVICE = (
    "Unlike uv_build, Hatch leaves out what git ignores. If you generate more files into the "
    "package, add them to `artifacts`."
)


def carry_over(config: Configuration) -> list[str]:
    """Translate uv_build's settings, and return advice. Raises if a setting has no equivalent."""
    if unknown := sorted((config.pyproject.get(*_SETTINGS) or {}).keys() - _KNOWN_SETTINGS):
        raise SkillError(
            f"`{unknown[0]}` of [tool.uv.build-backend] has no equivalent in hatchling"
        )
    (base, inner), before = _modules(config), wheel_of_uv(config)
    modules = [join(base, each) for each in inner]
    config.pyproject.remove_table(*_SETTINGS)

    if any("/" in each for each in inner):  # `packages` would ship the whole namespace.
        config.set(["build", "targets", "wheel"], "only-include", modules)
        if base:
            config.set(["build", "targets", "wheel"], "sources", [base])
    else:
        config.set(["build", "targets", "wheel"], "packages", modules)
    # uv_build puts little else into an sdist, and Hatch would put in the whole project.
    config.set(["build", "targets", "sdist"], "only-include", modules)

    _keep_ignored_files(config, before, modules)
    return [_ADVICE]


def _keep_ignored_files(config: Configuration, before: dict[str, str], modules: list[str]) -> None:
    """Name in `artifacts` the files of uv_build's wheel that Hatch would leave out."""
    root, after = config.root, shipped_files(config.root, config.read)
    lost = sorted(source for source, path in before.items() if path not in after)
    for path in lost:
        if is_secret(str(root / path)):
            raise SkillError(f"uv_build ships {path}, which git ignores and may hold secrets")
    if lost:
        known = config.get(["build"], "artifacts") or []
        config.set(["build"], "artifacts", [*known, *_artifacts(root, lost, modules)])


def wheel_of_uv(config: Configuration) -> dict[str, str]:
    """Return the wheel path of each file that uv_build ships, by source path. It ignores git."""
    base, modules = _modules(config)
    top = config.root / base
    files: list[Path] = []
    for module in (top / each for each in modules):
        for folder, below, names in os.walk(module):
            below[:] = [each for each in below if each != "__pycache__"]
            files += (Path(folder, each) for each in names if not is_junk(each))
    paths = (file.relative_to(top).as_posix() for file in files)
    return {join(base, path): path for path in paths}


def _modules(config: Configuration) -> tuple[str, list[str]]:
    """Return the module root, and the paths below it that uv_build ships."""
    settings = config.pyproject.get(*_SETTINGS) or {}
    base, names = settings.get("module-root", "src").strip("./"), settings.get("module-name")
    if names is None:
        # A stubs package keeps its last hyphen.
        names = re.sub(
            "-(?!stubs$)", "_", canonicalize_name(config.pyproject.get("project", "name"))
        )
    names = [names] if isinstance(names, str) else names
    return base, sorted(each.replace(".", "/") for each in names)


def _artifacts(root: Path, lost: list[str], modules: list[str]) -> list[str]:
    """Return `artifacts` patterns for the `lost` files.

    An ignored folder is named whole, because the names of generated files change.
    """
    git, inside = gitignore_for(root), tuple(f"{each}/" for each in modules)
    patterns = set()
    for path in lost:
        folders = (each for each in ancestors(path) if each.startswith(inside))
        ignored = [f for f in folders if git.ignores(str(root / f), is_folder=True)]
        patterns.add(f"{escape(ignored[-1])}/" if ignored else escape(path))
    return sorted(patterns)
