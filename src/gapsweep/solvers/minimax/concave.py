"""Training when the inner problem is concave.

For any discriminator u = a·f, its payoff plus its Frank-Wolfe gap is an upper bound on the inner maximum, and
the best u attains it. So the min-max problem is a plain minimum, over the generator and a together, of
Φ(a) − a·∇Φ + V max_j |∇_j Φ|: a smooth term, and a maximum over neurons just as for (7).
"""

from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from gapsweep.core.aligned import LANES, product
from gapsweep.core.game import Game
from gapsweep.core.games.concave import FrankWolfe
from gapsweep.core.games.payoffs import DiscriminatorPayoff, curvature, features
from gapsweep.core.networks import Network
from gapsweep.core.points import Points, preactivations, weighted_sum
from gapsweep.solvers.minimax.candidates import Candidates
from gapsweep.solvers.minimax.descent import Pass, Slopes
from gapsweep.solvers.minimax.forward import Forward
from gapsweep.solvers.minimax.network_critics import GameModel, GameProblem


def joined(slopes: Slopes, size: int, more: Slopes) -> Slopes:
    """Derivatives by the generator's `size` weights and then by further ones, padded to whole lanes."""

    def beside(left: Tensor, right: Tensor) -> Tensor:
        return torch.nn.functional.pad(
            torch.cat([left[..., :size], right], 2), (0, -(size + right.shape[2]) % LANES)
        )

    assert more.root is not None
    root = beside(more.root.new_zeros(*more.root.shape[:2], size), more.root)
    if slopes.root is not None:
        root = torch.cat(
            [root, beside(slopes.root, root.new_zeros(*slopes.root.shape[:2], more.root.shape[2]))], 1
        )
    return Slopes(beside(slopes.jacobian, more.jacobian), beside(slopes.gradient, more.gradient), root)


class ConcaveModel(GameModel):
    def __init__(self, data: Points, game: Game, owner: Tensor, candidates: Candidates, *given: Any) -> None:
        super().__init__(game, owner, candidates, *given)
        self.data = data[owner]
        self.data_units = features(self.s1, candidates.critics, self.data.x)
        self.start.append(candidates.weights[:, None])
        _, payoff, units, u, _ = self.evaluate(self.start).work
        spectrum = torch.linalg.eigh(curvature(payoff, u, units[:, None]))
        self.root = (spectrum.eigenvectors * spectrum.eigenvalues.clamp(min=0).sqrt()[:, None]).mT

    def evaluate(self, blocks: list[Tensor]) -> Pass:
        forward = Forward(self.inputs, blocks[0], blocks[1])
        payoff = DiscriminatorPayoff.between(
            self.game.objective, self.data, Points(forward.y.mT, self.inputs.w)
        )
        units = torch.cat([self.data_units, features(self.s1, self.candidates.critics, forward.y.mT)], 2)
        u = blocks[2] @ units
        by_point = payoff.gradient(u)[:, 0]
        smooth = payoff.value(u) - (by_point * u[:, 0]).sum(1) - self.lam * self.reward(forward)
        return Pass(self.V * weighted_sum(units, by_point), smooth, (forward, payoff, units, u, blocks[2]))

    def derivatives(self, work: tuple[Forward, DiscriminatorPayoff, Tensor, Tensor, Tensor]) -> Slopes:
        forward, payoff, all_units, all_u, weights = work
        neurons, beta = self.candidates.critics, self.game.objective.generated
        units, u = all_units[..., payoff.real :], all_u[..., payoff.real :]
        rates = self.s1.slope(preactivations(neurons, forward.y.mT), units[:, :-1])
        by_output = product(rates.mT, weights[:, 0, :-1, None] * neurons[..., :-1])
        bend = beta.bend(u)
        # A neuron's residual moves with the neuron itself, and with the weight β'(u) of each point.
        jacobian = (units * bend) @ forward.at_points(by_output)
        jacobian[:, :-1] += forward.along(rates * beta.slope(u), neurons[..., :-1])
        reward, root = self.reward_slopes(forward)
        directions = -(bend * u).mT * by_output - self.lam[:, None, None] * reward
        gradient = forward.at_points(directions).sum(1, keepdim=True)
        stiffness = curvature(payoff, all_u, all_units[:, None])
        by_weights = Slopes(-self.V * stiffness, weights @ stiffness, self.root)
        return joined(Slopes(self.V * jacobian, gradient, root), forward.size, by_weights)


class ConcaveProblem(GameProblem):
    def prepare(self) -> None:
        super().prepare()
        self.model = partial(ConcaveModel, self.coarse_data)
        sizes = self.sizes
        self.solver = FrankWolfe(
            self.search,
            self.mirrored,
            sizes.fixed,
            sizes.fresh,
            sizes.fresh,
            sizes.polish,
            12,
            self.tuning.response.merge,
        )

    def unseen(self, starts: Network) -> Candidates:
        candidates = super().unseen(starts)
        blank = self.solver.blank(candidates.value.shape, 1)
        zeros = blank.output[..., 0, :]
        return replace(candidates, critics=blank.hidden, weights=zeros, residuals=zeros)

    def update_working_set(self, candidates: Candidates, owner: Tensor) -> Candidates:
        s1, (fine, coarse) = self.game.s1, self.on_fine_and_coarse(candidates, owner)
        found = self.solver.improve(fine, coarse, Network(candidates.critics, candidates.weights[:, None]))
        network = found.network
        slopes = fine.moments(s1, network.hidden, fine.gradient(fine.heads(s1, network)))[:, 0]
        candidates = replace(
            candidates, critics=network.hidden, weights=network.output[:, 0], residuals=self.game.V * slopes
        )
        return self.ranked(candidates, owner, found.value, fine, coarse)
