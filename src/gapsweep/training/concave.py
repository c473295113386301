"""Training when the inner problem is concave.

For any discriminator u = a·f, its payoff plus its Frank-Wolfe gap is an upper bound on the inner maximum, and
the best u attains it. So the min-max problem is a plain minimum, over the generator and a together, of
Φ(a) − a·∇Φ + V max_j |∇_j Φ|: a smooth term, and a maximum over neurons just as for (7).
"""

from dataclasses import replace

import torch
from torch import Tensor

from gapsweep.core.aligned import LANES, product
from gapsweep.core.classes import Classes
from gapsweep.core.games.concave import FrankWolfe
from gapsweep.core.games.payoffs import Contest, Network, curvature, features
from gapsweep.core.networks import Generator
from gapsweep.core.points import Points, preactivations, weighted_sum
from gapsweep.training.arena import Sizes
from gapsweep.training.descent import Pass, Slopes
from gapsweep.training.forward import Forward
from gapsweep.training.rewards import GameArena, GameModel, noise_nodes
from gapsweep.training.runners import Runners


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
    def __init__(self, arena: GameArena, runners: Runners, owner: Tensor) -> None:
        super().__init__(arena, runners, owner)
        self.data = arena.coarse_data[owner]
        self.data_units = features(self.s1, runners.critics, self.data.x)
        self.start.append(runners.weights[:, None])
        _, contest, units, u, _ = self.evaluate(self.start).work
        spectrum = torch.linalg.eigh(curvature(contest, u, units[:, None]))
        self.root = (spectrum.eigenvectors * spectrum.eigenvalues.clamp(min=0).sqrt()[:, None]).mT

    def evaluate(self, blocks: list[Tensor]) -> Pass:
        forward = Forward(self.inputs, blocks[0], blocks[1])
        contest = Contest.between(self.classes.objective, self.data, Points(forward.y.mT, self.inputs.w))
        units = torch.cat([self.data_units, features(self.s1, self.runners.critics, forward.y.mT)], 2)
        u = blocks[2] @ units
        tilt = contest.tilt(u)[:, 0]
        smooth = contest.value(u) - (tilt * u[:, 0]).sum(1) - self.lam * self.reward(forward)
        return Pass(self.V * weighted_sum(units, tilt), smooth, (forward, contest, units, u, blocks[2]))

    def derivatives(self, work: tuple[Forward, Contest, Tensor, Tensor, Tensor]) -> Slopes:
        forward, contest, all_units, all_u, weights = work
        neurons, beta = self.runners.critics, self.classes.objective.generated
        units, u = all_units[..., contest.real :], all_u[..., contest.real :]
        rates = self.s1.slope(preactivations(neurons, forward.y.mT), units[:, :-1])
        by_output = product(rates.mT, weights[:, 0, :-1, None] * neurons[..., :-1])
        bend = beta.bend(u)
        # A neuron's residual moves with the neuron itself, and with the weight β'(u) of each point.
        jacobian = (units * bend) @ forward.at_points(by_output)
        jacobian[:, :-1] += forward.along(rates * beta.slope(u), neurons[..., :-1])
        reward, root = self.reward_slopes(forward)
        directions = -(bend * u).mT * by_output - self.lam[:, None, None] * reward
        gradient = forward.at_points(directions).sum(1, keepdim=True)
        stiffness = curvature(contest, all_u, all_units[:, None])
        by_weights = Slopes(-self.V * stiffness, weights @ stiffness, self.root)
        return joined(Slopes(self.V * jacobian, gradient, root), forward.size, by_weights)


class ConcaveArena(GameArena):
    model = ConcaveModel

    @staticmethod
    def sizes_for(classes: Classes) -> Sizes:
        nodes = noise_nodes(classes)
        if classes.d > 1:
            return Sizes(31, 16, min(1024, 128 + 32 * classes.d), 6, nodes)
        if classes.smooth:
            return Sizes(23, 8, 32, 4, nodes)
        return Sizes(31, 16, 128, 5, nodes)

    def prepare(self) -> None:
        super().prepare()
        classes, sizes = self.classes, self.sizes
        self.solver = FrankWolfe(
            classes.s1, classes.V, self.mirrored, sizes.fixed, sizes.fresh, sizes.fresh, sizes.polish, 12
        )

    def unseen(self, starts: Generator) -> Runners:
        runners = super().unseen(starts)
        blank = self.solver.blank(runners.value.shape, 1)
        zeros = blank.output[..., 0, :]
        return replace(runners, critics=blank.hidden, weights=zeros, residuals=zeros)

    def criticise(self, runners: Runners, owner: Tensor) -> Runners:
        s1, (fine, coarse) = self.classes.s1, self.contests(runners, owner)
        found = self.solver.improve(fine, coarse, Network(runners.critics, runners.weights[:, None]))
        network = found.network
        slopes = fine.moments(s1, network.hidden, fine.tilt(fine.heads(s1, network)))[:, 0]
        runners = replace(
            runners, critics=network.hidden, weights=network.output[:, 0], residuals=self.classes.V * slopes
        )
        return self.ranked(runners, owner, found.value, fine, coarse)
