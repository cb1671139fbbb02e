"""Finds a package's skills in the project that builds it, as that build would."""

from pathlib import Path
from typing import NamedTuple

from hatch_skills._discovery.discover import Layout, discover_package, layout_of
from hatch_skills._discovery.project.config import Project, projects_with_hook, read_tables
from hatch_skills._discovery.results import Report
from hatch_skills._model.problems import FatalProblemError


class _Checkout(NamedTuple):
    tables: object
    project: Project
    layout: Layout
    not_loaded: set[str]
    """The packages whose skills have not been loaded from this layout yet."""


_checkouts: dict[Path, _Checkout] = {}


def discover_in_checkout(package: str, directory: Path) -> Report | None:
    """Discover a package's skills. Return None if no project with the hook builds `directory`."""
    for root in projects_with_hook(directory.resolve()):
        try:
            _, project, layout, _ = _checkout_for(package, root)
        except FatalProblemError as fatal:
            return Report([], [fatal.problem._replace(path=str(root / fatal.problem.path))])
        named = project.package_named(package)
        # A frozen application names a folder that need not exist.
        if named and directory.exists() and (root / named.path).samefile(directory):
            return discover_package(project, layout, package)
    return None


def _checkout_for(package: str, root: Path) -> _Checkout:
    """Return a project and its layout, cached until its config changes or a package loads twice."""
    tables, checkout = read_tables(root), _checkouts.get(root)
    if checkout is None or checkout.tables != tables or package not in checkout.not_loaded:
        # Only a checkout needs hatchling.
        from hatch_skills._hatch.project import read_project

        project = read_project(root)
        layout = layout_of(project)
        names = {each.package.name for each in layout.placements}
        checkout = _checkouts[root] = _Checkout(tables, project, layout, names)
    checkout.not_loaded.discard(package)
    return checkout
