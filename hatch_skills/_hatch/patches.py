"""Everything that reaches into hatchling beyond its hook API.

A hook can add files through `build_data`, but it cannot take one away, and a skills folder needs
both. So these are patched, each for one archive only:

1. `BuilderConfig.set_build_data`, to run after every other hook.
2. `safe_walk`, to keep hatchling out of the skills folders.
3. `recurse_included_files`, to hand over the final list of files.
4. `recurse_explicit_files` and `recurse_forced_files`, to filter `shared-data`, `shared-scripts`,
   `extra-metadata` and an editable wheel's `force-include`.
5. `tempfile.tempdir`, so that a failed build leaves no draft of the archive behind.
6. On Windows, `normalize_file_permissions`, to give scripts their executable bit.

If a release drops one, the build stops here; if it no longer calls one, the audit fails.
"""

import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from hatchling.builders import sdist, utils, wheel
from hatchling.builders.plugin import interface
from hatchling.builders.plugin.interface import IncludedFile

from hatch_skills._model.problems import Code, FatalProblemError, Problem


def around_archive(config: Any, context: Callable[[], AbstractContextManager[None]]) -> None:
    """Write the next archive inside `context`, which is entered after every hook has run."""
    set_build_data = required(config, "set_build_data")

    @contextmanager
    def wrapped(build_data: dict[str, Any]) -> Iterator[None]:
        config.set_build_data = set_build_data
        with set_build_data(build_data), context():
            yield

    config.set_build_data = wrapped


def selected_files(
    recurse: Callable[[], Iterable[IncludedFile]], may_enter: Callable[[str], bool]
) -> list[IncludedFile]:
    """Return what `recurse` yields if it enters only the folders that `may_enter` allows.

    Filtering afterwards would not do. Hatchling visits a folder once, so a link in a skill would
    take the place of the folder that it leads to.
    """
    safe_walk = required(interface, "safe_walk")

    def walk(top: str) -> Iterator[tuple[str, list[str], list[str]]]:
        for parent, directories, files in safe_walk(top):
            directories[:] = [name for name in directories if may_enter(os.path.join(parent, name))]
            yield parent, directories, files

    with _patched(interface, "safe_walk", walk):
        return list(recurse())


@contextmanager
def filtering(
    builder: Any, may_enter: Callable[[str], bool], allows: Callable[[str, Collection[str]], bool]
) -> Iterator[None]:
    """Filter the files that the builder takes from maps of sources."""

    def filtered(name: str) -> AbstractContextManager[None]:
        original = required(builder, name)

        def recurse(sources: dict[str, str]) -> list[IncludedFile]:
            files = selected_files(lambda: original(sources), may_enter)
            return [file for file in files if allows(file.path, sources)]

        return _patched(builder, name, recurse)

    with filtered("recurse_explicit_files"), filtered("recurse_forced_files"):
        yield


@contextmanager
def archiving(
    builder: Any, files: list[IncludedFile], modes: Mapping[str, int], scratch: str
) -> Iterator[None]:
    """Make the builder archive just these files, and draft the archive in `scratch`.

    `modes` has, by path in the archive, the permissions that Windows cannot give a file.
    """
    is_called, mode = False, None

    def recurse() -> Iterator[IncludedFile]:
        nonlocal is_called, mode
        is_called = True
        for file in sorted(files, key=lambda file: file.distribution_path.replace(os.sep, "/")):
            mode = modes.get(file.distribution_path)
            yield file
        mode = None

    def normalize(own: int) -> int:
        return utils.normalize_file_permissions(own if mode is None else own & ~0o777 | mode)

    with ExitStack() as stack:
        stack.enter_context(_patched(builder, "recurse_included_files", recurse))
        stack.enter_context(_patched(tempfile, "tempdir", scratch))
        for module in (wheel, sdist) if os.name == "nt" else ():
            required(module, "normalize_file_permissions")
            stack.enter_context(_patched(module, "normalize_file_permissions", normalize))
        yield
    if not is_called:
        raise FatalProblemError(unsupported("no longer calls `recurse_included_files`"))


def unsupported(what: str) -> Problem:
    from importlib.metadata import version

    return Code.UNSUPPORTED_HATCHLING(
        "pyproject.toml",
        f"hatchling {version('hatchling')} {what}, which the skills hook relies on",
        "upgrade hatch-skills, or require an older hatchling in [build-system]",
    )


def required(owner: object, name: str) -> Any:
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
