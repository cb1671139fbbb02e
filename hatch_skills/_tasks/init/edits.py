"""The edits that make a project's configuration ready for the hook."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NoReturn

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from hatch_skills._discovery.project.config import HATCHLING, HOOK, has_uv_source
from hatch_skills._sources.source import UsageError
from hatch_skills._tasks.init.toml_file import Configuration, TomlFile
from hatch_skills._tasks.init.uv_build import UV_BUILD, carry_over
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
    if backend not in (None, HATCHLING, UV_BUILD):
        _refuse(f"The project builds with {backend}, and the skills hook needs hatchling")
    if not isinstance(pyproject.get("project", "name"), str):
        _refuse("pyproject.toml has no `name` in [project]")
    if backend == HATCHLING:
        return []
    requires = pyproject.get("build-system", "requires")
    if requires is None:
        pyproject.set(["build-system"], "requires", ["hatchling"])
    elif (at := _position(requires, "uv-build")) is not None:
        pyproject.replace_item("build-system", "requires", at, "hatchling")
    elif _position(requires, "hatchling") is None:
        pyproject.append_item("build-system", "requires", "hatchling")
    pyproject.set(["build-system"], "build-backend", HATCHLING)
    _adapt_metadata(config)
    try:
        return carry_over(config) if backend else []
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
        config.pyproject.remove_item("project", "dependencies", at)


def add_hook(config: Configuration, options: Mapping[str, object]) -> None:
    lines = {
        key: f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in options.items()
    }
    if "keep-layout" in lines:
        lines["keep-layout"] = _KEEP_LAYOUT + lines["keep-layout"]
    file, table = config.locate(["build", "hooks", HOOK])
    file.add_table(*table, body="".join(lines.values()))


def _adapt_metadata(config: Configuration) -> None:
    """Adapt the [project] fields that other backends accept and hatchling refuses by default."""
    project = config.pyproject.get("project")
    has_source = config.get(["version"], "path") or config.get(["version"], "source")
    if "version" in project.get("dynamic", []) and not (
        has_source or config.get(["metadata"], "hooks")
    ):
        raise SkillError(
            "pyproject.toml calls `version` dynamic and gives hatchling no source for it, so "
            "nothing was changed.\nSet `version` in [project], or `path` in [tool.hatch.version]."
        )
    lists = [project.get("dependencies", []), *project.get("optional-dependencies", {}).values()]
    matches = (_REQUIREMENT.match(each) for requirements in lists for each in requirements)
    if any(match and match["url"] for match in matches):
        config.set(["metadata"], "allow-direct-references", True)


def _implicit_backend(pyproject: TomlFile) -> str | None:
    """Infer the backend of a project that names none, or return None if nothing shows it."""
    requires = pyproject.get("build-system", "requires")
    has_files = any(
        pyproject.path.with_name(name).exists() for name in ("setup.py", "setup.cfg", "MANIFEST.in")
    )
    if has_files or (requires and _position(requires, "hatchling") is None):
        return "setuptools"
    for tool in ("setuptools", "poetry"):
        if pyproject.get("tool", tool) is not None:
            return tool
    return None


def _require(file: TomlFile, table: str, key: str, url: str | None, replace_url: bool) -> bool:
    """Put hatch-skills into a list of requirements. Return whether its entry has a URL."""
    items = file.get(table, key) or []
    at = _position(items, "hatch-skills")
    old = _REQUIREMENT.match("hatch-skills" if at is None else items[at])
    assert old is not None
    # A bare name without a uv source is the author's choice of a private index.
    if at is not None and not replace_url and (old["url"] or not has_uv_source(file.path.parent)):
        return bool(old["url"])
    new = _with_url(old, url)
    if file.get(table, key) is None:
        file.set([table], key, [new])
    elif at is None:
        file.append_item(table, key, new)
    elif items[at] != new:
        file.replace_item(table, key, at, new)
    return True


def _with_url(requirement: re.Match[str], url: str | None) -> str:
    """Return a requirement of hatch-skills with this URL, and with its extras and its marker."""
    if url is None:
        raise UsageError(
            "This hatch-skills was not installed from a URL or a path. Pass --from URL."
        )
    marker = f" {requirement['marker']}" if requirement["marker"] else ""
    return f"hatch-skills{requirement['extras'] or ''} @ {url}{marker}"


def _position(requirements: list[str], name: str) -> int | None:
    for at, requirement in enumerate(requirements):
        match = _REQUIREMENT.match(requirement)
        if match and canonicalize_name(match["name"]) == name:
            return at
    return None


def _refuse(reason: str) -> NoReturn:
    raise SkillError(f"{reason}, so nothing was changed.\n{_OTHER_BACKEND}")
