"""From folders to checked skills. It returns data, prints nothing and runs no author's code."""

from hatch_skills._discovery.clashes import PATH_CLASH
from hatch_skills._discovery.discover import (
    discover_path,
    discover_project,
    discover_project_at,
    discover_sources,
    homes_for_new_skills,
)
from hatch_skills._discovery.folder import is_test_module
from hatch_skills._discovery.found import Bundle, MarkdownSkill, Report, SourceFile
from hatch_skills._discovery.junk import is_secret
from hatch_skills._discovery.project import project_of_build

__all__ = [
    "PATH_CLASH",
    "Bundle",
    "MarkdownSkill",
    "Report",
    "SourceFile",
    "discover_path",
    "discover_project",
    "discover_project_at",
    "discover_sources",
    "homes_for_new_skills",
    "is_secret",
    "is_test_module",
    "project_of_build",
]
