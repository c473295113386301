"""LaTeX for a checked formula, so that what is shown is what was evaluated."""

import ast

from gapsweep.audit.formulas.deep_symbols import KNOWN_SYMBOLS

SUM, PRODUCT, POWER, ATOM = range(4)
NAMED = {"log": r"\ln", "ln": r"\ln", "log2": r"\log_{2}", "log10": r"\log_{10}"}


def typeset(node: ast.expr, binding: int = SUM) -> str:
    """The formula in maths mode, in parentheses if it binds less tightly than `binding`."""
    text, strength = render(node)
    return text if strength >= binding else rf"\left({text}\right)"


def render(node: ast.expr) -> tuple[str, int]:
    match node:
        case ast.Constant(value=value):
            digits, _, exponent = repr(value).partition("e")
            return (rf"{digits}\cdot10^{{{int(exponent)}}}", PRODUCT) if exponent else (digits, ATOM)
        case ast.Name(id=name):
            latex = KNOWN_SYMBOLS[name].latex
            return latex, PRODUCT if latex.startswith((r"\ln", r"\sup")) or "^" in latex else ATOM
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return "-" + typeset(operand, PRODUCT), SUM
        case ast.UnaryOp(operand=operand):
            return render(operand)
        case ast.BinOp(left, operator, right):
            return render_operation(left, operator, right)
        case ast.Call(func=ast.Name(id="sqrt"), args=[argument]):
            return rf"\sqrt{{{typeset(argument)}}}", POWER
        case ast.Call(func=ast.Name(id="abs"), args=[argument]):
            return rf"\left|{typeset(argument)}\right|", ATOM
        case ast.Call(func=ast.Name(id=name), args=arguments):
            function = NAMED.get(name, "\\" + name)
            return rf"{function}\left({', '.join(map(typeset, arguments))}\right)", PRODUCT
    raise ValueError(f"cannot typeset {ast.unparse(node)!r}")


def render_operation(left: ast.expr, operator: ast.operator, right: ast.expr) -> tuple[str, int]:
    match operator:
        case ast.Add():
            return join_terms([typeset(left), typeset(right)]), SUM
        case ast.Sub():
            return f"{typeset(left)} - {typeset(right, PRODUCT)}", SUM
        case ast.Div():
            return rf"\frac{{{typeset(left)}}}{{{typeset(right)}}}", POWER
        case ast.Pow():
            return f"{{{typeset(left, ATOM)}}}^{{{typeset(right)}}}", POWER
    # A leading minus needs no parentheses: -2 V, not (-2) V.
    first, strength = render(left)
    is_negative = strength == SUM and not (isinstance(left, ast.BinOp) and not isinstance(left.op, ast.Mult))
    if not is_negative:
        first = typeset(left, PRODUCT)
    second = typeset(right, PRODUCT)
    needs_dot = second.lstrip("{")[0].isdigit() or (first[-1].isdigit() and second.startswith(r"\frac"))
    return first + (r"\cdot " if needs_dot else r"\,") + second, SUM if is_negative else PRODUCT


def join_terms(terms: list[str]) -> str:
    return terms[0] + "".join(
        f" - {term[1:]}" if term.startswith("-") else f" + {term}" for term in terms[1:]
    )
