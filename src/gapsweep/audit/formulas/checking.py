"""Check a user's formula before any job starts, and point at the mistake."""

import ast
from difflib import get_close_matches

import numpy as np

from gapsweep.audit.formulas.brackets import exact
from gapsweep.audit.formulas.deep_symbols import KNOWN_SYMBOLS
from gapsweep.audit.formulas.expressions import (
    FUNCTIONS,
    OPERATORS,
    UNARY_FUNCTIONS,
    evaluate,
    names_in,
    one_line,
    parse,
)

MAX_CHARACTERS = 1000
MAX_DEPTH = 60
ALLOWED = f"use numbers, names, + - * / ** and the functions {', '.join(FUNCTIONS)}"


def check_formula(text: str) -> None:
    """Raise a ValueError that names the spot, unless `text` is a formula that the audit can evaluate."""
    text = one_line(text)
    if not text:
        raise ValueError("the formula is empty: write the bound's right side, such as V / sqrt(n)")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the formula has {len(text)} characters: the limit is {MAX_CHARACTERS}")
    if "#" in text:
        raise ValueError(f"character {text.index('#') + 1} starts a comment: move it out of the formula")
    try:
        tree = parse(text)
    except SyntaxError as error:
        remedy = "write lam for λ" if "lambda" in text else f"write every product with *, and {ALLOWED}"
        spot = error.offset or len(text)
        raise ValueError(f"cannot read character {spot} ({error.msg}): {remedy}") from None
    check_node(tree, text, depth=0)


def check_node(node: ast.expr, text: str, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"the formula nests more than {MAX_DEPTH} operations: shorten it")
    problem = grammar_problem(node)
    if not problem:
        children = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
        for child in children:
            if isinstance(child, ast.expr):
                check_node(child, text, depth + 1)
        if not names_in(node) and not is_finite(node):
            problem = "is too large, or has no real value"
    if problem:
        spot = len(text.encode()[: node.col_offset].decode()) + 1
        raise ValueError(f"{ast.get_source_segment(text, node)!r} at character {spot} {problem}")


def is_finite(constant: ast.expr) -> bool:
    try:
        return bool(np.isfinite(evaluate(constant, lambda name: exact(np.nan)).value))
    except OverflowError:
        return False


def grammar_problem(node: ast.expr) -> str:
    """What is wrong with this node itself, or the empty string."""
    match node:
        case ast.Constant(value=value) if type(value) in (int, float):
            return ""
        case ast.Name(id=name) if name in FUNCTIONS:
            return f"is a function: write {name}(...)"
        case ast.Name(id=name):
            return (
                ""
                if name in KNOWN_SYMBOLS
                else f"is an unknown name: {suggestion(name, list(KNOWN_SYMBOLS))}"
            )
        case ast.BinOp(op=ast.BitXor()):
            return "uses ^: write ** for a power"
        case ast.BinOp(op=operator) | ast.UnaryOp(op=operator) if type(operator) in OPERATORS:
            return ""
        case ast.Call(func=ast.Name(id=name)) if name in KNOWN_SYMBOLS:
            return f"calls {name}, which is not a function: write {name} * (...)"
        case ast.Call(func=ast.Name(id=name)) if name not in FUNCTIONS:
            return f"calls an unknown function: {suggestion(name, list(FUNCTIONS))}"
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in UNARY_FUNCTIONS:
            return "" if len(arguments) == 1 else "takes one argument"
        case ast.Call(func=ast.Name(), args=arguments, keywords=[]):
            return "" if len(arguments) >= 2 else "takes two or more arguments"
        case ast.Compare():
            return "is a comparison: write only the bound, and name what it bounds under target"
    return f"is not allowed: {ALLOWED}"


def suggestion(name: str, known: list[str]) -> str:
    by_folded = {option.casefold(): option for option in known} | ({"λ": "lam"} if "lam" in known else {})
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f"did you mean {by_folded[close[0]]}?" if close else f"use one of {', '.join(known)}"
