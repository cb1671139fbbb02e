"""What a project says about which files ship."""

from collections.abc import Callable
from typing import NamedTuple

from hatch_skills._discovery.results import SourceFile


class FileRules(NamedTuple):
    """The defaults suit a folder on its own."""

    selects: Callable[[SourceFile], bool] = lambda file: True
    """Whether git, `exclude`, `artifacts` and `force-include` let a file ship in the wheel."""
    is_artifact: Callable[[SourceFile], bool] = lambda file: False
    artifacts_table: str | None = None
    """The table whose `artifacts` count for the wheel."""
    submodules: frozenset[str] = frozenset()
