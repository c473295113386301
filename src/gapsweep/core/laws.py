"""Populations on the unit cube, and the seeded samples drawn from them. NumPy and SciPy only."""

from dataclasses import dataclass

import numpy as np
from scipy import special

DATA_STREAM, NOISE_STREAM, DATA_SIGN_STREAM, NOISE_SIGN_STREAM = range(4)
HELD_OUT_STREAM, PLACEBO_STREAM, TRAINING_STREAM, CRITIC_STREAM, QUALITY_STREAM = range(4, 9)
RESOLUTION = 2.0**-40
RING_MODES, RING_RADIUS, RING_SD = 8, 0.35, 0.02


def snap(values: np.ndarray) -> np.ndarray:
    """Round to multiples of 2⁻⁴⁰, whose sums are exact, so that a step generator can land on a data point."""
    return np.round(values / RESOLUTION) * RESOLUTION


@dataclass(frozen=True, eq=False)
class BetaMixture:
    """A mixture of products of Beta laws: `weights` (C,) sum to one; `a` and `b` are (C, d)."""

    weights: np.ndarray
    a: np.ndarray
    b: np.ndarray

    @property
    def dim(self) -> int:
        return self.a.shape[1]

    @property
    def mean(self) -> float:
        """μ, the mean of the average coordinate."""
        return float(self.weights @ (self.a / (self.a + self.b)).mean(1))

    @property
    def sd(self) -> float:
        """σ, the standard deviation of the average coordinate."""
        means = self.a / (self.a + self.b)
        within = (means * (1 - means) / (self.a + self.b + 1)).mean(1) / self.dim
        return float(np.sqrt(self.weights @ (within + (means.mean(1) - self.mean) ** 2)))

    @property
    def share_merged(self) -> float:
        """The most mass that `snap` moves onto 0 or 1, where a density can be infinite."""
        ends = (special.betainc(*shapes, RESOLUTION) for shapes in ((self.a, self.b), (self.b, self.a)))
        return float(max((self.weights @ mass).max() for mass in ends))

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        if self.a.size == 1:  # The same numbers, without the cost of choosing and of broadcasting.
            rng.random(size)
            return snap(rng.beta(self.a.item(), self.b.item(), (size, 1)))
        component = rng.choice(len(self.weights), size, p=self.weights)
        return snap(rng.beta(self.a[component], self.b[component]))

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """The quantiles of each coordinate, (levels, d)."""
        return np.stack(
            [mixture_quantiles(self.weights, a, b, levels) for a, b in zip(self.a.T, self.b.T, strict=True)],
            1,
        )

    def component_quantiles(self, levels: np.ndarray) -> list[np.ndarray]:
        """The same for each component alone."""
        return [
            BetaMixture(np.ones(1), a[None], b[None]).quantiles(levels)
            for a, b in zip(self.a, self.b, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class GaussianMixture:
    """Round Gaussians far enough inside the cube that none of their mass is cut: `centres` are (C, d)."""

    weights: np.ndarray
    centres: np.ndarray
    spread: np.ndarray
    share_merged = 0.0

    @property
    def dim(self) -> int:
        return self.centres.shape[1]

    @property
    def mean(self) -> float:
        return float(self.weights @ self.centres.mean(1))

    @property
    def sd(self) -> float:
        return float(
            np.sqrt(self.spread**2 / self.dim + self.weights @ (self.centres.mean(1) - self.mean) ** 2)
        )

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        component = rng.choice(len(self.weights), size, p=self.weights)
        return snap(rng.normal(self.centres[component], self.spread).clip(0, 1))

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        knots = np.linspace(0, 1, 2**14 + 1)
        below = special.ndtr((knots - self.centres.T[..., None]) / self.spread)
        return np.stack([np.interp(levels, self.weights @ each, knots) for each in below], 1)

    def component_quantiles(self, levels: np.ndarray) -> list[np.ndarray]:
        return [centre + self.spread * special.ndtri(levels)[:, None] for centre in self.centres]


@dataclass(frozen=True, eq=False)
class FiniteLaw:
    """The uniform law on the rows of `points`, (rows, d), already scaled to [0, 1]."""

    points: np.ndarray

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", snap(self.points))

    @property
    def dim(self) -> int:
        return self.points.shape[1]

    @property
    def mean(self) -> float:
        return float(self.points.mean())

    @property
    def sd(self) -> float:
        return float(self.points.mean(1).std())

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        return self.points[rng.integers(len(self.points), size=size)]

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        return np.quantile(self.points, levels, axis=0, method="inverted_cdf")


Mixture = BetaMixture | GaussianMixture
Law = Mixture | FiniteLaw


def mixture_quantiles(weights: np.ndarray, a: np.ndarray, b: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Quantiles of a one-dimensional Beta mixture, by inverting its tabulated distribution function."""
    # Knots crowd both towards the ends and wherever a component has its mass.
    spread = np.sin(np.linspace(0, np.pi / 2, 2 * min(len(levels), 2**14) + 1025)) ** 2
    knots = np.unique(np.concatenate([spread, *special.betaincinv(a[:, None], b[:, None], spread[::4])]))
    return np.interp(levels, weights @ special.betainc(a[:, None], b[:, None], knots), knots)


def uniform(dim: int) -> BetaMixture:
    return BetaMixture(np.ones(1), np.ones((1, dim)), np.ones((1, dim)))


def ring() -> GaussianMixture:
    angles = 2 * np.pi * np.arange(RING_MODES) / RING_MODES
    # Rounded so that the law's hash does not depend on a machine's sine.
    centres = (0.5 + RING_RADIUS * np.stack([np.cos(angles), np.sin(angles)], 1)).round(9)
    return GaussianMixture(np.full(RING_MODES, 1 / RING_MODES), centres, np.array(RING_SD))


def stream(seed: int, role: int, size: int, replicate: int) -> np.random.Generator:
    """A generator that depends on nothing else, so that cells are paired across V, λ and activation."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(role, size, replicate)))


def draw_data(law: Law, seed: int, n: int, replicate: int) -> np.ndarray:
    return law.draw(n, stream(seed, DATA_STREAM, n, replicate))


def draw_noise(k: int, seed: int, m: int, replicate: int, categories: int = 0) -> np.ndarray:
    return random_inputs(k, m, categories, stream(seed, NOISE_STREAM, m, replicate))


def random_inputs(k: int, m: int, categories: int, rng: np.random.Generator) -> np.ndarray:
    """(m, k): uniform columns, then a one-hot code in the last `categories` of them."""
    z = rng.random((m, k - categories))
    return np.hstack([z, np.eye(categories)[rng.integers(categories, size=m)]]) if categories else z
