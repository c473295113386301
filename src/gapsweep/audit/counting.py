"""The combinatorial quantities in the closed-form complexities."""

import math
from functools import cache

import numpy as np
from scipy import special

from gapsweep.core.activations import Activation


@cache
def log_halfspaces(size: int, dim: int) -> float:
    """ln N(size, dim): N bounds the number of subsets that halfspaces of R^dim cut from `size` points."""
    if dim >= size - 1:
        return size * math.log(2)
    chosen = np.arange(1, dim + 1)
    log_binomials = np.cumsum(np.log((size - chosen) / chosen))
    return math.log(2) + float(special.logsumexp([0, *log_binomials]))


def log_neuron_patterns(activation: Activation, size: float, dim: int) -> float:
    """ln N for [B4] and [B5]; infinite for an activation to which they do not apply."""
    return log_halfspaces(int(size), dim) if activation.monotone else math.inf


def log_composition_patterns(s1: Activation, s2: Activation, size: float, units: int, k: int) -> float:
    """ln Π for [B6], where v·G has `units` hidden units; infinite where no count is known."""
    m = int(size)
    if not s1.monotone:
        return math.inf
    if k == 1:
        sign_changes = {"step": units, "ramp": 2 * units + 1, "sigmoid": 2**units - 1, "tanh": 2**units - 1}
        return log_halfspaces(m, sign_changes[s2.name]) if s2.name in sign_changes else math.inf
    if s2.name == "step":
        return units * log_halfspaces(m, k) + log_halfspaces(m, units)
    if s2.name == "ramp":
        return 2 * units * log_halfspaces(m, k) + log_halfspaces(m, units * (k + 2))
    return math.inf


def mean_absolute_walk(steps: np.ndarray) -> np.ndarray:
    """E|τ_1 + … + τ_steps| for fair signs."""
    return 2 / math.sqrt(math.pi) * special.poch(np.ceil(steps / 2), 0.5)
