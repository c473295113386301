"""Step against step on a line, where a generator is a staircase and no gradient exists.

The objective is V·t − λ·mean, where t is the Kolmogorov distance. Given t, an atom y is best entered at the
lowest level the noise can give that is at least F(y−) − t, and it must be left by F(y) + t. So a staircase is
a chain of data points. The least t comes from a greedy climb, exactly; for λ > 0 dynamic programming picks
the chain of highest mean from a shrinking corridor of candidates.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from gapsweep.core.joining import combined
from gapsweep.core.networks import Network, onto_sphere
from gapsweep.core.points import prefix_sums
from gapsweep.core.search.steps import TIE
from gapsweep.core.tuning.options import SEARCHES
from gapsweep.solvers.problem import Attempt, Problem
from gapsweep.solvers.rounds import Search

EPS = 1e-12
"""Levels are fractions with small denominators, so two that are this close are equal."""


def lookup(table: Tensor, index: Tensor) -> Tensor:
    """table[b, index[b, ...]], where a table with one row serves every b."""
    return table.gather(1, index.reshape(len(table), -1)).view(index.shape)


def shares_below(sorted_x: Tensor, queries: Tensor) -> Tensor:
    return torch.searchsorted(sorted_x.contiguous(), queries).to(queries.dtype) / sorted_x.shape[1]


@dataclass
class Chains:
    """S staircases for each problem."""

    atoms: Tensor
    """(B, S, width+1): indices into the sorted data, with one past the end for V."""
    t: Tensor
    value: Tensor

    def leaders(self, count: int) -> Chains:
        order = self.value.argsort(dim=1, stable=True)[:, :count]
        atoms = self.atoms.take_along_dim(order[..., None], 1)
        return Chains(atoms, self.t.gather(1, order), self.value.gather(1, order))

    def __add__(self, other: Chains) -> Chains:
        return Chains(
            *(torch.cat(pair, 1) for pair in zip(vars(self).values(), vars(other).values(), strict=True))
        )


class Tables(NamedTuple):
    """What a search reads of the samples, with a row for each problem or one for all."""

    n: Tensor
    heights: Tensor
    """The sorted data, and then V."""
    before: Tensor
    after: Tensor
    """The data's distribution function on each side of those."""
    m: Tensor | None = None
    floors: Tensor | None = None
    ceilings: Tensor | None = None
    """The level below and above each multiple of 1/m. A threshold cannot part equal noise values."""
    cuts: Tensor | None = None
    """The threshold that gives each level."""

    @staticmethod
    def of(problem: Problem) -> Tables:
        x, V = problem.data.points.x[..., 0], problem.game.V
        heights = pad(x, (0, 1), value=V).clamp(max=V)
        data = sizes(x), heights, shares_below(x, heights - TIE), shares_below(x, heights + TIE)
        if problem.noise is None:
            return Tables(*data)
        z = problem.noise.points.x[..., 0].sort(1).values
        edges = torch.cat([z[:, :1] - 1, z, z[:, -1:] + 1], 1)
        floors = pad(shares_below(z, z), (0, 1), value=1)
        ceilings = pad(1 - shares_below(-z.flip(1), -z), (1, 0))
        return Tables(*data, sizes(z), floors, ceilings, (edges[:, 1:] + edges[:, :-1]) / 2)


def sizes(samples: Tensor) -> Tensor:
    return torch.full_like(samples[:, :1], samples.shape[1])


def widened(tables: Sequence[Tensor]) -> Tensor:
    """One table from several, whose rows are padded to the longest."""
    longest = max(table.shape[1] for table in tables)
    return torch.cat([pad(table, (0, longest - table.shape[1])) for table in tables])


def by_row(column: Tensor, like: Tensor) -> Tensor:
    return column.view(-1, *[1] * (like.ndim - 1))


class Stairs:
    def __init__(self, problem: Problem) -> None:
        """The samples may differ in size, but all or none of the noises must be the uniform law."""
        self.V, self.width, self.lam = problem.game.V, problem.game.width, problem.lam[:, None]
        tables = combined(widened, [Tables.of(part) for _, part in problem.parts])
        self.n, self.heights, self.before, self.after, self.m, self.floors, self.ceilings, self.cuts = tables

    def down(self, level: Tensor) -> Tensor:
        level = level.clamp(0, 1)
        if self.m is None or self.floors is None:
            return level
        return lookup(self.floors, (level + EPS).mul_(by_row(self.m, level)).long())

    def up(self, level: Tensor) -> Tensor:
        level = level.clamp(0, 1)
        if self.m is None or self.ceilings is None:
            return level
        return lookup(self.ceilings, (level - EPS).mul_(by_row(self.m, level)).ceil_().long())

    def highest(self, level: Tensor, t: Tensor) -> Tensor:
        """The highest atom that can be entered at this level."""
        return (level + t).add_(EPS).clamp_(0, 1).mul_(by_row(self.n, level)).long()

    def entry(self, atoms: Tensor, t: Tensor) -> Tensor:
        return self.up(lookup(self.before, atoms) - t)

    def climb(self, t: Tensor) -> Tensor:
        """The chain (B, S, width+1) whose every atom is as high as t allows."""
        atoms = [self.highest(torch.zeros_like(t), t)]
        for _ in range(self.width):
            atoms.append(self.highest(self.down(lookup(self.after, atoms[-1]) + t), t).maximum(atoms[-1]))
        return torch.stack(atoms, 2)

    def descend(self, t: Tensor) -> Tensor:
        """Roughly the chain whose every atom is as low as t allows."""
        level, atoms = torch.ones_like(t), []
        for _ in range(self.width + 1):
            atoms.append((((level - t - EPS) * self.n).ceil().long() - 1).clamp(min=0))
            level = self.entry(atoms[-1], t)
        return torch.stack(atoms[::-1], 2)

    def tightest(self) -> Tensor:
        """(B, 2): the least t of any staircase, and of one whose top step is V."""
        low, high = torch.zeros_like(self.lam).expand(-1, 2), torch.ones_like(self.lam).expand(-1, 2)
        for _ in range(44):
            t = (low + high) / 2
            top = self.climb(t)[..., -1]
            enough = lookup(self.after, top) + t >= 1 - EPS
            enough[:, 1] &= top[:, 1] == self.n[:, 0]
            low, high = low.where(enough, t), t.where(enough, high)
        return high + EPS

    def settle(self, atoms: Tensor, t: Tensor) -> Chains:
        """Give each chain its best t: its least, or one at which an entry level is about to drop."""
        before, after = lookup(self.before, atoms), lookup(self.after, atoms)
        start, stop = before[..., 1:], after[..., :-1]
        middle = (start + stop) / 2
        needs = (start - self.down(middle)).minimum(self.up(middle) - stop).where(start >= stop, 0.0)
        least = needs.amax(2).maximum(before[..., 0]).maximum(1 - after[..., -1])[..., None]
        t = t[..., None].maximum(least)
        trials = [
            least,
            start - self.up(start - t),
            start - self.down(start - t),
            start - self.down(start - least),
        ]
        trials_t = torch.cat([*trials, before[..., -1:]], 2).maximum(least)
        heights = lookup(self.heights, atoms)
        above = 1 - self.up(start[:, :, None] - trials_t[..., None])
        means = heights[..., :1] + (heights.diff(dim=2)[:, :, None] * above).sum(3)
        value, which = (self.V * trials_t - self.lam[..., None] * means).min(2)
        return Chains(atoms, trials_t.gather(2, which[..., None])[..., 0], value)

    def best_chain(self, t: Tensor, candidates: Tensor) -> Tensor:
        """Dynamic programming over candidate atoms (B, S, width+1, W), which must hold a feasible chain."""
        t = t[..., None, None]
        heights, entry = lookup(self.heights, candidates), self.entry(candidates, t)
        leave = lookup(self.after, candidates) + t + EPS
        # Repeating an atom is always allowed: it leaves a neuron unused.
        reach = self.highest(self.down(leave), t).maximum(candidates)
        mean = heights[:, :, 0].where(entry[:, :, 0] <= EPS, -torch.inf)
        choices = []
        for level in range(1, self.width + 1):
            rise = heights[:, :, level, :, None] - heights[:, :, level - 1, None, :]
            blocked = (candidates[:, :, level, :, None] > reach[:, :, level - 1, None, :]) | (rise < 0)
            total = rise.mul_(1 - entry[:, :, level, :, None]).add_(mean[:, :, None, :])
            mean, choice = total.masked_fill_(blocked, -torch.inf).max(3)
            choices.append(choice)
        path = [mean.where(leave[:, :, -1] >= 1, -torch.inf).argmax(2, keepdim=True)]
        for choice in reversed(choices):
            path.append(choice.gather(2, path[-1]))
        return candidates.gather(3, torch.stack(path[::-1], 2))[..., 0].sort(2).values

    def optimise(
        self, t: Tensor, centre: Tensor | None, radii: list[float], count: int, rng: np.random.Generator
    ) -> Chains:
        """The best chain at each t (B, S): over the whole corridor, or within shrinking radii of `centre`."""
        high = self.climb(t)[..., None]
        low = self.descend(t)[..., None].minimum(high)
        for radius in radii:
            spread = t.new_tensor((np.arange(count) + rng.random((t.shape[1], 1, 1))) / count)
            if centre is None:
                candidates = torch.cat([(low + spread * (high - low + 1)).long(), low, high], 3)
            else:
                # Steps finer than the noise's levels or the data's points would only repeat candidates.
                grain = 1 if self.m is None else (self.n / self.m).clamp(min=1)
                span = (2 * radius * self.n).clamp(min=count * grain)
                offsets = ((spread - 0.5) * by_row(span, low)).round().long()
                candidates = torch.cat([centre[..., None] + offsets, centre[..., None], high], 3)
            candidates = self.highest(
                self.entry(candidates.clamp(low, high), t[..., None, None]), t[..., None, None]
            )
            centre = self.best_chain(t, candidates.minimum(high))
        assert centre is not None
        return self.settle(centre, t)

    def half_snapped(self, t: Tensor, least: Tensor) -> Tensor:
        """Move every other t to a multiple of 1/2m. There a step can first span one more noise point."""
        if self.m is not None:
            t[:, ::2] = (t[:, ::2] * (2 * self.m)).round() / (2 * self.m)
        return t.maximum(least).clamp(max=1)

    def search(self, tightest: Tensor, effort: int, rng: np.random.Generator) -> Chains:
        """One independent search, which gives its best chain."""
        least, count = tightest[:, :1], 12 * effort
        spread = least.new_tensor((np.arange(count) + rng.random()) / count)
        t = torch.cat([tightest, self.half_snapped(least + (1 - least) * spread**4, least)], 1)
        found = self.optimise(t, None, [1, 0.02], 10, rng)
        for scale in (0.03, 0.015, 0.008, 0.004, 0.002):
            parents = found.leaders(2 * effort)
            shifts = scale * (np.arange(6 * effort) + rng.random() - 3 * effort) / (3 * effort)
            t = self.half_snapped(parents.t.repeat(1, 3) + least.new_tensor(shifts), least)
            found = parents + self.optimise(t, parents.atoms.repeat(1, 3, 1), [2 * scale, scale / 3], 10, rng)
        for radius in (0.03, 0.004):
            parents = found.leaders(effort)
            found = parents + self.optimise(parents.t, parents.atoms, [radius], 48, rng)
        return found.leaders(1)

    def generator(self, chains: Chains, k: int) -> Network:
        """(B, S) networks that climb these chains along the first noise coordinate."""
        heights = lookup(self.heights, chains.atoms)
        cuts = self.entry(chains.atoms[..., 1:], chains.t[..., None])
        if self.m is not None and self.cuts is not None:
            cuts = lookup(self.cuts, (cuts * by_row(self.m, cuts)).round().long())
        hidden = cuts.new_zeros(*cuts.shape, k + 1)
        hidden[..., 0], hidden[..., -1] = 1, -cuts
        output = torch.cat([heights.diff(dim=2), heights[..., :1]], 2)
        return Network(onto_sphere(hidden, self.V * (1 - 1e-15)), output[:, :, None])


def lower_bound(problem: Problem, least: Tensor) -> Tensor:
    """The optimum when t ≥ `least` (B, 1) is the only limit on the number of steps."""
    x, V, lam = problem.data.points.x[..., 0], problem.game.V, problem.lam[:, None]
    n, heights = x.shape[1], pad(x, (0, 1), value=V).clamp(max=V)
    if problem.noise is not None:
        z = problem.noise.points.x[..., 0].sort(1).values
        least = least.where((z.diff(dim=1) > 0).all(1, keepdim=True), 0.0)
    # Above λ = 1 it pays to give up all the data below V (1 − 1/λ).
    given_up = (V * (1 - 1 / lam)).reshape(len(heights), -1)
    t = (least - 4 * EPS).maximum(shares_below(heights[:, :-1], given_up).view(-1, 1))
    totals, index = prefix_sums(heights[:, :-1]) / n, (t * n).long()
    skipped = lookup(totals, index) + (t - index.to(t.dtype) / n) * lookup(heights, index)
    optimum = (V * t - lam * (totals[:, -1:] - skipped + t * V))[:, 0] - EPS
    return optimum - 2 * problem.data.slack * (1 + problem.lam)


class StairSearch(Search[Chains | None]):
    """Each round is one of the independent searches."""

    def __init__(self, problem: Problem, effort: float, seed: int) -> None:
        self.problem = problem
        self.stairs = Stairs(problem)
        self.effort = math.ceil(4 * effort**0.9)
        self.state = None
        self.streams = [np.random.default_rng([seed, number]) for number in range(SEARCHES)]
        self.tightest = self.stairs.tightest()
        self.lower = problem.by_part(lambda rows, part: lower_bound(part, self.tightest[rows, :1]))

    def rounds(self) -> list[Callable[[Chains | None], Chains]]:
        return [partial(self.one_more, stream) for stream in self.streams]

    def one_more(self, stream: np.random.Generator, earlier: Chains | None) -> Chains:
        found = self.stairs.search(self.tightest, self.effort, stream)
        return earlier + found if earlier else found

    def attempt(self) -> Attempt:
        assert self.state is not None
        chains = self.state.leaders(SEARCHES)
        unfinished = (chains.value[:, 0] - self.lower) * (chains.value.shape[1] == 1)
        return Attempt(
            self.stairs.generator(chains, self.problem.game.k), chains.value, unfinished, self.lower
        )


torch.serialization.add_safe_globals([Chains])
