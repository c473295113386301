"""What the peers share: the sigmoid problems that they are given, their starts, and the evaluator."""

from typing import NamedTuple

import numpy as np

from benchmarks.harness import beta
from gapsweep.core.laws import draw_data, draw_noise
from tests import reference

WIDTH, STEPS = 8, 2000
Weights = tuple[np.ndarray, np.ndarray]


class Case(NamedTuple):
    V: float
    lam: float
    n: int
    m: int
    replicate: int

    @property
    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        """The data and the noise that a study with seed 0 draws."""
        return draw_data(beta(), 0, self.n, self.replicate)[:, 0], draw_noise(1, 0, self.m, self.replicate)[
            :, 0
        ]

    def score(self, weights: Weights) -> float:
        """F̂(G), by code that shares nothing with gapsweep."""
        feasible = (reference.into_ball(part, self.V) for part in weights)
        return reference.objective(*self.samples, *feasible, self.V, self.lam, "sigmoid")


def initial_network(V: float, seed: list[int], inputs: int = 1) -> Weights:
    rng = np.random.default_rng(seed)
    hidden, output = V * rng.normal(size=(WIDTH, inputs + 1)), 0.1 * rng.normal(size=(1, WIDTH + 1))
    return reference.into_ball(hidden, V), reference.into_ball(output, V)
