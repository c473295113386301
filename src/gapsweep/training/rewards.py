"""What the non-linear objectives share in training: the generator's reward, and how it is ranked."""

from dataclasses import replace

import torch
from torch import Tensor

from gapsweep.core.aligned import product
from gapsweep.core.classes import Classes
from gapsweep.core.games.concave import FrankWolfe, with_mirrors
from gapsweep.core.games.payoffs import Contest, features
from gapsweep.core.information import Information
from gapsweep.core.networks import Generator
from gapsweep.core.points import Points, preactivations
from gapsweep.training.arena import Arena, Surrogate
from gapsweep.training.forward import Forward
from gapsweep.training.runners import Runners


class GameModel(Surrogate):
    """The auxiliary network stays as it is during a round, and is refitted after it."""

    def reward(self, forward: Forward) -> Tensor:
        if self.runners.auxiliary is None:
            return self.classes.objective.reward.mean(Points(forward.y.mT, self.inputs.w))
        network, payoff = self.runners.auxiliary, self.information(forward)
        return payoff.value(product(network.output, features(self.s1, network.hidden, forward.y.mT)))

    def information(self, forward: Forward) -> Information:
        return Information(Points(forward.y.mT, self.inputs.w), self.classes.codes, self.inputs.z)

    def reward_slopes(self, forward: Forward) -> tuple[Tensor, Tensor | None]:
        """The reward's gradient by each output, (R, N, d), and the root of its curvature by the weights."""
        network = self.runners.auxiliary
        if network is None:
            return self.classes.objective.reward.slope(forward.y).mT / self.classes.d, None
        pre, payoff = preactivations(network.hidden, forward.y.mT), self.information(forward)
        units = self.s1.value(pre)
        u = product(network.output[..., :-1], units) + network.output[..., -1:]
        weighted = network.output[..., :-1, None] * network.hidden[:, None, :, :-1]
        by_output = product(self.s1.slope(pre, units).mT[:, None], weighted)  # (R, H, N, d)
        scale = (self.lam[:, None] / self.inputs.w.abs().clamp(min=1e-30)).sqrt()[:, None, :, None]
        directions = torch.einsum("rchn,rhnd->rcnd", payoff.stiffest(u), by_output) * scale
        root = torch.cat([forward.at_points(row) for row in directions.unbind(1)], 1)
        return (payoff.slopes(u)[..., None] * by_output).sum(1), root


def noise_nodes(classes: Classes) -> int:
    """The noise points that every step of a non-linear objective sees."""
    if classes.k > 1:
        return 128
    if classes.d > 1:
        return 64
    return min(64, 16 + 8 * round(classes.steepness)) if classes.smooth else 128


class GameArena(Arena):
    def prepare(self) -> None:
        classes = self.classes
        self.mirrored = with_mirrors(classes.s1, classes.V, self.dictionary)
        self.coarse_data = self.data if classes.d == 1 and classes.s1.smooth else self.start_data
        fresh = 2 * classes.codes.heads + 2
        self.auxiliary_solver = FrankWolfe(classes.s1, classes.V, self.mirrored, 7, fresh, fresh, 4, 12)

    def unseen(self, starts: Generator) -> Runners:
        runners = super().unseen(starts)
        if not self.classes.objective.informative:
            return runners
        return replace(
            runners,
            auxiliary=self.auxiliary_solver.blank(runners.value.shape, self.classes.codes.heads),
        )

    def enter(self, starts: Generator) -> Runners:
        """One look from scratch is too hasty to rank by, so its value is forgotten."""
        looked = super().enter(starts)
        return self.each(replace(looked, value=looked.value + torch.inf), self.criticise)

    def contests(self, runners: Runners, owner: Tensor) -> tuple[Contest, Contest]:
        """The game on the working points, and on the coarse ones."""
        objective, s2 = self.classes.objective, self.classes.s2
        return (
            Contest.between(objective, self.data[owner], runners.current.push(s2, self.noise[owner])),
            Contest.between(objective, self.coarse_data[owner], runners.current.push(s2, self.coarse[owner])),
        )

    def ranked(
        self, runners: Runners, owner: Tensor, distance: Tensor, fine: Contest, coarse: Contest
    ) -> Runners:
        """The runners with their reward, and so their value, brought up to date."""
        if runners.auxiliary is None:
            reward = self.classes.objective.reward.mean(fine.generated)
        else:
            on_fine = Information(fine.generated, self.classes.codes, self.noise.x[owner])
            on_coarse = Information(coarse.generated, self.classes.codes, self.coarse.x[owner])
            found = self.auxiliary_solver.improve(on_fine, on_coarse, runners.auxiliary)
            runners, reward = replace(runners, auxiliary=found.network), found.value
        return runners.scored(distance - self.lam[owner] * reward)
