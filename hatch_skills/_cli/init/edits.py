"""The edits that make a project's configuration ready for the hook."""

import re
from typing import NoReturn

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from hatch_skills._cli.init.toml_file import TomlFile
from hatch_skills._cli.terminal import UsageError
from hatch_skills._discovery.project.config import HATCHLING, HOOK, has_uv_source
from hatch_skills.exceptions import SkillError

_REQUIREMENT = re.compile(
    r"\s*(?P<name>[\w.-]+)\s*(?P<extras>\[.*?\])?\s*(?P<url>@\s*\S+)?[^;]*(?P<marker>;.*)?"
)
_UV_SETTINGS = {"module-name", "module-root", "namespace"}
_MOVE_BY_HAND = (
    'In [build-system], set `requires = ["hatchling"]` and `build-backend = "hatchling.build"`. '
    "Put the metadata into [project], and list the packages in [tool.hatch.build.targets.wheel]. "
    "Then run `hatch-skills init` again."
)


def adopt(
    pyproject: TomlFile, hatch_toml: TomlFile, url: str | None, replace_url: bool
) -> list[str]:
    """Edit the files in memory, and return advice on what is left to the author."""
    advice = []

    def hatch_table(first: str, *rest: str) -> tuple[TomlFile, tuple[str, ...]]:
        """A top-level table of hatch.toml replaces its namesake in pyproject.toml."""
        if first in hatch_toml.data:
            return hatch_toml, (first, *rest)
        return pyproject, ("tool", "hatch", first, *rest)

    if modules := _move_to_hatchling(pyproject):
        # uv_build puts little else into an sdist, and Hatch would put in the whole project.
        for target, option in ("wheel", "packages"), ("sdist", "only-include"):
            file, table = hatch_table("build", "targets", target)
            file.set(table, option, modules)

    _require(pyproject, "build-system", "requires", url, replace_url)
    if "dependencies" in (pyproject.get("project", "dynamic") or []):
        advice.append("The dependencies are dynamic, so see to it that they include hatch-skills.")
    elif _require(pyproject, "project", "dependencies", url, replace_url):
        file, table = hatch_table("metadata")
        file.set(table, "allow-direct-references", True)

    file, table = hatch_table("build")
    if all(file.get(*table, *at, "hooks", HOOK) is None for at in ((), ("targets", "wheel"))):
        file.add_table(*table, "hooks", HOOK)
    if SpecifierSet(pyproject.get("project", "requires-python") or "").contains("3.9.99"):
        advice.append(
            'hatch-skills needs Python 3.10, so uv needs `requires-python = ">=3.10"` to lock.'
        )
    return advice


def _move_to_hatchling(pyproject: TomlFile) -> list[str]:
    """Set the backend. Return the folders of the modules that uv_build had shipped, if it had."""
    backend = pyproject.get("build-system", "build-backend")
    name = pyproject.get("project", "name")
    if backend is None:
        backend = _implicit_backend(pyproject)
    if backend not in (None, HATCHLING, "uv_build"):
        _refuse(f"The project builds with {backend}, and the skills hook needs hatchling")
    if not isinstance(name, str):
        _refuse("pyproject.toml has no `name` in [project]")
    if backend == HATCHLING:
        return []
    modules = _take_uv_settings(pyproject, name) if backend else []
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
    return modules


def _implicit_backend(pyproject: TomlFile) -> str | None:
    if any(
        pyproject.path.with_name(name).exists() for name in ("setup.py", "setup.cfg", "MANIFEST.in")
    ):
        return "setuptools"
    return next(
        (each for each in ("setuptools", "poetry") if pyproject.get("tool", each) is not None), None
    )


def _take_uv_settings(pyproject: TomlFile, name: str) -> list[str]:
    settings = pyproject.get("tool", "uv", "build-backend")
    if unknown := sorted((settings or {}).keys() - _UV_SETTINGS):
        _refuse(f"`{unknown[0]}` of [tool.uv.build-backend] cannot be carried over to hatchling")
    if settings is not None:
        pyproject.edit(["tool", "uv"], lambda table: table.pop("build-backend"))
    names = (settings or {}).get("module-name", canonicalize_name(name).replace("-", "_"))
    root = (settings or {}).get("module-root", "src").strip("./")
    tops = (each.partition(".")[0] for each in ([names] if isinstance(names, str) else names))
    return list(dict.fromkeys(f"{root}/{top}".lstrip("/") for top in tops))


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
    raise SkillError(f"{reason}, so nothing was changed.\n{_MOVE_BY_HAND}")
