"""Imports module skills as `<package>.skills.<stem>`, wherever their folder is.

With `keep-layout`, a folder directly in the package is imported under its own name.
"""

import importlib
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType

from hatch_skills._model.skill import Skill, content_of
from hatch_skills._runtime.bundle import Bundle
from hatch_skills._runtime.compat import Traversable
from hatch_skills.exceptions import SkillError

_ABSENT = object()


class _SkillsFolders:
    """An importer for `<package>.skills`. The import system provides its thread safety."""

    def __init__(self) -> None:
        self.folders: dict[str, list[Traversable]] = {}
        self.owners: dict[str, ModuleType] = {}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        # A package that was imported again may be a different package with the same name.
        owner = self.owners.get(name)
        if owner is None or sys.modules.get(owner.__name__) is not owner:
            return None
        init = self._init_file(name)
        spec = ModuleSpec(name, self, origin=str(init) if init else None)  # type: ignore[arg-type]
        spec.submodule_search_locations = _locations(self.folders[name])
        spec.has_location = init is not None
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if init := self._init_file(module.__name__):
            exec(compile(init.read_bytes(), str(init), "exec", dont_inherit=True), vars(module))

    def _init_file(self, name: str) -> Traversable | None:
        files = (folder.joinpath("__init__.py") for folder in self.folders[name])
        return next((file for file in files if file.is_file()), None)


_importer = _SkillsFolders()
sys.meta_path.insert(0, _importer)


def import_skills(
    package: ModuleType, bundle: Bundle
) -> Iterator[tuple[Skill, Skill | SkillError]]:
    """Yield the stand-in of each module skill, with the real skill or with its error."""
    taken = dict(bundle.markdown_skills)
    for name, stand_in in bundle.modules.items():
        try:
            skill = _import_skill(package, bundle, name)
            # A module that computes its name can clash in a way that the build cannot see.
            if (other := taken.setdefault(skill.name, skill)) is not skill:
                raise SkillError(
                    f"Two skills are called {skill.name!r}: {other.origin} and {skill.origin}. "
                    "Rename one."
                )
        except SkillError as error:
            yield stand_in, error
        else:
            yield stand_in, skill


def _import_skill(package: ModuleType, bundle: Bundle, name: str) -> Skill:
    stand_in, (child, _, stem) = bundle.modules[name], name.partition(".")
    try:
        module = _import(package, child, bundle.module_folders[child], stem)
    except (Exception, SystemExit) as error:
        raise SkillError(
            f"The module skill {stand_in.origin} failed to import: {type(error).__name__}: {error}"
        ) from error
    skill = getattr(module, "skill", _ABSENT)
    if not isinstance(skill, Skill):
        raise _not_a_skill(skill, stand_in.origin)
    made, listed = content_of(skill), content_of(stand_in)
    return Skill(made.frontmatter, made.source, listed.origin, "module", listed.folder)


def _import(package: ModuleType, child: str, folders: list[Traversable], stem: str) -> ModuleType:
    parent = f"{package.__name__}.{child}"
    if f"{parent}.{stem}" not in sys.modules:
        _importer.folders[parent], _importer.owners[parent] = folders, package
        # Importing a submodule sets an attribute on the package, which may overwrite the author's
        # own `skills`.
        attribute = vars(package).get(child, _ABSENT)
        skills_package = importlib.import_module(parent)
        if attribute is not _ABSENT and attribute is not skills_package:
            vars(package)[child] = attribute
        # If the program imported the subpackage first, its `__path__` lacks the other folders.
        known = list(skills_package.__path__)
        if missing := [each for each in _locations(folders) if each not in known]:
            skills_package.__path__ = known + missing
        # In a checkout, the file may be newer than Python's listing of its folder.
        for location in _locations(folders):
            sys.path_importer_cache.pop(location, None)
    return importlib.import_module(f"{parent}.{stem}")


def _locations(folders: list[Traversable]) -> list[str]:
    return [str(folder).rstrip("/") for folder in folders]


def _not_a_skill(value: object, where: str) -> SkillError:
    if value is _ABSENT:
        return SkillError(
            f"The module skill {where} has not bound `skill`. If it imports code that calls "
            "load_skills(), this is a circular import: move the call into a function."
        )
    return SkillError(
        f"In the module skill {where}, `skill` is of type {type(value).__name__}. "
        "Make it with create_skill()."
    )
