"""The Python functions for your own arrays: NumPy in, typed results out."""

import math
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import torch
from numpy.typing import ArrayLike

from gapsweep.arguments import (
    as_activations,
    as_budget,
    as_codes,
    as_count,
    as_objective,
    as_sample,
    in_cube,
    lost_to_ties,
)
from gapsweep.core.game import Game
from gapsweep.core.games.inner import Care
from gapsweep.core.networks import Network
from gapsweep.core.quadrature.rules import Quadrature, as_points
from gapsweep.core.search.select import search_for
from gapsweep.core.setting import LARGEST_WIDTH
from gapsweep.core.strategy import select
from gapsweep.errors import InputError
from gapsweep.measurements.suprema import neuron_extremes, signed
from gapsweep.solvers.fitting import POPULATION_WORK, Fitting
from gapsweep.solvers.interface import MinimaxSolver
from gapsweep.solvers.problem import Problem
from gapsweep.solvers.registry import solver_for

CPU = torch.device("cpu")
MOST_PAIRS = 2**32
"""One distance may spend minutes on the exact search for a step in the plane."""


@dataclass(frozen=True)
class Distance:
    value: float
    """Attained by a discriminator, so the supremum is at least this."""
    upper: float
    """Proved: the supremum is at most this."""


@dataclass(frozen=True)
class Complexity:
    value: float
    stderr: float
    """The Monte Carlo standard error; NaN for a single draw."""


@dataclass(frozen=True, eq=False)
class Fit:
    value: float
    """The objective at these weights."""
    lower: float
    """Proved: no generator in the class does better."""
    upper: float
    """Proved: no discriminator makes these weights do worse."""
    solver_error: float
    """An estimate of how far `value` is above the min-max value."""
    hidden: np.ndarray
    """(width, k+1), bias last."""
    output: np.ndarray
    """(d, width+1), bias last."""
    activation: str
    frank_wolfe_gap: float
    """What the best neuron found could add to a concave inner maximum. Only `upper` is a proof."""
    reward: float
    """What λ multiplies: the mean of avg G(z) for `linear`, and L_I for `infogan`."""

    def sample(self, z: ArrayLike) -> np.ndarray:
        """G(z) as (m, d), for noise of shape (m,) or (m, k)."""
        noise, k = as_sample(z, "z"), self.hidden.shape[1] - 1
        if noise.shape[1] != k:
            raise InputError(
                f"z has {noise.shape[1]} columns, but this generator was fitted to noise with {k}"
            )
        generator = Network(torch.tensor(self.hidden), torch.tensor(self.output))[None]
        return generator.push(as_activations(self.activation)[1], as_points(noise, CPU)).x[0].numpy()


@torch.inference_mode()
def distance(
    x: ArrayLike, y: ArrayLike, V: float = 2, activation: str = "sigmoid", objective: str = "linear"
) -> Distance:
    """sup_D (mean D(x) − mean D(y)) over two-layer discriminators with ℓ1 budget V in each layer.

    x and y have shape (n,) or (n, d), and may lie outside the unit cube. For d = 1 and points within a few
    units of it, the two numbers differ by less than 1e-5. For d = 2 `upper` comes from branch and bound,
    and beyond that from a closed form. Another `objective` gives the inner maximum of that game.
    """
    first, second, V = as_sample(x, "x"), as_sample(y, "y"), as_budget(V)
    if first.shape[1] != second.shape[1]:
        raise InputError(
            f"x has {first.shape[1]} columns and y has {second.shape[1]}; they must have the same"
        )
    game = Game(*as_activations(activation), V, first.shape[1], 1, 1, as_objective(objective, V))
    strategy = select(game)
    both = strategy.search.admitted(np.vstack([first, second]))
    data, law = (as_points(part, CPU) for part in np.split(both, [len(first)]))
    inner = replace(strategy.inner, search=replace(strategy.search, most_pairs=MOST_PAIRS))
    care = Care(work=2**28 if game.d == 1 else 2**22)
    value, upper = inner.maximum(Quadrature(strategy.data.ordered(data)), Quadrature(law), care)
    return Distance(value.item(), upper.item())


@torch.inference_mode()
def rademacher(
    x: ArrayLike, V: float = 2, activation: str = "sigmoid", draws: int = 1000, seed: int = 0
) -> Complexity:
    """E sup_D (2/n) Σ τ_i D(x_i) over fair signs τ: (22) for the sample x, twice the usual quantity.

    The discriminators have no output bias. x has shape (n,) or (n, d). For d > 1 each supremum is the best
    that a search finds, so the value can err downwards.
    """
    V, s = as_budget(V), as_activations(activation)[0]
    sample = as_sample(x, "x")
    points = torch.tensor(search_for(s, V, sample.shape[1]).admitted(sample))
    draws, rng = as_count(draws, "draws", 1, 10**8), np.random.default_rng(as_count(seed, "seed", 0, 2**63))
    suprema = V * torch.cat(
        [neuron_extremes(part, s, V).abs().amax(1) for part in signed(points, draws, rng)]
    )
    return Complexity(
        suprema.mean().item(), suprema.std().item() / math.sqrt(draws) if draws > 1 else math.nan
    )


@torch.inference_mode()
def fit(
    x: ArrayLike,
    z: ArrayLike,
    V: float = 2,
    lam: float = 0.1,
    activation: str = "sigmoid",
    width: int = 8,
    seed: int = 0,
    objective: str = "linear",
    categorical: int = 0,
    continuous: int = 0,
) -> Fit:
    """min_G sup_D mean D(x) − mean D(G(z)) − λ mean avg G(z), which is (8), or another `objective`.

    The data x, (n,) or (n, d), and the noise z, (m,) or (m, k), lie in the unit cube. For `infogan`, z ends
    with `continuous` codes and then a one-hot code of `categorical` columns; with neither, its last column
    is the code.
    """
    data, noise = in_cube(as_sample(x, "x"), "x"), in_cube(as_sample(z, "z"), "z")
    if not (isinstance(lam, Real) and 0 <= lam < math.inf):
        raise InputError(f"lam is {lam!r}; give a finite number that is at least 0")
    width, seed = as_count(width, "width", 1, LARGEST_WIDTH), as_count(seed, "seed", 0, 2**63)
    V, sizes = as_budget(V), (data.shape[1], noise.shape[1], width)
    codes = as_codes(noise, categorical, continuous)
    game = Game(*as_activations(activation), V, *sizes, as_objective(objective, V), codes)
    lost = lost_to_ties(data, select(game).search)
    lams = torch.tensor([float(lam)], dtype=torch.float64)
    strategy, solver = select(game), solver_for(game)
    assert isinstance(solver, MinimaxSolver)
    problem = Problem(game, lams, strategy.data.sample(data, CPU), strategy.noise.sample(noise, CPU))
    found = Fitting(solver, 1, seed, work=POPULATION_WORK).alone(problem)
    value, lower, upper, error = (
        part.item() for part in (found.value, found.lower, found.upper, found.error)
    )
    hidden, output = found.generator.hidden[0].numpy(), found.generator.output[0].numpy()
    gap, reward = found.score.distance_gap.item(), found.score.reward.item()
    return Fit(value, lower - lost, upper + lost, error + lost, hidden, output, activation, gap, reward)
