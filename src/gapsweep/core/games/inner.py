"""The inner problem, max_u P α(u) + P' β(u), solved carefully for finished generators."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from gapsweep.core.game import Game
from gapsweep.core.games.concave import best_response
from gapsweep.core.games.gaps import Best, Tangent
from gapsweep.core.games.limits import grid, highest, lower_bound, magnification, transport_bound
from gapsweep.core.games.nonconcave import best_of_climbs
from gapsweep.core.games.payoffs import DiscriminatorPayoff
from gapsweep.core.games.rewards import CurveReward
from gapsweep.core.games.score import Score
from gapsweep.core.games.step_functions import best_step_function
from gapsweep.core.joining import concatenated
from gapsweep.core.networks import Network
from gapsweep.core.points import Points
from gapsweep.core.proofs.branch_and_bound import ROUNDING
from gapsweep.core.proofs.crossing import upper_limit
from gapsweep.core.quadrature.data import DataRules
from gapsweep.core.quadrature.noise import NoiseRules
from gapsweep.core.quadrature.rules import Quadrature
from gapsweep.core.search.neurons import STUDY_WORK, NeuronSearch, Pair
from gapsweep.core.tuning.options import ResponseTuning


@dataclass(frozen=True)
class Care:
    """How hard to look for the best discriminator."""

    hints: Tensor | None = None
    """(B, A, d+1): neurons worth trying."""
    thorough: bool = True
    work: int = STUDY_WORK
    """Branch and bound's allowance."""


class Entry(NamedTuple):
    """Generators to score, one for each λ, on sets of one size."""

    lam: Tensor
    data: Quadrature
    noise: Quadrature
    generator: Network
    hints: Tensor | None


@dataclass(frozen=True)
class InnerProblem(ABC):
    game: Game
    search: NeuronSearch
    data: DataRules
    noise: NoiseRules
    reward: CurveReward
    tuning: ResponseTuning

    @abstractmethod
    def maximum(self, data: Quadrature, law: Quadrature, care: Care) -> tuple[Tensor, Tensor]:
        """The best value found between two batches of point sets, and a proved limit on it, each (B,)."""

    @abstractmethod
    def score(self, entries: Iterable[Entry], thorough: bool, work: int) -> Score:
        """The objective at each entry's generators in turn."""

    def scratch(self, data_size: int) -> int:
        """The numbers that scoring one generator needs, besides its outputs."""
        return 0


class LinearInner(InnerProblem):
    """(7), whose best discriminator is a single neuron."""

    def maximum(self, data: Quadrature, law: Quadrature, care: Care) -> tuple[Tensor, Tensor]:
        found = self.search.distances(data, law, care.hints, care.thorough, care.work)
        return found.value, found.upper

    def score(self, entries: Iterable[Entry], thorough: bool, work: int) -> Score:
        rewards = []

        def pair(entry: Entry) -> Pair:
            """A generated law is large, so its mean is taken now and it is not kept."""
            law = self.noise.generated(entry.generator, entry.noise)
            rewards.append((law.points.centre().mean(1), torch.full_like(entry.lam, law.shift)))
            return entry.data, law, entry.hints

        found = self.search.all_distances(map(pair, entries), thorough, work)
        (mean, shift), zero = concatenated(rewards), torch.zeros_like(found.value)
        return Score(
            found.value,
            found.upper,
            mean,
            shift,
            zero,
            zero,
            zero - torch.inf,
            found.neurons,
            found.critic.hidden,
            found.critic.output,
        )


class NetworkInner(InnerProblem):
    """Any other objective, whose best discriminator is a whole network."""

    @abstractmethod
    def respond(
        self, fine: DiscriminatorPayoff, on: Callable[[int], DiscriminatorPayoff], care: Care
    ) -> Best:
        """`on(cells)` gives the same payoff on about that many points of each side."""

    def limit(self, best: Best, data: Points, law: Points) -> Tensor:
        return transport_bound(self.game, data, law)

    def scratch(self, data_size: int) -> int:
        return 4096 + data_size * self.game.d // 8  # Newton's matrices, and a copy of the data

    def best(self, data: Points, law: Points, care: Care) -> tuple[Best, Tensor]:
        between = partial(DiscriminatorPayoff.between, self.game.objective)
        best = self.respond(
            between(data, law),
            lambda cells: between(*(self.data.for_networks(side, cells) for side in (data, law))),
            care,
        )
        upper = self.limit(best, data, law).add(ROUNDING).clamp(max=highest(self.game))
        return best, upper_limit(upper, best.value, "a discriminator's payoff")

    def maximum(self, data: Quadrature, law: Quadrature, care: Care) -> tuple[Tensor, Tensor]:
        best, upper = self.best(data.points, law.points, care)
        return best.value + self.game.objective.shift, upper + self.game.objective.shift

    def score(self, entries: Iterable[Entry], thorough: bool, work: int) -> Score:
        return concatenated([self.scored(*entry[:4], Care(entry.hints, thorough, work)) for entry in entries])

    def scored(
        self, lam: Tensor, data: Quadrature, noise: Quadrature, generator: Network, care: Care
    ) -> Score:
        game, objective, V = self.game, self.game.objective, self.game.V
        law = self.noise.generated(generator, noise).points
        best, upper = self.best(data.points, law, care)
        data_slack = data.slack * magnification(objective.real, V)
        upper = (upper + data_slack + noise.slack * magnification(objective.generated, V)).clamp(
            max=highest(game)
        )
        reward, reward_gap = self.reward.measure(noise.points, law, care.thorough)
        return Score(
            best.value + objective.shift,
            upper + objective.shift,
            reward,
            torch.full_like(lam, self.reward.slack(noise)),
            best.gap,
            reward_gap,
            lower_bound(
                game, lam, data.points, best.network, self.reward.most(grid(V, lam.device)), data_slack
            ),
            best.network.hidden[:, :0],
            best.network.hidden,
            best.network.output,
        )


class ConcaveInner(NetworkInner):
    def respond(
        self, fine: DiscriminatorPayoff, on: Callable[[int], DiscriminatorPayoff], care: Care
    ) -> Best:
        return best_response(self.search, self.tuning, fine, on, 1, care.hints, care.thorough, care.work)

    def limit(self, best: Best, data: Points, law: Points) -> Tensor:
        return best.value + best.proved_gap


class NonconcaveInner(NetworkInner):
    def respond(
        self, fine: DiscriminatorPayoff, on: Callable[[int], DiscriminatorPayoff], care: Care
    ) -> Best:
        return best_of_climbs(
            self.search, self.tuning, fine, on(self.tuning.climb_cells), care.hints, care.thorough
        )


class StepFunctionInner(NetworkInner):
    def respond(
        self, fine: DiscriminatorPayoff, on: Callable[[int], DiscriminatorPayoff], care: Care
    ) -> Best:
        return Tangent(fine, self.search, self.tuning, best_step_function(fine, self.game.V)).best(0)
