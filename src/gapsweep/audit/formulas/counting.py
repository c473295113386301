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
        crossings = s2.crossings(units)
        return log_halfspaces(m, int(crossings)) if crossings < math.inf else math.inf
    # A step's units cut the space once each, and a ramp's twice, between which each is linear.
    cuts, dimension = {"step": (1, units), "ramp": (2, units * (k + 2))}.get(s2.name, (math.inf, 0))
    return cuts * units * log_halfspaces(m, k) + log_halfspaces(m, dimension)


def mean_absolute_walk(steps: np.ndarray) -> np.ndarray:
    """E|τ_1 + … + τ_steps| for fair signs."""
    return 2 / math.sqrt(math.pi) * special.poch(np.ceil(steps / 2), 0.5)
