"""The one search: the neurons with the largest and the smallest mean on a signed point set.

The outer layer of a discriminator is an ℓ1 ball, so sup_D Σ w D(x) = V sup_f |Σ w f(x)|.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.joining import by_size
from gapsweep.core.networks import Network
from gapsweep.core.points import Points, both_ends, chunks, pick
from gapsweep.core.proofs.branch_and_bound import ROUNDING, largest_mean
from gapsweep.core.proofs.crossing import upper_limit
from gapsweep.core.proofs.upper_bounds import by_expansion
from gapsweep.core.quadrature.compression import INTERPOLATION_ERROR, for_neurons
from gapsweep.core.quadrature.rules import Quadrature
from gapsweep.core.search.ascent import peaks, polish, scan
from gapsweep.core.search.dictionary import covering
from gapsweep.core.search.smoothing import smoothing
from gapsweep.errors import InputError

STUDY_WORK = 2**15
"""Branch and bound's allowance, in cells × points, for one of a study's many fits."""
PREACTIVATION_ROUNDING = 1e-15
LARGEST_COORDINATE = 1e6
"""Beyond this, rounding in v·x + v0 reaches the digits that are reported."""
POLISH_STEPS = 24


@dataclass(frozen=True)
class Extremes:
    neurons: Tensor
    """(B, 2, d+1): the neuron with the largest mean, then the one with the smallest."""
    means: Tensor
    """(B, 2), attained at those neurons."""
    proved: Tensor
    """(B,): whether no neuron does better."""

    @staticmethod
    def among(neurons: Tensor, means: Tensor, proved: bool = False) -> Extremes:
        return Extremes(*both_ends(neurons, means), means.new_full((len(means),), proved, dtype=torch.bool))

    @property
    def largest(self) -> Tensor:
        """sup |Σ w f|."""
        return self.means.abs().amax(1)


@dataclass(frozen=True)
class Distances:
    value: Tensor
    upper: Tensor
    neurons: Tensor
    """(B, 2, d+1): those of largest and smallest mean. A Kolmogorov distance needs none, and gives none."""
    critic: Network
    """The best discriminator: one neuron, with weight ±V and no bias."""


Pair = tuple[Quadrature, Quadrature, Tensor | None]
"""Two batches of sets to tell apart, and neurons worth trying."""


class Contrast(NamedTuple):
    """All that the search for a distance needs of a pair."""

    difference: Points
    hints: Tensor | None
    limit: Tensor | None
    """A closed-form bound on any neuron's mean, which an exact search does without."""
    slack: Tensor


@dataclass(frozen=True)
class NeuronSearch(ABC):
    """A way to search the ℓ1 ball of radius V, for sets in `dim` dimensions."""

    s: Activation
    V: float
    dim: int
    most_pairs: int = 2**26
    """For a search that compares pairs of points, which takes seconds at this many."""

    exact: ClassVar[bool] = False
    """Whether it always proves its extremes."""
    resolution: ClassVar[float] = 0.0
    """Points closer than this are taken for one, though a neuron could tell them apart."""
    radians: ClassVar[float] = 64
    """The most that V·|x| may be if the activation is not monotone, since its peaks multiply with that."""

    def admitted(self, x: np.ndarray) -> np.ndarray:
        """Points (n, d) that the neurons tell apart just as they do x, in a range where the search works."""
        limit = (
            LARGEST_COORDINATE
            if self.s.monotone
            else min(LARGEST_COORDINATE, max(self.V, self.radians / self.V))
        )
        if (size := np.abs(x).max()) > limit:
            raise InputError(
                f"a coordinate of size {size:g} is past the limit of {limit:g} for {self.s.name} at "
                f"V = {self.V:g}; rescale the points, or remove a value that stands for a missing one"
            )
        return x

    @abstractmethod
    def extremes(self, points: Points, hints: Tensor | None = None, thorough: bool = True) -> Extremes:
        """`hints` (B, A, d+1) are neurons worth trying. Without `thorough`, a search may be hasty."""

    def exact_neurons(self, points: Points) -> list[Tensor]:
        """The extremes (B, 2, d+1) if they are cheap to find exactly, and else nothing."""
        return []

    def many_peaks(self, points: Points, count: int) -> Tensor | None:
        """The `count` highest local peaks of |mean|, if they are cheap to find exactly."""
        return None

    def compress(self, points: Points) -> Points:
        """A smaller set with the same means, if there is one."""
        return points

    def bound(self, points: Points, attained: Tensor, work: int) -> tuple[Tensor, Tensor]:
        """The largest |mean| (B,) met so far, and a proved limit on it, which may be infinite."""
        return attained, torch.full_like(attained, torch.inf)

    def distances(
        self,
        first: Quadrature,
        second: Quadrature,
        hints: Tensor | None = None,
        thorough: bool = True,
        work: int = STUDY_WORK,
    ) -> Distances:
        """sup_D (P D − P' D), for each row P' of `second`."""
        return self.all_distances([(first, second, hints)], thorough, work)

    def all_distances(self, pairs: Iterable[Pair], thorough: bool, work: int) -> Distances:
        """The same for several batches in turn, whose sets may differ in size."""
        contrasts = (contrast for pair in pairs for contrast in self.contrasts(*pair))
        return by_size(partial(self.searched, thorough=thorough, work=work), contrasts)

    def contrasts(self, first: Quadrature, second: Quadrature, hints: Tensor | None) -> Iterator[Contrast]:
        p, q = self.compress(first.points).expand(len(second.points)), self.compress(second.points)
        for rows in chunks(len(q), (p.size + q.size) * p.dim // 16 + 1, q.x.device):
            difference = self.compress(p[rows] - q[rows])
            yield Contrast(
                difference,
                None if hints is None else hints[rows],
                None if self.exact else by_expansion(first[rows].points, second.points[rows], self.s, self.V),
                q.w.new_full((len(difference),), first.slack + second.slack + ROUNDING),
            )

    def searched(
        self,
        difference: Points,
        hints: Tensor | None,
        limit: Tensor | None,
        slack: Tensor,
        thorough: bool,
        work: int,
    ) -> Distances:
        V, found = self.V, self.extremes(difference, hints, thorough)
        value = upper = found.largest
        if limit is not None and not found.proved.all():
            upper = value.where(found.proved, limit)
            value, bound = self.bound(difference, value, int(work * self.steepness))
            upper = upper.minimum(bound)
        # A preactivation's rounding error grows with its point.
        rounding = 16 * INTERPOLATION_ERROR + PREACTIVATION_ROUNDING * V * difference.x.abs().amax((1, 2))
        upper = V * upper_limit(upper + rounding, value, "a distance") + slack
        best = found.means.abs().argmax(1, keepdim=True)
        critic = Network.of_one(pick(found.neurons, best), V * found.means.gather(1, best).sign())
        return Distances(V * value, upper, found.neurons, critic)

    @property
    def steepness(self) -> float:
        """Multiplies branch and bound's work, since a larger ball of steeper neurons needs more cells."""
        return min(16, max(1, self.V * self.slope_scale) ** 4)

    @property
    def slope_scale(self) -> float:
        return 0.5

    def best_of(self, points: Points, neurons: Tensor) -> Extremes:
        neurons = neurons.reshape(len(points), -1, self.dim + 1)
        return Extremes.among(neurons, points.means(self.s, neurons))

    def polished_peaks(
        self, points: Points, hints: Tensor | None, count: int = 4, ends: tuple[int, ...] = (1, -1)
    ) -> Tensor:
        """Local maxima then minima, (B, 2, A, d+1), from the dictionary and the hints.

        With one of the `ends`, the minima are taken to mirror the maxima.
        """
        s, V, dictionary = self.s, self.V, covering(self.s, self.V, self.dim, points.x.device)
        scores = scan(points, s, dictionary)
        starts = torch.stack(
            [dictionary.neurons[peaks(sign * scores, dictionary, count)] for sign in ends], 1
        )
        if hints is not None:
            hints = hints if len(ends) == 2 else torch.cat([hints, -hints], 1)
            means = points.means(s, hints)[:, None].expand(-1, 2, -1)
            chosen, _ = best_of_each_end(hints[:, None], means, min(count, hints.shape[1]))
            starts = torch.cat([starts, chosen[:, : len(ends)]], 2)
        signs = scores.new_tensor(ends).repeat_interleave(starts.shape[2])
        starts = starts.flatten(1, 2)
        neurons = polish(points, s, V, starts, signs, POLISH_STEPS)
        misled = smoothing(s, V).misled(lambda: signs * (points.means(s, neurons) - points.means(s, starts)))
        neurons = neurons if misled is None else starts.where(misled[..., None], neurons)
        neurons = neurons if len(ends) == 2 else torch.cat([neurons, -neurons], 1)
        return neurons.unflatten(1, (2, -1))


class Provable(NeuronSearch):
    """In up to two dimensions, a Lipschitz neuron allows Chebyshev nodes and branch and bound."""

    def compress(self, points: Points) -> Points:
        return for_neurons(points, self.s, self.V)

    def bound(self, points: Points, attained: Tensor, work: int) -> tuple[Tensor, Tensor]:
        return largest_mean(points, self.s, self.V, attained, work)[:2]


def best_of_each_end(neurons: Tensor, means: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` highest of neurons[:, 0] and lowest of neurons[:, 1], by their means (B, 2, A)."""
    index = (means * means.new_tensor([[1], [-1]])).topk(count).indices
    return neurons.take_along_dim(index[..., None], 2), means.gather(2, index)
