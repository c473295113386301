"""Numbers that stand for "missing", such as −999. Read as data, one would squeeze all the others together."""

import re
from collections.abc import Sequence

import numpy as np

ENDS = 3
"""The most fill values that are looked for at each end of a column."""
HUGE = 1e15
REMOTE = 1e5
"""Any value this many times the others' range away from them is suspect. Heavy tails seldom reach that."""
VARIED = 10
"""Among this many distinct values, one that is both repeated and apart from the rest is suspect."""
CODE = re.compile(r"-?9{2,}(\.9+)?|-9|-[1-9]0{2,}|-?(7{3,}|8{3,}|999+[78]|3276[78]|65535|214748364[78])")


def without(values: np.ndarray, codes: Sequence[float]) -> np.ndarray:
    """With NaN in place of the codes, which a file may hold in single precision."""
    with np.errstate(over="ignore"):
        return (
            np.where(np.isin(values, [*codes, *np.array(codes, np.float32)]), np.nan, values)
            if codes
            else values
        )


def spelled(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def suspects(values: np.ndarray, plain_only: bool) -> list[float]:
    """Values at a column's ends that look like codes and lie far from the rest.

    With `plain_only`, only those count that real data could hardly hold.
    """
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    last = len(distinct) - 1

    def looks_like_code(i: int) -> bool:
        code = bool(CODE.fullmatch(spelled(distinct[i]))) and (abs(distinct[i]) >= 999 or not plain_only)
        repeated = i in (0, last) and counts[i] > 1 and last > VARIED and distinct[i] != 0
        huge = abs(distinct[i]) >= HUGE > np.quantile(abs(distinct), 0.25, method="lower") * REMOTE
        return bool(code or huge or (repeated and not plain_only))

    ends = [i for i in {*range(ENDS), *range(last - ENDS + 1, last + 1)} if 0 <= i <= last]
    odd = [i for i in ends if looks_like_code(i)]
    found = beyond(distinct[odd], np.delete(distinct, odd), 1)
    rest = distinct[~np.isin(distinct, found)]
    if len(rest) > 3:
        found += beyond(rest[:1], rest[1:], REMOTE) + beyond(rest[-1:], rest[:-1], REMOTE)
    # Among many values that are never negative, a repeated negative code need not lie far out.
    if not plain_only and last > VARIED and distinct[0] <= -99 and distinct[1] >= 0 and counts[0] > 1:
        found.append(distinct[0])
    return sorted(set(found))


def beyond(candidates: np.ndarray, rest: np.ndarray, ranges: float) -> list[float]:
    """Those that lie outside the sorted `rest` by more than so many times its range."""
    if len(rest) < 2:
        return []
    away = np.maximum(rest[0] / 2 - candidates / 2, candidates / 2 - rest[-1] / 2)
    return candidates[away / ranges > rest[-1] / 2 - rest[0] / 2].tolist()
