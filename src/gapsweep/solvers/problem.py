"""A batch of min-max problems, and what solving them gives."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, chain, groupby

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.game import Game
from gapsweep.core.games.inner import Entry
from gapsweep.core.games.score import Score
from gapsweep.core.joining import concatenated
from gapsweep.core.laws import Law, draw_data, draw_noise
from gapsweep.core.networks import Network
from gapsweep.core.points import chunks
from gapsweep.core.quadrature.rules import Quadrature
from gapsweep.core.search.neurons import STUDY_WORK
from gapsweep.core.setting import Setting, Task
from gapsweep.core.strategy import Strategy, select
from gapsweep.core.tuning.options import ERROR


@dataclass(frozen=True)
class Problem:
    """min_G max_u P α(u(x)) + Q β(u(G(z))) − λ reward(G), for each of B values of (λ, P, Q)."""

    game: Game
    lam: Tensor
    data: Quadrature
    noise: Quadrature | None
    """None for the uniform law."""

    @staticmethod
    def on_samples(setting: Setting, tasks: Sequence[Task], device: torch.device) -> Problem:
        """Tasks of equal n and m must lie together. Each sample is drawn once, whatever shares it."""
        game, seed = Game.of(setting), setting.seed
        strategy, parts = select(game), []

        @cache
        def data(n: int, replicates: tuple[int, ...]) -> Quadrature:
            return strategy.data.samples((draw_data(setting.law, seed, n, r) for r in replicates), n, device)

        @cache
        def noise(m: int, replicates: tuple[int, ...]) -> Quadrature:
            draws = (draw_noise(game.k, seed, m, r, game.codes.categorical) for r in replicates)
            return strategy.noise.samples(draws, m, device)

        for (n, m), alike in groupby(tasks, lambda task: (task.n, task.m)):
            lam, *_, replicate = np.array(list(alike), float).T
            distinct, places = np.unique(replicate.astype(int), return_inverse=True)
            replicates, rows = tuple(distinct.tolist()), torch.tensor(places, device=device)
            rules = data(n, replicates).taken(rows), noise(m, replicates).taken(rows) if m else None
            parts.append(Problem(game, torch.tensor(lam, device=device), *rules))
        return Joined.of(parts)

    @staticmethod
    def on_population(setting: Setting, lam: Tensor, seed: int = 0) -> Problem:
        game = Game.of(setting)
        return Problem(game, lam, select(game).data.population(setting.law, lam.device, seed), None)

    def rough(self, law: Law) -> Problem:
        """The population's problem on fewer points, where that saves much."""
        strategy, device = self.strategy, self.lam.device
        if not (size := strategy.tuning.rough_points):
            return self
        data = strategy.data.population(law, device, size=size)
        return replace(self, data=data, noise=Quadrature(strategy.noise.even(device, size)))

    def __len__(self) -> int:
        return len(self.lam)

    def __getitem__(self, rows: slice | Tensor) -> Problem:
        return Problem(self.game, self.lam[rows], self.data[rows], self.noise and self.noise[rows])

    @property
    def parts(self) -> list[tuple[slice, Problem]]:
        """Its runs of rows whose samples have equal sizes."""
        return [(slice(None), self)]

    @property
    def sizes(self) -> tuple[float, float]:
        """The points of the data and of the noise, whose law has infinitely many."""
        return self.data.points.size, self.noise.points.size if self.noise else math.inf

    def split(self, key: Callable[[Problem], Hashable]) -> list[tuple[Tensor, Problem]]:
        """The rows and the problem of each set of parts that agree in `key`."""
        groups = defaultdict(list)
        for rows, part in self.parts:
            groups[key(part)].append((torch.arange(len(self))[rows], part))
        columns = (zip(*group, strict=True) for group in groups.values())
        return [(torch.cat(rows), Joined.of(parts)) for rows, parts in columns]

    @property
    def strategy(self) -> Strategy:
        return select(self.game)

    def score(
        self,
        generator: Network,
        hints: Tensor | None = None,
        thorough: bool = True,
        work: int = STUDY_WORK,
        seed: int = 0,
    ) -> Score:
        """The true objective of one generator per problem. `seed` picks the noise's Sobol net."""
        return self.strategy.inner.score(self.entries(generator, hints, thorough, seed), thorough, work)

    def entries(self, generator: Network, hints: Tensor | None, thorough: bool, seed: int) -> Iterator[Entry]:
        strategy = self.strategy
        for span, whole in self.parts:
            size = whole.noise.points.size if whole.noise else strategy.noise.size(thorough)
            elements = size * self.game.d // 8 + 1 + strategy.inner.scratch(whole.data.points.size)
            for rows in chunks(len(whole), elements, self.lam.device):
                part, own = whole[rows], generator[span][rows]
                noise = part.noise or strategy.noise.uniform(own, thorough, seed)
                yield Entry(part.lam, part.data, noise, own, None if hints is None else hints[span][rows])

    def values(self, generators: Network, hints: Tensor | None, thorough: bool = True) -> Tensor:
        """The true objective (B, S) of several generators for each problem, with no proof of it."""
        count = generators.hidden.shape[1]
        entries = chain.from_iterable(
            self.entries(generators[:, s], hints, thorough, 0) for s in range(count)
        )
        return self.strategy.inner.score(entries, thorough, 0).value(self.lam.repeat(count)).view(count, -1).T

    def by_part[Batched](self, function: Callable[[slice, Problem], Batched]) -> Batched:
        return concatenated([function(rows, part) for rows, part in self.parts])

    @property
    def data_slack(self) -> Tensor:
        return self.by_part(lambda _, part: torch.full_like(part.lam, part.data.slack))

    @property
    def data_mean(self) -> Tensor:
        """Of all coordinates."""
        return self.by_part(lambda _, part: part.data.points.centre().mean(1).expand(len(part)))

    def as_searched(self) -> Problem:
        """At λ = 0 a reward plays no part."""
        if self.lam.any():
            return self
        game = replace(self.game, objective=self.game.objective.without_reward())
        return Joined.of([replace(part, game=game) for _, part in self.parts])


class Joined(Problem):
    """Problems whose samples differ in size, but which train as one batch.

    It has no `data` or `noise` of its own: what needs the raw points goes through its `parts`.
    """

    def __init__(self, members: Sequence[Problem]) -> None:
        vars(self).update(game=members[0].game, lam=torch.cat([part.lam for part in members]))
        self.members = members

    @staticmethod
    def of(members: Sequence[Problem]) -> Problem:
        return members[0] if len(members) == 1 else Joined(members)

    @property
    def parts(self) -> list[tuple[slice, Problem]]:
        ends = accumulate(map(len, self.members))
        return [(slice(end - len(part), end), part) for end, part in zip(ends, self.members, strict=True)]

    def __getitem__(self, rows: slice | Tensor) -> Problem:
        """`rows` must ascend."""
        kept = torch.zeros_like(self.lam, dtype=torch.bool)
        kept[rows] = True
        return Joined.of([part[own] for span, part in self.parts if len(own := kept[span].nonzero()[:, 0])])


@dataclass(frozen=True)
class Attempt:
    """What a search over generators found, before its best is scored on the raw points."""

    generators: Network
    """(B, S): the best of each independent search. Search s began from start s."""
    values: Tensor
    """(B, S): their objective, as the search saw it."""
    unfinished: Tensor
    """(B,): an estimate of how far the least of `values` is above its own local minimum."""
    lower: Tensor
    """(B,): proved, and −∞ where nothing is."""
    critics: Tensor | None = None
    """(B, J, d+1): neurons that tell the best generator from the data."""

    @property
    def best(self) -> Network:
        return self.generators[
            torch.arange(len(self.values), device=self.values.device), self.values.argmin(1)
        ]

    @property
    def error(self) -> Tensor:
        """How far the least of `values` may be above the minimum, with the searches' disagreement."""
        behind = self.values.sort(1).values - self.values.amin(1, keepdim=True)
        return ERROR.second_best * behind[:, :2].sum(1) + ERROR.worst * behind[:, -1] + self.unfinished

    def no_worse_than(self, starts: Network, problem: Problem) -> Attempt:
        """Each search keeps its start unless it did better, by the true objective of both.

        A pass doubles the work, so about as much is left to gain as it gained.
        """
        before, after = problem.values(Network.cat([starts, self.generators], 1), self.critics).chunk(2, 1)
        return replace(
            self,
            generators=self.generators.where(after < before, starts),
            values=after.minimum(before),
            unfinished=self.unfinished.maximum(before.amin(1) - after.amin(1)),
        )

    def updated(self, rows: Tensor, other: Attempt) -> Attempt:
        """With `other` in place of some rows. The fewer critics are repeated to match the more."""
        assert self.critics is not None
        assert other.critics is not None
        count = torch.arange(max(self.critics.shape[1], other.critics.shape[1]), device=rows.device)
        critics, new = (part[:, count % part.shape[1]] for part in (self.critics, other.critics))
        return Attempt(
            Network(
                self.generators.hidden.index_copy(0, rows, other.generators.hidden),
                self.generators.output.index_copy(0, rows, other.generators.output),
            ),
            self.values.index_copy(0, rows, other.values),
            self.unfinished.index_copy(0, rows, other.unfinished),
            self.lower,
            critics.index_copy(0, rows, new),
        )
