"""A project's core metadata, as hatchling would write it."""

from pathlib import Path
from typing import Any

from hatchling.metadata.core import ProjectMetadata
from hatchling.metadata.spec import DEFAULT_METADATA_VERSION, get_core_metadata_constructors
from hatchling.plugin.manager import PluginManager

from hatch_skills._discovery.project.config import WRONG_SHAPE, read_toml
from hatch_skills._hatch.project import bad_project

_UNKNOWN_VERSION = "0+unknown"


def core_metadata(root: Path) -> str:
    """Return what a wheel's `METADATA` would say of a project, but for its dynamic fields."""
    table = read_toml(root / "pyproject.toml").get("project", {})
    keys = ("name", "version", "description", "authors", "urls", "license", "keywords")
    static = {"version": _UNKNOWN_VERSION} | {key: table[key] for key in keys if key in table}
    try:
        metadata: Any = ProjectMetadata(str(root), PluginManager(), {"project": static})
        text: str = get_core_metadata_constructors()[DEFAULT_METADATA_VERSION](metadata)
    except (*WRONG_SHAPE, OSError) as error:
        raise bad_project(root, error) from None
    return text.replace(f"\nVersion: {_UNKNOWN_VERSION}\n", "\n")
