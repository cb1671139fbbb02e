"""Checks that this environment has what a skill's scripts need. No script is run or imported."""

import ast
import platform
import posixpath
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from importlib import metadata
from importlib.machinery import PathFinder
from typing import NamedTuple

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from hatch_skills._discovery.checks.python import CompileError, parse_python
from hatch_skills._discovery.checks.scripts import (
    CodeFile,
    declared_requirements,
    or_use_uv,
    required_python,
)
from hatch_skills._model.names import parent
from hatch_skills._model.problems import Code, Problem


class _Import(NamedTuple):
    module: str
    line: int
    follows_path_edit: bool


class Environment(NamedTuple):
    import_path: Sequence[str]
    own_packages: Collection[str]
    """The top-level packages of the project, whose submodules are looked up too."""

    def check(self, files: list[CodeFile], nearby: Collection[str]) -> Iterator[Problem]:
        """`nearby` has the paths of other code that an edit of `sys.path` could reach."""
        trees = {}
        for file in files:
            if not file.is_sample:
                tree, problems = self._check_file(file)
                yield from problems
                if tree:
                    trees[file] = tree
        yield from self._missing_imports(trees, [file.path for file in files], nearby)

    def _check_file(self, file: CodeFile) -> tuple[ast.Module | None, list[Problem]]:
        """Return a file's code if it is Python that would run here, and its problems."""
        problems = [_advised(each, file) for each in self._unmet_requirements(file)]
        if wrong_python := _wrong_python(file):
            return None, [*problems, _advised(wrong_python, file)]
        if not file.is_python or (problems and file.is_run_by_uv):
            return None, problems
        try:
            return parse_python(file.content), problems
        except CompileError as error:
            cause = f"Python {sys.version.split()[0]} cannot compile the script: {error}"
            broken = Code.BROKEN_SCRIPT(file.display_path, cause, "correct the code", error.line)
            return None, [*problems, broken]

    def _missing_imports(
        self, trees: dict[CodeFile, ast.Module], own: list[str], nearby: Collection[str]
    ) -> Iterator[Problem]:
        imported: set[str] = set()
        for tree in trees.values():
            imported.update(_imported_names(tree))
        imported.discard("scripts")
        for file, tree in trees.items():
            # A helper is imported with the path of whichever script started.
            is_helper = not imported.isdisjoint(file.path.removesuffix(".py").split("/"))
            reported = set()
            for each in _top_level_imports(tree):
                anywhere = [*own, *nearby] if is_helper or each.follows_path_edit else []
                top = each.module.partition(".")[0]
                if top in reported or self._resolves(each.module, file.path, own, anywhere):
                    continue
                reported.add(top)
                yield _unresolved(file, each)

    def _unmet_requirements(self, file: CodeFile) -> Iterator[Problem]:
        for line, requirement in declared_requirements(file):
            if isinstance(requirement, Requirement):
                yield from self.check_requirement(requirement, file.display_path, line)

    def check_requirement(
        self, wanted: Requirement, filename: str, line: int | None
    ) -> Iterator[Problem]:
        try:
            lacking = self._lacking(wanted, "", set())
        except (UndefinedComparison, UndefinedEnvironmentName, KeyError, ValueError) as error:
            cause = f"a marker of {wanted} cannot be evaluated: {error}"
            yield Code.BAD_REQUIREMENT(filename, cause, "correct the marker", line)
            return
        if lacking:
            fix = f"add {str(wanted)!r} to `dependencies` in [project], and install again"
            yield Code.MISSING_REQUIREMENT(
                filename, f"the skill requires {wanted}, but {lacking}", fix, line
            )

    def _lacking(self, wanted: Requirement, extra: str, seen: set[tuple[str, str]]) -> str | None:
        """Say what this environment lacks of a requirement, which came with `extra` of another."""
        if wanted.marker and not wanted.marker.evaluate({"extra": extra}):
            return None
        subject = wanted.name if seen else "it"
        matches = metadata.distributions(name=wanted.name, path=list(self.import_path))
        if (installed := next(iter(matches), None)) is None:
            return f"{subject} is not installed"
        with suppress(InvalidVersion):
            if not wanted.specifier.contains(installed.version, prereleases=True):
                return f"version {installed.version} of {wanted.name} is installed"
        return self._lacking_of_extras(wanted, installed.requires or [], seen)

    def _lacking_of_extras(
        self, wanted: Requirement, requires: list[str], seen: set[tuple[str, str]]
    ) -> str | None:
        for extra in sorted(wanted.extras):
            if (key := (canonicalize_name(wanted.name), canonicalize_name(extra))) in seen:
                continue
            seen.add(key)
            for text in requires:
                if "extra" in text and (lacking := self._lacking(Requirement(text), extra, seen)):
                    return lacking
        return None

    def _resolves(self, module: str, script: str, own: list[str], anywhere: list[str]) -> bool:
        path = module.replace(".", "/")
        starts = (f"{path}.py", f"{path}/")
        beside = tuple(posixpath.join(parent(script), each) for each in starts)
        return (
            any(each.startswith((*starts, *beside)) for each in own)
            or any(f"/{start}" in f"/{each}" for each in anywhere for start in starts)
            or self._is_installed(module)
        )

    def _is_installed(self, module: str) -> bool:
        top, *below = module.split(".")
        spec = PathFinder.find_spec(top, list(self.import_path))
        if spec is None:
            # Built-in modules, and editable installs that bring a finder of their own.
            finders = (each for each in sys.meta_path if each is not PathFinder)
            return top == "__main__" or any(each.find_spec(top, None) for each in finders)
        # Other people's packages may make submodules up as they are imported, like `os.path`.
        if top not in self.own_packages:
            return True
        for name in below:
            spec = PathFinder.find_spec(name, list(spec.submodule_search_locations or []))
            if spec is None:
                return False
        return True


def _advised(problem: Problem, file: CodeFile) -> Problem:
    """A script that uv runs has an environment of its own, so this one need not suit it."""
    if problem.code != Code.MISSING_REQUIREMENT.code:
        return problem
    if not file.is_run_by_uv:
        return problem._replace(fix=or_use_uv(problem.fix, file))
    fix = "it runs only through uv, so make sure that the runner uses that: see docs/scripts.md"
    return Code.SCRIPT_REQUIREMENT(problem.path, problem.cause, fix, problem.line)


def _wrong_python(file: CodeFile) -> Problem | None:
    (line, wanted), version = required_python(file), platform.python_version()
    try:
        if SpecifierSet(wanted).contains(version.rstrip("+"), prereleases=True):
            return None
    except InvalidSpecifier:
        cause = f"`requires-python` is {wanted!r}, which is no version specifier"
        return Code.BAD_REQUIREMENT(file.display_path, cause, 'write it like ">=3.11"', line)
    cause = f"the script requires Python {wanted}, but this is {version}"
    fix = "raise `requires-python` in [project], or widen the script's"
    return Code.MISSING_REQUIREMENT(file.display_path, cause, fix, line)


def _unresolved(file: CodeFile, unresolved: _Import) -> Problem:
    cause = f"the script imports {unresolved.module}, which is not on its import path here"
    fix = (
        "add what provides it to `dependencies` in [project] and install again, or correct the name"
    )
    if unresolved.follows_path_edit:
        cause += ", unless its edit of sys.path finds it"
    code = Code.UNCERTAIN_IMPORT if unresolved.follows_path_edit else Code.MISSING_IMPORT
    return code(file.display_path, cause, fix, unresolved.line)


def _top_level_imports(tree: ast.Module) -> Iterator[_Import]:
    """Yield the absolute imports that every run makes. Those under `try` or `if` are guarded."""
    statements: list[ast.stmt] = []
    for statement in tree.body:
        match statement:
            case ast.If(test=ast.Compare(ast.Name("__name__"), [ast.Eq()])):
                statements += statement.body
            case _:
                statements.append(statement)
    is_edited = False
    for statement in statements:
        match statement:
            case ast.Import(names):
                yield from (_Import(each.name, statement.lineno, is_edited) for each in names)
            case ast.ImportFrom(str(module), level=0):
                yield _Import(module, statement.lineno, is_edited)
            case _:
                is_edited = is_edited or any(map(_touches_path, ast.walk(statement)))


def _touches_path(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(ast.Name("sys" | "_sys"), "path") | ast.Attribute(_, "addsitedir"):
            return True
    return False


def _imported_names(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for name in [getattr(node, "module", None) or "", *(each.name for each in node.names)]:
                yield from name.split(".")
