"""Evaluate a formula over brackets, with simpleeval and a table of interval operations."""

import ast
from collections.abc import Callable
from functools import cache, reduce

import numpy as np
from simpleeval import SimpleEval

from gapsweep.audit.formulas import brackets
from gapsweep.audit.formulas.brackets import Bracket, exact, increasing

OPERATORS: dict[type, Callable[..., Bracket]] = {
    ast.Add: brackets.add,
    ast.Sub: brackets.subtract,
    ast.Mult: brackets.multiply,
    ast.Div: brackets.divide,
    ast.Pow: brackets.power,
    ast.USub: brackets.negate,
    ast.UAdd: lambda x: x,
}
UNARY_FUNCTIONS: dict[str, Callable[..., Bracket]] = {
    "sqrt": increasing(np.sqrt),
    "log": increasing(np.log),
    "ln": increasing(np.log),
    "log2": increasing(np.log2),
    "log10": increasing(np.log10),
    "exp": increasing(np.exp),
    "abs": brackets.absolute,
}
FUNCTIONS: dict[str, Callable[..., Bracket]] = UNARY_FUNCTIONS | {
    "min": increasing(lambda *operands: reduce(np.minimum, operands)),
    "max": increasing(lambda *operands: reduce(np.maximum, operands)),
}


def as_bracket(operand: Bracket | float) -> Bracket:
    # Literals become floats at once, so a tower of powers overflows instead of filling the memory.
    return operand if isinstance(operand, Bracket) else exact(operand)


def accepting_literals(operation: Callable[..., Bracket]) -> Callable[..., Bracket]:
    return lambda *operands: operation(*map(as_bracket, operands))


def one_line(formula: str) -> str:
    return " ".join(formula.split())


@cache
def parse(formula: str) -> ast.expr:
    return ast.parse(one_line(formula), mode="eval").body


def names_in(tree: ast.expr) -> list[str]:
    """The variables that a formula reads."""
    names = (node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
    return list(dict.fromkeys(name for name in names if name not in FUNCTIONS))


def evaluate(tree: ast.expr, lookup: Callable[[str], Bracket]) -> Bracket:
    """The formula's bracket. Where it has no real value, such as the root of a negative number, it is NaN."""
    evaluator = SimpleEval(
        operators={node: accepting_literals(operation) for node, operation in OPERATORS.items()},
        functions={name: accepting_literals(function) for name, function in FUNCTIONS.items()},
        names={name: lookup(name) for name in names_in(tree)},
    )
    with np.errstate(all="ignore"):
        return as_bracket(evaluator.eval("", previously_parsed=tree))
