"""Checks on the arguments of the Python functions."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from gapsweep.core.activations import SINE, STEP, Activation, activation_pair
from gapsweep.core.arrays import MOST_MERGED, distinct_values, real_array, share_merged
from gapsweep.core.objectives import OBJECTIVES, Objective, objective_named
from gapsweep.core.setting import LARGEST_V, Codes
from gapsweep.core.steps import SAME_POINT, TIE
from gapsweep.core.vetting import check_objective
from gapsweep.errors import InputError

LARGEST_COORDINATE = 1e6
"""Beyond this, rounding in v·x + v0 reaches the digits that are reported."""
SINE_RADIANS, OTHER_RADIANS = 1e5, 64
"""The most that V·|x| may be where the activation is not monotone, since its peaks multiply with that."""


def as_sample(values: ArrayLike, name: str) -> np.ndarray:
    array = real_array(values, name)
    if array.ndim not in (1, 2) or array.size == 0:
        raise InputError(f"{name} has shape {array.shape}; give (n,) or (n, d) with at least one point")
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(array))[0, 0]
        raise InputError(f"{name} has a missing, masked or infinite value in row {row}; drop or fill it")
    return array.reshape(len(array), -1)


def as_searched(x: np.ndarray, s: Activation, V: float) -> np.ndarray:
    """Points that the neurons tell apart just as they do x, in a range where the search can be trusted."""
    if s is STEP:
        return without_scale(x)
    limit = LARGEST_COORDINATE
    if not s.monotone:
        limit = min(limit, max(V, (SINE_RADIANS if s is SINE and x.shape[1] == 1 else OTHER_RADIANS) / V))
    if (size := np.abs(x).max()) > limit:
        raise InputError(
            f"a coordinate of size {size:g} is past the limit of {limit:g} for {s.name} at V = {V:g}; "
            "rescale the points, or remove a value that stands for a missing one"
        )
    return x


def without_scale(x: np.ndarray) -> np.ndarray:
    """A step sees only the points' order on a line, and otherwise nothing that a column's scale changes."""
    columns = []
    for column in x.T / 2:  # halved, so that no difference overflows
        values, rank = distinct_values(column)
        column = rank if x.shape[1] == 1 else values[rank]
        # Stretching a column that barely varies would stretch its rounding errors too.
        columns.append((column - column.min()) / (max(np.ptp(column), np.abs(column).max() / 1000) or 1))
    return np.stack(columns, 1)


def lost_to_ties(x: np.ndarray, s: Activation, V: float) -> float:
    """How far a fit's value can move because its search takes very close points of the cube for one."""
    share = share_merged(x, TIE if x.shape[1] == 1 else SAME_POINT) if s is STEP else 0.0
    if share > MOST_MERGED:
        raise InputError(
            f"{share:.1%} of x lies too close to other points for the search of a step to part them, "
            f"and the limit is {MOST_MERGED:.1%}; round x, spread it out, or choose another discriminator"
        )
    return V * share


def in_cube(array: np.ndarray, name: str) -> np.ndarray:
    # Scaling a column to [0, 1] can overshoot by a rounding error.
    if array.min() < -1e-9 or array.max() > 1 + 1e-9:
        raise InputError(
            f"{name} runs from {array.min():g} to {array.max():g}; scale each column to [0, 1] first"
        )
    return array


def as_budget(V: float) -> float:
    if not (isinstance(V, Real) and 0 < V <= LARGEST_V):
        raise InputError(f"V is {V!r}; give a number above 0 and at most {LARGEST_V}")
    return float(V)


def as_count(value: int, name: str, least: int, most: int) -> int:
    if not (isinstance(value, Integral) and least <= value <= most):
        raise InputError(f"{name} is {value!r}; give a whole number from {least} to {most}")
    return int(value)


def as_name(name: str, kind: str) -> str:
    if not isinstance(name, str):
        raise InputError(
            f"{kind} must be a name; your own goes in a module, and is named as module:attribute"
        )
    return name


def as_activations(name: str) -> tuple[Activation, Activation]:
    return activation_pair(as_name(name, "activation"))


def as_objective(name: str, V: float) -> Objective:
    objective = objective_named(as_name(name, "objective"))
    if objective.name not in OBJECTIVES:
        check_objective(objective, V)
    return objective


def as_codes(z: np.ndarray, categorical: int, continuous: int) -> Codes:
    k = z.shape[1]
    categorical = as_count(categorical, "categorical", 0, k - 1)
    one_hot = z[:, k - categorical :]
    if categorical and not (np.isin(one_hot, (0, 1)).all() and (one_hot.sum(1) == 1).all()):
        raise InputError(
            f"the last {categorical} columns of z must be a one-hot code: one 1 a row, and else 0"
        )
    return Codes(categorical, as_count(continuous, "continuous", 0, k - categorical))
