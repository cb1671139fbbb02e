"""Builds a plugin's metadata from the distribution that has the skills."""

import re
from contextlib import suppress
from email import message_from_string
from email.message import Message
from email.utils import getaddresses
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_version

from hatch_skills._discovery.project.config import read_toml
from hatch_skills._hatch.project import core_metadata
from hatch_skills._sources.source import Source

_MAX_NAME_LENGTH = 64


def about(source: Source) -> dict[str, object]:
    """Return the fields of `plugin.json`. A project and its wheel give the same."""
    fields = message_from_string(_metadata_of(source))
    urls = {}
    for line in fields.get_all("Project-URL", []):
        label, _, url = line.partition(",")
        urls[re.sub(r"[\W_]", "", label).lower()] = url.strip()
    licence = fields.get("License-Expression") or fields.get("License", "")
    described = {
        "name": _plugin_name(fields, Path(source.label).resolve()),
        "version": fields.get("Version"),
        "description": fields.get("Summary"),
        "author": _author(fields),
        "homepage": urls.get("homepage") or fields.get("Home-page"),
        "repository": urls.get("repository") or urls.get("source") or urls.get("sourcecode"),
        "license": None if "\n" in licence else licence,  # The field may hold a whole licence.
        "keywords": sorted(filter(None, map(str.strip, fields.get("Keywords", "").split(",")))),
    }
    return {key: value for key, value in described.items() if value}


def _plugin_name(fields: Message, path: Path) -> str:
    name = fields.get("Name") or (path.stem if path.is_file() else path.name)
    words = re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")
    return words[:_MAX_NAME_LENGTH].rstrip("-") or "skills"


def _author(fields: Message) -> dict[str, str] | None:
    addresses = getaddresses([fields.get("Author-email", "")])
    name, email = addresses[0] if addresses else ("", "")
    name = name or fields.get("Author", "")
    if not name:
        return None
    return {"name": name, "email": email} if email else {"name": name}


def _metadata_of(source: Source) -> str:
    """Return the core metadata of a source's distribution, or "" for a plain folder."""
    if source.archive and source.archive.core_metadata:
        return source.archive.core_metadata
    for bundle in source.built:
        match bundle.distribution:
            case {"name": str(name), "version": str(version)}:
                return _metadata_of_release(name, version)
    # The report on a plain folder has no absolute root.
    root = source.report.root if source.report else Path()
    if root.is_absolute() and "name" in read_toml(root / "pyproject.toml").get("project", {}):
        return core_metadata(root)
    return "" if source.import_roots else _metadata_of_package(source)


def _metadata_of_release(name: str, version: str) -> str:
    installed = _installed(name)
    # The manifest has the normal form of the version, and METADATA the author's.
    written = message_from_string(installed).get("Version", "")
    if canonicalize_version(written) == canonicalize_version(version):
        return installed
    return f"Name: {name}\nVersion: {version}\n"


def _metadata_of_package(source: Source) -> str:
    for bundle in source.bundles:
        if bundle.package:
            names = metadata.packages_distributions().get(bundle.package.partition(".")[0], [])
            return _installed(names[0]) if len(set(names)) == 1 else f"Name: {bundle.package}\n"
    return ""


def _installed(name: str) -> str:
    with suppress(metadata.PackageNotFoundError, ValueError):
        return metadata.distribution(name).read_text("METADATA") or ""
    return ""
