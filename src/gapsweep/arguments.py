"""Checks on the arguments of the Python functions."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from gapsweep.core.activations import Activation
from gapsweep.core.arrays import MOST_MERGED, real_array, share_merged
from gapsweep.core.names import activation_pair, objective_named
from gapsweep.core.objectives import OBJECTIVES, Objective
from gapsweep.core.plugins.vetting import check_objective
from gapsweep.core.search.neurons import NeuronSearch
from gapsweep.core.setting import LARGEST_V
from gapsweep.definitions import Codes
from gapsweep.errors import InputError


def as_sample(values: ArrayLike, name: str) -> np.ndarray:
    array = real_array(values, name)
    if array.ndim not in (1, 2) or array.size == 0:
        raise InputError(f"{name} has shape {array.shape}; give (n,) or (n, d) with at least one point")
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(array))[0, 0]
        raise InputError(f"{name} has a missing, masked or infinite value in row {row}; drop or fill it")
    return array.reshape(len(array), -1)


def lost_to_ties(x: np.ndarray, search: NeuronSearch) -> float:
    """How far a fit's value can move because its search takes very close points of the cube for one."""
    share = share_merged(x, search.resolution) if search.resolution else 0.0
    if share > MOST_MERGED:
        raise InputError(
            f"{share:.1%} of x lies too close to other points for the search of a step to part them, "
            f"and the limit is {MOST_MERGED:.1%}; round x, spread it out, or choose another discriminator"
        )
    return search.V * share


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
