"""Everything that reaches into hatchling beyond its hook API.

A hook can add files through `build_data`, but it cannot take one away, and a skills folder needs
both. So four things are patched, each for one archive only:

1. `BuilderConfig.set_build_data`, to run after every other hook.
2. `safe_walk`, to keep hatchling out of the skills folders.
3. `BuilderInterface.recurse_included_files`, to hand over the final list of files.
4. `tempfile.tempdir`, so that a failed build leaves no draft of the archive behind.

If a release drops one, the build stops here; if it no longer calls one, the audit fails.
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from hatchling.builders.plugin import interface
from hatchling.builders.plugin.interface import IncludedFile

from hatch_skills._model.problems import Code, FatalProblemError, Problem


def around_archive(config: Any, context: Callable[[], AbstractContextManager[None]]) -> None:
    """Write the next archive inside `context`, which is entered after every hook has run."""
    set_build_data = _required(config, "set_build_data")

    @contextmanager
    def wrapped(build_data: dict[str, Any]) -> Iterator[None]:
        config.set_build_data = set_build_data
        with set_build_data(build_data), context():
            yield

    config.set_build_data = wrapped


def selected_files(builder: Any, may_enter: Callable[[str, str], bool]) -> list[IncludedFile]:
    """Return what hatchling would archive if it entered only the folders that `may_enter` allows.

    Filtering afterwards would not do. Hatchling visits a folder once, so a link in a skill would
    take the place of the folder that it leads to.
    """
    safe_walk = _required(interface, "safe_walk")

    def walk(top: str) -> Iterator[tuple[str, list[str], list[str]]]:
        for parent, directories, files in safe_walk(top):
            directories[:] = [name for name in directories if may_enter(parent, name)]
            yield parent, directories, files

    with _patched(interface, "safe_walk", walk):
        return list(_required(builder, "recurse_included_files")())


@contextmanager
def archiving(builder: Any, files: list[IncludedFile], scratch: str) -> Iterator[None]:
    """Make the builder archive just these files, and draft the archive in `scratch`."""
    calls = []

    def recurse() -> list[IncludedFile]:
        calls.append(True)
        return sorted(files, key=lambda file: file.distribution_path)

    with (
        _patched(builder, "recurse_included_files", recurse),
        _patched(tempfile, "tempdir", scratch),
    ):
        yield
    if not calls:
        raise FatalProblemError(unsupported("no longer calls `recurse_included_files`"))


def unsupported(what: str) -> Problem:
    from importlib.metadata import version

    return Code.UNSUPPORTED_HATCHLING(
        "pyproject.toml",
        f"hatchling {version('hatchling')} {what}, which the skills hook relies on",
        "upgrade hatch-skills, or require an older hatchling in [build-system]",
    )


def _required(owner: object, name: str) -> Any:
    if not callable(attribute := getattr(owner, name, None)):
        raise FatalProblemError(unsupported(f"has no `{name}`"))
    return attribute


@contextmanager
def _patched(owner: object, name: str, replacement: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, replacement)
    try:
        yield
    finally:
        setattr(owner, name, original)
