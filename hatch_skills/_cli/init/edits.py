"""The edits that make a project's configuration ready for the hook."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NoReturn

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from hatch_skills._cli.init.toml_file import Configuration, TomlFile
from hatch_skills._cli.init.uv_build import carry_over
from hatch_skills._cli.terminal import UsageError
from hatch_skills._discovery.project.config import HATCHLING, HOOK, has_uv_source
from hatch_skills.exceptions import SkillError

_REQUIREMENT = re.compile(
    r"\s*(?P<name>[\w.-]+)\s*(?P<extras>\[.*?\])?\s*(?P<url>@\s*\S+)?[^;]*(?P<marker>;.*)?"
)
_OTHER_BACKEND = (
    "You need no change to check your skills: run `hatch-skills check`, and after a build "
    "`hatch-skills check dist/* --against .`\n"
    'To use the hook, set `requires = ["hatchling"]` and `build-backend = "hatchling.build"` in '
    "[build-system]. Put the metadata into [project], and list the packages in "
    "[tool.hatch.build.targets.wheel]. Then run `hatch-skills init` again."
)
_KEEP_LAYOUT = "# Check and list the skills, but leave every file where it is and as it is.\n"


def move_to_hatchling(config: Configuration) -> list[str]:
    """Set the backend, and return advice."""
    pyproject = config.pyproject
    backend = pyproject.get("build-system", "build-backend") or _implicit_backend(pyproject)
    name = pyproject.get("project", "name")
    if backend not in (None, HATCHLING, "uv_build"):
        _refuse(f"The project builds with {backend}, and the skills hook needs hatchling")
    if not isinstance(name, str):
        _refuse("pyproject.toml has no `name` in [project]")
    if backend == HATCHLING:
        return []
    requires = pyproject.get("build-system", "requires")
    if requires is None:
        pyproject.set(["build-system"], "requires", ["hatchling"])
    elif (at := _position(requires, "uv-build")) is not None:
        pyproject.edit(
            ["build-system", "requires"], lambda items: items.__setitem__(at, "hatchling")
        )
    elif _position(requires, "hatchling") is None:
        pyproject.edit(["build-system", "requires"], lambda items: items.append("hatchling"))
    pyproject.set(["build-system"], "build-backend", HATCHLING)
    try:
        return carry_over(config, name) if backend else []
    except SkillError as error:
        _refuse(str(error))


def require_for_build(config: Configuration, url: str | None, replace_url: bool) -> None:
    _require(config.pyproject, "build-system", "requires", url, replace_url)


def add_dependency(config: Configuration, url: str | None, replace_url: bool) -> Iterator[str]:
    """Make hatch-skills a run-time dependency, and yield advice."""
    if "dependencies" in (config.pyproject.get("project", "dynamic") or []):
        yield "The dependencies are dynamic, so see to it that they include hatch-skills."
    elif _require(config.pyproject, "project", "dependencies", url, replace_url):
        config.set(["metadata"], "allow-direct-references", True)
    if SpecifierSet(config.pyproject.get("project", "requires-python") or "").contains("3.9.99"):
        yield 'hatch-skills needs Python 3.10, so uv needs `requires-python = ">=3.10"` to lock.'


def remove_dependency(config: Configuration) -> None:
    at = _position(config.pyproject.get("project", "dependencies") or [], "hatch-skills")
    if at is not None:
        config.pyproject.edit(["project", "dependencies"], lambda items: items.pop(at))


def add_hook(config: Configuration, options: Mapping[str, object]) -> None:
    lines = {
        key: f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in options.items()
    }
    if "keep-layout" in lines:
        lines["keep-layout"] = _KEEP_LAYOUT + lines["keep-layout"]
    file, table = config.locate(["build", "hooks", HOOK])
    file.add_table(*table, body="".join(lines.values()))


def _implicit_backend(pyproject: TomlFile) -> str | None:
    """Return what builds a project that names no backend, if anything shows that one does."""
    requires = pyproject.get("build-system", "requires")
    has_files = any(
        pyproject.path.with_name(name).exists() for name in ("setup.py", "setup.cfg", "MANIFEST.in")
    )
    if has_files or (requires and _position(requires, "hatchling") is None):
        return "setuptools"
    return next(
        (each for each in ("setuptools", "poetry") if pyproject.get("tool", each) is not None), None
    )


def _require(file: TomlFile, table: str, key: str, url: str | None, replace_url: bool) -> bool:
    """Put hatch-skills into a list of requirements. Return whether it stands there with a URL."""
    items = file.get(table, key) or []
    at = _position(items, "hatch-skills")
    old = _REQUIREMENT.match("hatch-skills" if at is None else items[at])
    assert old is not None
    # A bare name without a uv source is the author's choice of a private index.
    if at is not None and not replace_url and (old["url"] or not has_uv_source(file.path.parent)):
        return bool(old["url"])
    if url is None:
        raise UsageError(
            "This hatch-skills was not installed from a URL or a path. Pass --from URL."
        )
    marker = f" {old['marker']}" if old["marker"] else ""
    new = f"hatch-skills{old['extras'] or ''} @ {url}{marker}"
    if file.get(table, key) is None:
        file.set([table], key, [new])
    elif at is None:
        file.edit([table, key], lambda array: array.append(new))
    elif items[at] != new:
        file.edit([table, key], lambda array: array.__setitem__(at, new))
    return True


def _position(requirements: list[str], name: str) -> int | None:
    matches = map(_REQUIREMENT.match, requirements)
    return next(
        (at for at, m in enumerate(matches) if m and canonicalize_name(m["name"]) == name), None
    )


def _refuse(reason: str) -> NoReturn:
    raise SkillError(f"{reason}, so nothing was changed.\n{_OTHER_BACKEND}")
