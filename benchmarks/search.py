"""The search for the best neuron, against a far wider random search that shares no code with it."""

import itertools

import numpy as np

import gapsweep
from benchmarks.harness import Options, beta
from benchmarks.page import Sections, table
from gapsweep.core.laws import draw_data
from tests import reference

ACTIVATIONS, DIMENSIONS, BUDGETS = ("sigmoid", "tanh", "ramp", "step"), (3, 8), (2.0, 4.0)
POINTS, PAIRS = 100, 4


def shortfall(activation: str, d: int, V: float, pair: int) -> float:
    """Two samples of one law differ only by noise, which gives the most peaks."""
    x, y = (draw_data(beta(d), pair, POINTS, replicate) for replicate in range(2))
    w = np.r_[reference.even(x), -reference.even(y)]
    return (
        reference.widely_searched(np.vstack([x, y]), w, V, activation)
        - gapsweep.distance(x, y, V, activation).value
    )


def measure(options: Options) -> Sections:
    cases = list(itertools.product(DIMENSIONS, BUDGETS, range(PAIRS)))[: 1 if options.quick else None]
    rows = []
    for activation in ACTIVATIONS:
        found = np.array([shortfall(activation, *case) for case in cases])
        rows.append([activation, *(f"{max(0, side.max()):.0e}" for side in (found, -found))])
    return {"search": table(("Activation", "gapsweep lower, at worst", "gapsweep higher, at most"), rows)}
