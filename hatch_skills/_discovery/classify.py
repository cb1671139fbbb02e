"""Tells skills from the other pages and modules of a skills folder."""

import os
import re

from hatch_skills._discovery.checks.python import is_test_module
from hatch_skills._discovery.checks.reader_imports import file_imports_reader
from hatch_skills._discovery.frontmatter.split import declares_description, declares_name
from hatch_skills._discovery.results import SourceFile

PRIVATE_PREFIXES = ("_", ".")
RESOURCE_FOLDERS = ("assets", "evals", "examples", "references", "scripts", "templates", "tests")

_DOCUMENTS = "README|LICEN[CS]E|CHANGELOG|CONTRIBUTING|AGENTS|CLAUDE"
# In capitals only: security.md is more likely a skill.
_POLICIES = "SECURITY|CODE[-_]OF[-_]CONDUCT|NOTICE|SUPPORT|AUTHORS|GEMINI|RELEASE[-_]NOTES"
# README.md and readme.zh-CN.md, and LICENSE-MIT.md, but not license-check.md.
PROJECT_DOCUMENT = re.compile(rf"(?i:(?:{_DOCUMENTS})(?:\..+)?)|(?:{_DOCUMENTS})[-_].+|{_POLICIES}")
_CATEGORY_PAGES = ("description", "index")


def written_as_skill(name: str, file: SourceFile) -> bool:
    """Whether a page or a module shows by its own content that it is meant as a skill."""
    if name.endswith(".py") and not name.startswith(PRIVATE_PREFIXES):
        from hatch_skills._discovery.checks.modules import assigns_skill

        return not is_test_module(name) and file_imports_reader(file) and assigns_skill(file)
    # A site's page may have a `name` too, but hardly that of its file.
    return _is_ordinary_page(name) and (
        declares_description(file) or declares_name(file, name[: -len(".md")])
    )


def looks_like_flat_skill(name: str, file: SourceFile) -> bool:
    """Whether a file is an ordinary Markdown page with a `description`."""
    return _is_ordinary_page(name) and declares_description(file)


def _is_ordinary_page(name: str) -> bool:
    stem, suffix = os.path.splitext(name)
    is_special = PROJECT_DOCUMENT.fullmatch(stem) or stem.lower() in _CATEGORY_PAGES
    return suffix.lower() == ".md" and not is_special and not name.startswith(PRIVATE_PREFIXES)
