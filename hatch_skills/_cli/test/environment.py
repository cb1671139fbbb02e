"""Checks that this environment has what a skill's scripts need. No script is run or imported."""

import ast
import posixpath
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from importlib import metadata
from importlib.machinery import PathFinder
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.version import InvalidVersion

from hatch_skills._discovery.checks.python import CompileError, parse_python
from hatch_skills._discovery.checks.scripts import CodeFile, declared_requirements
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
        for file in (file for file in files if not file.is_sample):
            for line, requirement in declared_requirements(file):
                if isinstance(requirement, Requirement):
                    yield from self.check_requirement(requirement, file.display_path, line)
            try:
                if file.is_python:
                    trees[file] = parse_python(file.content)
            except CompileError as error:
                cause = f"Python {sys.version.split()[0]} cannot compile the script: {error}"
                yield Code.BROKEN_SCRIPT(file.display_path, cause, "correct the code", error.line)
        imported = {name for tree in trees.values() for name in _imported_names(tree)} - {"scripts"}
        own = [file.path for file in files]
        for file, tree in trees.items():
            # A helper is imported with the path of whichever script started.
            is_helper = not imported.isdisjoint(file.path.removesuffix(".py").split("/"))
            missing: dict[str, _Import] = {}
            for each in _top_level_imports(tree):
                anywhere = [*own, *nearby] if is_helper or each.follows_path_edit else []
                if not self._resolves(each.module, file.path, own, anywhere):
                    missing.setdefault(each.module.partition(".")[0], each)
            yield from (_unresolved(file, each) for each in missing.values())

    def check_requirement(
        self, wanted: Requirement, filename: str, line: int | None
    ) -> Iterator[Problem]:
        if wanted.marker and not wanted.marker.evaluate({"extra": ""}):
            return
        matches = metadata.distributions(name=wanted.name, path=list(self.import_path))
        installed = next(iter(matches), None)
        with suppress(InvalidVersion):
            if not installed or not wanted.specifier.contains(installed.version, prereleases=True):
                state = f"version {installed.version} is" if installed else "it is not"
                cause = f"the skill requires {wanted}, but {state} installed"
                fix = f"add {str(wanted)!r} to `dependencies` in [project], and install again"
                yield Code.MISSING_REQUIREMENT(filename, cause, fix, line)

    def _resolves(self, module: str, script: str, own: list[str], anywhere: list[str]) -> bool:
        path = module.replace(".", "/")
        starts = (f"{path}.py", f"{path}/")
        beside = tuple(posixpath.join(posixpath.dirname(script), each) for each in starts)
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
        for name in below if top in self.own_packages else []:
            spec = PathFinder.find_spec(name, list(spec.submodule_search_locations or []))
            if spec is None:
                return False
        return True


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
