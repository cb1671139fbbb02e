"""Everything that reaches into hatchling beyond its hook API.

A hook can add files through `build_data`, but it cannot take one away, and a skills folder needs
both. So these methods are overridden, on one builder and for one archive. Nothing that the rest of
the process can see is changed.

1. `config.set_build_data`, the only call around the writing of the archive. The audit has to run
   there, because in `finalize` an earlier hook may already have renamed the wheel.
2. `recurse_included_files`, to hand over the final list of files.
3. `recurse_explicit_files` and `recurse_forced_files`, to filter `shared-data`, `shared-scripts`,
   `extra-metadata` and an editable wheel's `force-include`.
4. `recurse_project_files`, and those two, to keep hatchling's walk out of some folders.

If a hatchling release drops one of these methods, the build stops here. If a release no longer
calls one, the audit fails.
"""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from types import FunctionType, MethodType
from typing import Any

from hatchling.builders.plugin import interface
from hatchling.builders.plugin.interface import IncludedFile

from hatch_skills._model.problems import Code, FatalProblemError, Problem

PathTest = Callable[[str], bool]
Admit = Callable[[list[IncludedFile], Collection[str]], list[IncludedFile]]

_WALKS_OF_MAPS = ("recurse_explicit_files", "recurse_forced_files")


def around_archive(config: Any, context: Callable[[], AbstractContextManager[None]]) -> None:
    """Write the next archive inside `context`, which is entered after every hook has run."""
    set_build_data = _required(config, "set_build_data")

    @contextmanager
    def wrapped(build_data: dict[str, Any]) -> Iterator[None]:
        config.set_build_data = set_build_data
        with set_build_data(build_data), context():
            yield

    config.set_build_data = wrapped


def selected_files(builder: Any, skips: PathTest) -> list[IncludedFile]:
    """Return the files that the builder selects, without the folders that `skips` names."""
    with ExitStack() as stack:
        for name in ("recurse_project_files", *_WALKS_OF_MAPS):
            stack.enter_context(_overriding(builder, name, _pruned(builder, name, skips)))
        return list(_required(builder, "recurse_included_files")())


def mapped_files(wheel: Any, skips: PathTest) -> list[list[IncludedFile]]:
    """Return the files of `shared-data`, of `shared-scripts` and of `extra-metadata`."""
    recurse = _pruned(wheel, "recurse_explicit_files", skips)
    return [list(recurse(sources)) for sources in _maps(wheel) if sources]


def named_sources(wheel: Any) -> set[str]:
    """Return the paths that the author names in those three, or in `force-include`."""
    return set(wheel.config.get_force_include()).union(*_maps(wheel))


def _maps(wheel: Any) -> tuple[dict[str, str], ...]:
    return wheel.config.shared_data, wheel.config.shared_scripts, wheel.config.extra_metadata


@contextmanager
def filtering(builder: Any, skips: PathTest, admit: Admit) -> Iterator[None]:
    """Filter the files that the builder takes from maps of sources, such as `shared-data`."""

    def filtered(name: str) -> Callable[[dict[str, str]], list[IncludedFile]]:
        recurse = _pruned(builder, name, skips)
        return lambda sources: admit(list(recurse(sources)), sources)

    with ExitStack() as stack:
        for name in _WALKS_OF_MAPS:
            stack.enter_context(_overriding(builder, name, filtered(name)))
        yield


@contextmanager
def archiving(builder: Any, files: list[IncludedFile]) -> Iterator[None]:
    """Make the builder archive just these files."""
    is_called = False

    def recurse() -> list[IncludedFile]:
        nonlocal is_called
        is_called = True
        return sorted(files, key=destination_of)

    with _overriding(builder, "recurse_included_files", recurse):
        yield
    if not is_called:
        raise FatalProblemError(unsupported("no longer calls `recurse_included_files`"))


def destination_of(file: IncludedFile) -> str:
    """Return the file's path in the archive, with slashes on every system."""
    return file.distribution_path.replace(os.sep, "/")


def unsupported(what: str) -> Problem:
    from importlib.metadata import version

    return Code.UNSUPPORTED_HATCHLING(
        "pyproject.toml",
        f"hatchling {version('hatchling')} {what}, which the skills hook relies on",
        "upgrade hatch-skills, or require an older hatchling in [build-system]",
    )


def _pruned(builder: Any, name: str, skips: PathTest) -> Callable[..., Any]:
    """Return a copy of the builder's method whose walk stays out of what `skips` names.

    Filtering afterwards is not enough: hatchling visits each folder once, so a link in a skill
    would take the place of the folder that it leads to. The method finds `safe_walk` among its
    globals, so the copy gets globals of its own.
    """
    safe_walk, method = _required(interface, "safe_walk"), _required(type(builder), name)

    def walk(top: str) -> Iterator[tuple[str, list[str], list[str]]]:
        for parent, directories, files in safe_walk(top):
            directories[:] = [each for each in directories if not skips(os.path.join(parent, each))]
            yield parent, directories, files

    own_globals = method.__globals__ | {"safe_walk": walk}
    copy = FunctionType(method.__code__, own_globals, name, method.__defaults__, method.__closure__)
    return MethodType(copy, builder)


def _required(owner: object, name: str) -> Any:
    if not callable(attribute := getattr(owner, name, None)):
        raise FatalProblemError(unsupported(f"has no `{name}`"))
    return attribute


@contextmanager
def _overriding(builder: object, name: str, replacement: object) -> Iterator[None]:
    original = getattr(builder, name)
    setattr(builder, name, replacement)
    try:
        yield
    finally:
        setattr(builder, name, original)
