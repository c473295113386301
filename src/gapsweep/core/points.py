"""Batches of weighted point sets: samples, quadrature rules, generator outputs and their differences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from gapsweep.core.activations import Activation

CACHE_ELEMENTS = 2**17
"""Dense intermediates are cut to about this size on a CPU, where they then stay in cache."""
CARD_CHUNKS = 256
"""A GPU takes so many of those at once."""


def cache_elements(device: torch.device) -> int:
    return CACHE_ELEMENTS * (1 if device.type == "cpu" else CARD_CHUNKS)


def chunks(rows: int, row_elements: int, device: torch.device) -> Iterator[slice]:
    """Slices that cover `rows`, each small enough to process at once."""
    step = max(1, cache_elements(device) // max(1, row_elements))
    return (slice(start, start + step) for start in range(0, rows, step))


def preactivations(neurons: Tensor, x: Tensor) -> Tensor:
    """v·x + v0 as (B, J, N), for neurons (B, J, d+1) with the bias last and points (B, N, d)."""
    if x.shape[-1] == 1:
        return (neurons[..., :1] * x.mT).add_(neurons[..., 1:])  # One addcmul would not be vectorised.
    return torch.baddbmm(neurons[..., -1:], neurons[..., :-1], x.mT)


def affine(neurons: Tensor, inputs: Tensor) -> Tensor:
    """The same, for inputs (B, d+1, N) whose last row is all ones."""
    return preactivations(neurons, inputs[:, :1].mT) if inputs.shape[1] == 2 else neurons @ inputs


def with_ones(x: Tensor) -> Tensor:
    return torch.nn.functional.pad(x, (0, 1), value=1.0)


def pick(values: Tensor, index: Tensor) -> Tensor:
    """values[b, index[b, j]] for values (B, N, ...) and index (B, J)."""
    return values[torch.arange(len(values), device=values.device)[:, None], index]


@dataclass(frozen=True)
class Points:
    """B sets of N points in d dimensions: `x` is (B, N, d) and the signed weights `w` are (B, N)."""

    x: Tensor
    w: Tensor

    @staticmethod
    def uniform(x: Tensor) -> Points:
        return Points(x, x.new_tensor(1 / x.shape[1]).expand(x.shape[:2]))

    @staticmethod
    def corner(V: float, d: int, like: Tensor) -> Points:
        """The point mass at (V, …, V), once for each row of `like`."""
        return Points.uniform(like.new_full((len(like), 1, d), V))

    @staticmethod
    def cat(batches: Sequence[Points]) -> Points:
        return Points(torch.cat([batch.x for batch in batches]), torch.cat([batch.w for batch in batches]))

    @property
    def size(self) -> int:
        return self.x.shape[1]

    @property
    def dim(self) -> int:
        return self.x.shape[2]

    @property
    def reweighted(self) -> bool:
        """Whether the sets are one and the same under different weights, so that they can share work."""
        return len(self) > 1 and self.x.stride(0) == 0 and self.w.stride(0) > 0

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice | Tensor) -> Points:
        return Points(self.x[rows], self.w[rows])

    def __sub__(self, other: Points) -> Points:
        return Points(torch.cat([self.x, other.x], 1), torch.cat([self.w, -other.w], 1))

    def expand(self, rows: int) -> Points:
        return Points(self.x.expand(rows, -1, -1), self.w.expand(rows, -1))

    def to(self, dtype: torch.dtype) -> Points:
        x = self.x[:1].to(dtype).expand_as(self.x) if self.x.stride(0) == 0 else self.x.to(dtype)
        return Points(x, self.w.to(dtype))

    def repeat(self, times: int) -> Points:
        """Each set `times` times in a row."""
        return Points(self.x.repeat_interleave(times, 0), self.w.repeat_interleave(times, 0))

    def centre(self) -> Tensor:
        """Σ w x, as (B, d)."""
        return (self.w[..., None] * self.x).sum(1)

    def means(self, s: Activation, neurons: Tensor) -> Tensor:
        """Σ w s(v·x + v0) as (B, J), for neurons (B, J, d+1), or (J, d+1) shared by all sets."""
        if neurons.dim() == 2 and self.reweighted:
            total = self.x.new_zeros(len(self), len(neurons))
            for part in chunks(self.size, len(neurons), self.x.device):
                total.addmm_(self.w[:, part], s.value(preactivations(neurons[None], self.x[:1, part]))[0].T)
            return total
        neurons = neurons.expand(len(self), -1, -1)
        count = neurons.shape[1]
        total = self.x.new_zeros(len(self), count)
        for part in chunks(self.size, count, self.x.device):
            x, w = self.x[:, part], self.w[:, part]
            for rows in chunks(len(self), count * x.shape[1], x.device):
                total[rows] += weighted_sum(s.value(preactivations(neurons[rows], x[rows])), w[rows])
        return total


def weighted_sum(values: Tensor, w: Tensor) -> Tensor:
    """Σ_i values[b, j, i] w[b, i]."""
    return (w[:, None, :] @ values.mT)[:, 0]


def ordered(points: Points) -> tuple[Tensor, Tensor]:
    """The positions and weights (B, N) of one-dimensional sets, from left to right."""
    x, order = points.x[..., 0].sort(dim=1, stable=True)
    return x, points.w.gather(1, order)


def prefix_sums(values: Tensor) -> Tensor:
    return torch.nn.functional.pad(values.cumsum(1), (1, 0))


def both_ends(neurons: Tensor, means: Tensor) -> tuple[Tensor, Tensor]:
    """The neurons with the largest and the smallest mean, and those means."""
    index = torch.stack([means.argmax(1), means.argmin(1)], 1)
    return pick(neurons, index), means.gather(1, index)
