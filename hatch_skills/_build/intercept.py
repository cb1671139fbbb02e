"""Everything that reaches into hatchling beyond its hook API.

A hook can add files through `build_data`, but it cannot take one away, and a skills folder needs
both. So three things are wrapped, each for one archive only. If a release drops one of them, the
build stops here; if it keeps one and no longer calls it, the audit discards the archive.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from hatchling.builders.plugin import interface

from hatch_skills._build.staging import ArchivedFile, Stage, StagedFile
from hatch_skills._model.problems import Code, FatalProblemError, Problem

UNSUPPORTED = Code("error", "unsupported-hatchling")


def around_archive(config: Any, context: Callable[[], AbstractContextManager[None]]) -> None:
    """Write the next archive inside `context`, which is entered after every hook has run."""
    set_build_data = _required(config, "set_build_data")

    @contextmanager
    def wrapped(build_data: dict[str, Any]) -> Iterator[None]:
        config.set_build_data = set_build_data
        with set_build_data(build_data), context():
            yield

    config.set_build_data = wrapped


def selected_files(builder: Any, may_enter: Callable[[str, str], bool]) -> list[ArchivedFile]:
    """What hatchling would archive if it entered only the folders that `may_enter` allows.

    Filtering afterwards would not do. Hatchling visits a folder once, so a link in a skill would
    take the place of the folder that it leads to.
    """
    recurse, safe_walk = _required(builder, "recurse_included_files"), _required(interface, "safe_walk")

    def walk(top: str) -> Iterator[tuple[str, list[str], list[str]]]:
        for parent, directories, files in safe_walk(top):
            directories[:] = [name for name in directories if may_enter(parent, name)]
            yield parent, directories, files

    with _replaced(interface, "safe_walk", walk):
        return [ArchivedFile(f.path, f.relative_path, f.distribution_path) for f in recurse()]


@contextmanager
def archiving(builder: Any, files: list[ArchivedFile], scratch: str) -> Iterator[None]:
    """Make the builder archive just these files."""
    calls, stage = [], Stage(scratch)

    def recurse() -> Iterator[interface.IncludedFile | StagedFile]:
        calls.append(True)
        for file in sorted(files, key=lambda file: file.distribution_path):
            is_on_disk = file.content is None
            yield interface.IncludedFile(*file[:3]) if is_on_disk else StagedFile(file, stage)

    with _replaced(builder, "recurse_included_files", recurse):
        yield
    if not calls:
        raise FatalProblemError(unsupported("no longer calls `recurse_included_files`"))


def unsupported(what: str) -> Problem:
    from importlib.metadata import version

    return UNSUPPORTED(
        "pyproject.toml",
        f"hatchling {version('hatchling')} {what}, which the skills hook relies on",
        "upgrade hatch-skills, or require an older hatchling in [build-system]",
    )


def _required(owner: object, name: str) -> Any:
    if not callable(found := getattr(owner, name, None)):
        raise FatalProblemError(unsupported(f"has no `{name}`"))
    return found


@contextmanager
def _replaced(owner: object, name: str, replacement: object) -> Iterator[None]:
    original = _required(owner, name)
    setattr(owner, name, replacement)
    try:
        yield
    finally:
        setattr(owner, name, original)
