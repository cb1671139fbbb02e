"""Makes the mutants of a module, with cosmic-ray's operators and two more."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import parso
from cosmic_ray import plugins
from cosmic_ray.ast import ast_nodes
from cosmic_ray.mutating import mutate_code

# The other operators mostly give a TypeError, or change nothing. `and` and `or` are left to
# DropOperand, which is harder to kill than a swap.
OPERATORS = re.compile(
    r"core/(AddNot|Replace(True|False|Break|Continue)With.*|ZeroIterationForLoop|ExceptionReplacer"
    r"|ReplaceUnaryOperator_Delete_Not|NumberReplacer"
    r"|ReplaceBinaryOperator_(Add_Sub|Sub_Add|BitAnd_BitOr|BitOr_BitAnd)"
    r"|ReplaceComparisonOperator_(Eq_NotEq|NotEq_Eq|Is_IsNot|IsNot_Is|Gt_GtE|GtE_Gt|Lt_LtE|LtE_Lt))"
)


class Mutant(NamedTuple):
    code: str
    line: int
    statement: range | None
    """The lines of the changed statement, or None if that runs when the module is imported."""


class DeleteStatement:
    """Replaces a call, a `raise` or a `+=` that stands on its own with `pass`."""

    def mutation_positions(self, node):
        if node.type == "simple_stmt":
            first = node.children[0]
            is_augmented = first.type == "expr_stmt" and first.children[1] in ("+=", "|=")
            if is_augmented or first.type in ("atom_expr", "raise_stmt"):
                yield node.start_pos, node.end_pos

    def mutate(self, node, index):
        node.children[0] = parso.parse(f"{node.get_first_leaf().prefix}pass")
        return node


class DropOperand:
    """Removes one operand of an `and` or an `or`."""

    def mutation_positions(self, node):
        if node.type in ("and_test", "or_test"):
            yield from ((each.start_pos, each.end_pos) for each in node.children[::2])

    def mutate(self, node, index):
        prefix, start = node.get_first_leaf().prefix, max(2 * index - 1, 0)
        del node.children[start : start + 2]
        node.get_first_leaf().prefix = prefix
        return node


def mutants_of(source: str, functions: list[str]) -> list[Mutant]:
    """Return the mutants of the named functions or, if none is named, of the whole module."""
    tree = ast.parse(source)
    defined = [
        node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    if missing := set(functions) - {node.name for node in defined}:
        raise SystemExit(f"groups.toml names functions that do not exist: {sorted(missing)}")
    chosen = {line for node in defined if node.name in functions for line in _lines(node)}
    statements = {}
    for node in (node for each in defined for top in each.body for node in ast.walk(top)):
        if isinstance(node, ast.stmt):  # An inner statement comes later, and so wins.
            statements |= dict.fromkeys(_lines(node), _lines(node))
    mutants = {}
    for operator, occurrence, line in _sites(source):
        if line in chosen or not functions:
            code = mutate_code(source, operator, occurrence)
            with suppress(SyntaxError):  # AddNot writes `not name := value`.
                ast.parse(code)
                mutants[code] = Mutant(code, line, statements.get(line))
    return sorted(mutants.values(), key=lambda mutant: mutant.line)


def _sites(source: str) -> Iterator[tuple[object, int, int]]:
    """Yield each operator with the number and the line of each place that it can change."""
    names = filter(OPERATORS.fullmatch, plugins.operator_names())
    nodes = list(ast_nodes(parso.parse(source)))
    for operator in [*(plugins.get_operator(n)() for n in names), DeleteStatement(), DropOperand()]:
        sites = ((node, at) for node in nodes for at, _ in operator.mutation_positions(node))
        for occurrence, (node, (line, _)) in enumerate(sites):
            # A number gets one mutant instead of two.
            if not (_is_noise(node) or (node.type == "number" and occurrence % 2)):
                yield operator, occurrence, line


def _is_noise(node) -> bool:
    """Whether a node is part of an annotation, of a message's text, or of a constant's size."""
    while parent := node.parent:
        is_type = parent.type == "tfpdef" or node.get_previous_sibling() == "->"
        is_type |= parent.type == "annassign" and node is parent.children[1]
        if is_type or parent.type == "fstring" or "<<" in parent.children:
            return True
        node = parent
    return False


def _lines(node: ast.stmt) -> range:
    return range(node.lineno, node.end_lineno + 1)
