"""Finds the skills of a package: by its manifest, or else in its sources."""

import os
import threading
from collections.abc import Callable
from functools import partial
from importlib import import_module, resources
from importlib.resources.abc import Traversable
from types import ModuleType

from hatch_skills._model.errors import InvalidValueError, NoSkillsError, SkillError
from hatch_skills._model.manifest import MANIFEST_NAME
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.bundle import BuiltBundle
from hatch_skills._runtime.skillset import SkillSet, of_named


class Discovered:
    """A package's skills, before its modules are imported. `modules` has their sources by stem."""

    # Not a dataclass or a NamedTuple: making either would show in the start-up time.
    def __init__(
        self,
        markdown_skills: dict[str, Skill],
        modules: dict[str, str],
        folders: list[Traversable],
        find_again: Callable[[str], Skill] | None = None,
    ) -> None:
        self.markdown_skills = markdown_skills
        self.modules = modules
        self.folders = folders
        self.find_again = find_again


# Keyed by the module itself, so that a package that is imported afresh is read afresh.
_manifests: dict[ModuleType, Discovered] = {}
_loaded: dict[ModuleType, SkillSet] = {}
_reading_manifest = threading.Lock()


def package_skills(module: ModuleType) -> SkillSet:
    if (skills := _loaded.get(module)) is not None:
        return skills
    found = discover(module)
    members = found.markdown_skills
    if found.modules:
        # No lock is held here: a module may import anything, or start a thread that loads skills.
        from hatch_skills._runtime.modules import import_skills

        imported = import_skills(module, found.folders, found.modules, found.find_again)
        members = _joined(members, imported)
    skills = of_named({name: members[name] for name in sorted(members)})
    return _loaded.setdefault(module, skills) if module in _manifests else skills


def discover(module: ModuleType) -> Discovered:
    if found := _manifests.get(module):
        return found
    package, directories = module.__name__, directories_of(module)
    if directory := _with_manifest(directories):
        with _reading_manifest:
            if module not in _manifests:
                find_again = partial(_bundled_skill, package)
                bundle = BuiltBundle(package, directory, find_again)
                modules = {entry["module"]: entry["source"] for entry in bundle.module_entries}
                found = Discovered(bundle.markdown_skills, modules, [bundle.locate()], find_again)
                _manifests[module] = found
        return _manifests[module]

    from hatch_skills._runtime.unbuilt import discover_sources

    if sources := discover_sources(package, directories):
        return Discovered(*sources)
    raise no_skills(package, directories)


def no_skills(package: str, directories: list[Traversable]) -> NoSkillsError:
    return NoSkillsError(
        f"Package {package!r} has no {MANIFEST_NAME} and no skills folder (in "
        f"{', '.join(map(str, directories))}). Most likely it was built without "
        "[tool.hatch.build.hooks.skills], its data files were stripped, or the skills belong to "
        "a subpackage. If it may have no skills, pass missing_ok=True."
    )


def built_bundle(module: ModuleType) -> BuiltBundle | None:
    directory = _with_manifest(directories_of(module))
    return BuiltBundle(module.__name__, directory) if directory else None


def resolve(package: str | ModuleType) -> ModuleType:
    """The package of this name, or the one that holds the module of this name."""
    if isinstance(package, ModuleType):
        module = package
    elif isinstance(package, str) and package and not package.startswith("."):
        module = _import(package)
    else:
        raise InvalidValueError(f"Expected a package or its import name, not {package!r}.")
    if hasattr(module, "__path__"):
        return module
    if not module.__package__:
        raise InvalidValueError(
            f"{module.__name__!r} is not in a package. Pass the package that holds the skills."
        )
    return _import(module.__package__)


def _joined(markdown_skills: dict[str, Skill], module_skills: list[Skill]) -> dict[str, Skill]:
    """A module that computes its name can clash in a way that the build cannot see."""
    named = dict(markdown_skills)
    for skill in module_skills:
        if (other := named.setdefault(skill.name, skill)) is not skill:
            raise SkillError(
                f"Two skills are called {skill.name!r}: {other.origin} and {skill.origin}. "
                "Rename one."
            )
    return named


def _import(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise SkillError(
            f"Package {name!r} cannot be imported: {error}. Pass its import name, not a path or "
            "the name of the distribution, and check that it is installed."
        ) from error


def _with_manifest(directories: list[Traversable]) -> Traversable | None:
    return next((each for each in directories if each.joinpath(MANIFEST_NAME).is_file()), None)


def directories_of(module: ModuleType) -> list[Traversable]:
    if getattr(module, "__file__", None):
        return [resources.files(module)]
    # `resources.files` fails on a namespace package that has a portion in a zip.
    return [found for portion in module.__path__ if (found := _portion(portion))]


def _portion(location: str) -> Traversable | None:
    import zipfile
    from pathlib import Path

    path = Path(location)
    if os.path.isdir(path):
        return path
    archive = next(filter(zipfile.is_zipfile, path.parents), None)
    return zipfile.Path(archive, f"{path.relative_to(archive).as_posix()}/") if archive else None


def _bundled_skill(package: str, name: str) -> Skill:
    """Stored pickles name this function."""
    return package_skills(resolve(package))[name]
