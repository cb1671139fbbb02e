"""Finds the skills of a package: by its manifest, or else in its sources."""

import os
import sys
from functools import partial
from importlib import import_module, resources
from types import ModuleType

from hatch_skills._model.locks import manifest_lock
from hatch_skills._model.manifest import MANIFEST_NAME
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.built import BuiltBundle
from hatch_skills._runtime.bundle import Bundle
from hatch_skills._runtime.compat import Traversable
from hatch_skills.exceptions import InvalidValueError, NoSkillsError, SkillError, UnknownSkillError

# Keyed by the module itself, so that a package that is imported afresh is read afresh.
_manifests: dict[ModuleType, Bundle] = {}
_loaded: dict[ModuleType, dict[str, Skill]] = {}


def package_skills(module: ModuleType, bundle: Bundle | None = None) -> dict[str, Skill]:
    """Return the skills of a package, its module skills among them."""
    if (skills := _loaded.get(module)) is not None:
        return skills
    bundle = find_bundle(module) if bundle is None else bundle
    bundle.report_problems()
    if not bundle:
        raise _no_skills(module)
    members = dict(bundle.markdown_skills)
    if bundle.modules:
        # No lock is held here: a module may import anything, or start a thread that loads skills.
        from hatch_skills._runtime.modules import import_skills

        for _, result in import_skills(module, bundle):
            if isinstance(result, SkillError):
                raise result
            members[result.name] = result
    skills = {name: members[name] for name in sorted(members)}
    return _loaded.setdefault(module, skills) if is_built(module) else skills


def is_built(module: ModuleType) -> bool:
    """Whether the package's skills were read from a manifest, and so cannot change."""
    return module in _manifests


def find_bundle(module: ModuleType) -> Bundle:
    """Read a package's manifest, once, or else discover its sources."""
    if module in _manifests:
        return _manifests[module]
    package, directories = module.__name__, _directories_of(module)
    for directory in directories:
        if directory.joinpath(MANIFEST_NAME).is_file():
            with manifest_lock:
                if module not in _manifests:
                    unpickler = partial(_bundled_skill, package)
                    _manifests[module] = BuiltBundle(package, directory, unpickler)
            return _manifests[module]

    try:
        from hatch_skills._runtime.source_tree import bundle_of_package
    except ImportError as error:
        raise SkillError(
            f"Package {package!r} has no {MANIFEST_NAME}, and looking for its sources needs the "
            f"dependencies of hatch-skills ({error}).{_frozen_hint(module)}"
        ) from error

    if (bundle := bundle_of_package(package, directories)) is None:
        raise _no_skills(module)
    return bundle


def _no_skills(module: ModuleType) -> NoSkillsError:
    return NoSkillsError(
        f"Package {module.__name__!r} has no {MANIFEST_NAME} and no skills folder (in "
        f"{', '.join(map(str, _directories_of(module)))}). Most likely it was built without "
        "[tool.hatch.build.hooks.skills], its data files were stripped, or the skills belong to "
        "a subpackage. If it may have no skills, pass missing_ok=True." + _frozen_hint(module)
    )


def _frozen_hint(module: ModuleType) -> str:
    if not getattr(sys, "frozen", False):
        return ""
    top = module.__name__.partition(".")[0]
    return f" This application is frozen: with PyInstaller, pass `--collect-all {top}`."


def resolve(package: str | ModuleType) -> ModuleType:
    """Import and return a package, given the package or one of its modules, or their name."""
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


def _import(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise SkillError(
            f"Package {name!r} cannot be imported: {error}. Pass its import name, not a path or "
            "the name of the distribution, and check that it is installed."
        ) from error


def _directories_of(module: ModuleType) -> list[Traversable]:
    if getattr(module, "__file__", None):
        return [resources.files(module)]
    # `resources.files` fails on a namespace package that has a portion in a zip.
    return [each for each in map(_portion, module.__path__) if each]


def _portion(location: str) -> Traversable | None:
    import zipfile
    from pathlib import Path

    path = Path(location)
    if os.path.isdir(path):
        return path
    archive = next(filter(zipfile.is_zipfile, path.parents), None)
    return zipfile.Path(archive, f"{path.relative_to(archive).as_posix()}/") if archive else None


def _bundled_skill(package: str, name: str) -> Skill:
    """Unpickle a skill of a built package. Stored pickles name this function, so keep its name."""
    skills = package_skills(resolve(package))
    if name not in skills:
        raise UnknownSkillError(f"Package {package!r} no longer has the skill {name!r}.")
    return skills[name]
