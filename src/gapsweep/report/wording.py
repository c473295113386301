"""Numbers, lists and settings as they read in a sentence. Results are prose in the sense of `markup`."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from gapsweep.report.markup import literal

ABSENT = "–"
SYMBOLS = {"V": "V", "lam": r"\lambda", "n": "n", "m": "m", "width": "H", "depth": "L", "d": "d"}


def number(value: float, digits: int = 3, scientific: bool = False) -> str:
    """`digits` significant digits, as a power of ten when very large or small."""
    if math.isnan(value):
        return ABSENT
    if math.isinf(value):
        return r"$\infty$" if value > 0 else r"$-\infty$"
    if value == 0:
        return "0"
    mantissa, power = f"{value:.{digits - 1}e}".split("e")
    if scientific or not -3 <= int(power) < 6:
        return rf"${mantissa}\times10^{{{int(power)}}}$"
    return f"{float(f'{mantissa}e{power}'):,.{max(0, digits - 1 - int(power))}f}".replace("-", "−")


def exponent(value: float) -> str:
    return ABSENT if math.isnan(value) else f"{value:z.2f}".replace("-", "−")


def decimal(value: float) -> str:
    return f"{value:z.3f}".replace("-", "−")


def power(axis: str, value: float) -> str:
    return f"${axis}^{{{value:z.2f}}}$"


def span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def bracketed(value: str, low: str, high: str) -> str:
    """A figure followed by its interval or range, where it has one."""
    return value if ABSENT in (value, low, high) or low == high == value else f"{value} ({low} to {high})"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def share(part: int, whole: int, noun: str) -> str:
    """Such as "3 of 8 cells", "all 8 cells" or "the one cell"."""
    if part == whole:
        return {1: f"the one {noun}", 2: f"both {noun}s"}.get(whole, f"all {count(whole, noun)}")
    return f"{part:,} of {count(whole, noun)}"


def listed(items: Iterable[str], at_most: int = 30) -> str:
    items = list(items)
    if len(items) > at_most:
        items = [*items[: at_most - 1], f"{len(items) - at_most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def shortened(text: str, at_most: int = 28) -> str:
    return text if len(text) <= at_most else f"{text[: at_most - 1]}…"


def coordinate(value: Any, room: int = 80) -> str:
    """A value of a grid axis, as it was typed. A name is cut to `room` characters."""
    if isinstance(value, str):
        return literal(shortened(value, room))
    return f"{int(value):,}" if value == int(value) else f"{value:.6g}"


def setting(selection: Mapping[str, Any], room: int = 80) -> str:
    """Such as "ramp, $V$ = 2, $n$ = 64"."""
    return ", ".join(
        f"${SYMBOLS[axis]}$ = {coordinate(value)}" if axis in SYMBOLS else coordinate(value, room)
        for axis, value in selection.items()
    )
