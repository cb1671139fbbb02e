"""Checks a module skill by reading it. The module is never run."""

import ast
from collections.abc import Iterator

from hatch_skills._discovery.checks.python import CompileError, needs_newer_python, parse_python
from hatch_skills._discovery.checks.reader_imports import file_imports_reader
from hatch_skills._discovery.checks.skill import description_problems, name_problems
from hatch_skills._discovery.results import ModuleSkill, SourceFile
from hatch_skills._model import limits
from hatch_skills._model.names import basename, name_error
from hatch_skills._model.problems import Code, FatalProblemError, Problem

_OWN_SCOPE = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda | ast.comprehension


def assigns_skill(file: SourceFile) -> bool:
    """Whether a module assigns or imports `skill` at its top level. A loop variable is ignored."""
    if file.size > limits.CODE_BYTES:
        return file_imports_reader(file)
    source = file.read()
    try:
        nodes = list(_module_level_nodes(parse_python(source))) if b"skill" in source else []
    except CompileError:
        return file_imports_reader(file)
    return any(map(_assigns_skill, nodes))


def _assigns_skill(node: ast.AST) -> bool:
    match node:
        case ast.Assign(targets):
            return any(map(_may_bind_skill, targets))
        case ast.AnnAssign(target):
            return _may_bind_skill(target)
        case ast.alias(name) if name != "*":
            return _may_bind_skill(node)
    return False


def read_module(
    bundle_path: str, file: SourceFile, requires_python: str
) -> tuple[ModuleSkill, list[Problem]]:
    stem = basename(bundle_path).removesuffix(".py")
    if any(char in stem for char in ".:\\"):
        cause, fix = "Python cannot import a module of this name", "use letters, digits and `_`"
        raise FatalProblemError(Code.FILE_NAME(file.display_path, cause, fix))
    if file.size > limits.CODE_BYTES:
        cause = f"a module skill is over the limit of {limits.CODE_BYTES >> 20} MiB"
        fix = "move its data to another file, or start a helper's name with an underscore"
        raise FatalProblemError(Code.LIMIT(file.display_path, cause, fix))
    try:
        nodes = list(_module_level_nodes(parse_python(file.read())))
    except CompileError as error:
        if needs_newer_python(requires_python):
            return ModuleSkill(stem, {}, file, bundle_path), []
        cause = f"the module does not compile: {error}"
        problem = Code.MODULE_SYNTAX(file.display_path, cause, "correct the code", error.line)
        raise FatalProblemError(problem) from None
    bindings = [node for node in nodes if _may_bind_skill(node)]
    if not bindings:
        fix = f"add `skill = create_skill(...)`; if it is a helper, rename it to _{stem}.py"
        raise FatalProblemError(
            Code.MODULE_WITHOUT_SKILL(file.display_path, "the module does not bind `skill`", fix, 1)
        )
    call = _creating_call(nodes, bindings[0]) if len(bindings) == 1 else None
    if call is None:
        return ModuleSkill(stem, {}, file, bundle_path), []
    literals, problems = _read_call(call, file.display_path)
    return ModuleSkill(stem, literals, file, bundle_path), problems


def _module_level_nodes(module: ast.Module) -> Iterator[ast.AST]:
    """Yield the nodes that an import can execute in the module's own scope."""
    pending: list[ast.AST] = [module]
    while pending:
        node = pending.pop()
        yield node
        match node:
            case ast.If(test=ast.Compare(ast.Name("__name__"), [ast.Eq()])):
                pending += node.orelse
            case ast.AnnAssign(value=None):
                pass
            case _ if not isinstance(node, _OWN_SCOPE):
                pending += ast.iter_child_nodes(node)


def _may_bind_skill(node: ast.AST) -> bool:
    match node:
        case ast.Name("skill", ast.Store()):
            return True
        case ast.alias(name, alias):
            return (alias or name) in ("skill", "*")
        case ast.FunctionDef(name="skill") | ast.ClassDef(name="skill"):
            return bool(node.decorator_list)
    return False


def _creating_call(nodes: list[ast.AST], binding: ast.AST) -> ast.Call | None:
    """Return the call in `skill = create_skill(...)`, if the function comes from hatch_skills."""
    spellings = set(_spellings_of_create_skill(nodes))
    for node in nodes:
        match node:
            case ast.Assign([target], ast.Call() as call) | ast.AnnAssign(
                target, _, ast.Call() as call
            ) if target is binding and _dotted(call.func) in spellings:
                return call
    return None


def _spellings_of_create_skill(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module == "hatch_skills":
            yield from _bound_names(node.names, "create_skill")
        elif isinstance(node, ast.Import):
            for module in _bound_names(node.names, "hatch_skills"):
                yield f"{module}.create_skill"


def _bound_names(imported: list[ast.alias], name: str) -> list[str]:
    return [alias.asname or name for alias in imported if alias.name == name]


def _dotted(function: ast.expr) -> str | None:
    match function:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name(module), name):
            return f"{module}.{name}"
    return None


def _read_call(call: ast.Call, filename: str) -> tuple[dict[str, str], list[Problem]]:
    arguments = {keyword.arg: keyword.value for keyword in call.keywords}
    if problem := _call_problem(call, set(arguments), filename):
        return {}, [problem]
    literals: dict[str, str] = {}
    problems: list[Problem] = []
    if isinstance(node := arguments.get("name"), ast.Constant):
        name = node.value
        if reason := name_error(name) if isinstance(name, str) else "is not a string":
            cause = f"the name {name!r} {reason}"
            problems.append(Code.BAD_NAME(filename, cause, "choose another `name`", node.lineno))
        else:
            literals["name"] = str(name)
            problems += name_problems(str(name), filename, node.lineno)
    if isinstance(node := arguments.get("description"), ast.Constant):
        text = node.value.strip() if isinstance(node.value, str) else ""
        if text and text.encode("utf-8", "ignore").decode() == text:
            literals["description"] = text
            problems += description_problems(text, filename, node.lineno)
        else:
            cause, fix = "the description is empty or not text", "say when to use the skill"
            problems.append(Code.NO_DESCRIPTION(filename, cause, fix, node.lineno))
    return literals, problems


def _call_problem(call: ast.Call, given: set[str | None], filename: str) -> Problem | None:
    fix = 'call create_skill(name="...", description="Use when ...", instructions="...")'
    if call.args:
        return Code.MODULE_CALL(
            filename, "create_skill() takes keyword arguments only", fix, call.lineno
        )
    missing = [key for key in ("description", "name", "instructions") if key not in given]
    if not missing or None in given:  # None stands for **arguments.
        return None
    code = Code.NO_DESCRIPTION if "description" in missing else Code.MODULE_CALL
    return code(filename, f"create_skill() lacks {' and '.join(missing)}", fix, call.lineno)
