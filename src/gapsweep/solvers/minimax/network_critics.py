"""What the non-linear objectives share in training: the generator's reward, and how it is ranked."""

from dataclasses import replace

import torch
from torch import Tensor

from gapsweep.core.aligned import product
from gapsweep.core.games.concave import FrankWolfe, with_mirrors
from gapsweep.core.games.information import Information
from gapsweep.core.games.payoffs import DiscriminatorPayoff, features
from gapsweep.core.networks import Network
from gapsweep.core.points import Points, preactivations
from gapsweep.solvers.minimax.candidates import Candidates
from gapsweep.solvers.minimax.forward import Forward
from gapsweep.solvers.minimax.reduced import ReducedProblem, Surrogate


class GameModel(Surrogate):
    """The auxiliary network stays as it is during a round, and is refitted after it."""

    def reward(self, forward: Forward) -> Tensor:
        if self.candidates.auxiliary is None:
            return self.game.objective.reward.mean(Points(forward.y.mT, self.inputs.w))
        network, payoff = self.candidates.auxiliary, self.information(forward)
        return payoff.value(product(network.output, features(self.s1, network.hidden, forward.y.mT)))

    def information(self, forward: Forward) -> Information:
        return Information(Points(forward.y.mT, self.inputs.w), self.game.codes, self.inputs.z)

    def reward_slopes(self, forward: Forward) -> tuple[Tensor, Tensor | None]:
        """The reward's gradient by each output, (R, N, d), and the root of its curvature by the weights."""
        network = self.candidates.auxiliary
        if network is None:
            return self.game.objective.reward.slope(forward.y).mT / self.game.d, None
        pre, payoff = preactivations(network.hidden, forward.y.mT), self.information(forward)
        units = self.s1.value(pre)
        u = product(network.output[..., :-1], units) + network.output[..., -1:]
        weighted = network.output[..., :-1, None] * network.hidden[:, None, :, :-1]
        by_output = product(self.s1.slope(pre, units).mT[:, None], weighted)  # (R, H, N, d)
        scale = (self.lam[:, None] / self.inputs.w.abs().clamp(min=1e-30)).sqrt()[:, None, :, None]
        directions = torch.einsum("rchn,rhnd->rcnd", payoff.stiffest(u), by_output) * scale
        root = torch.cat([forward.at_points(row) for row in directions.unbind(1)], 1)
        return (payoff.slopes(u)[..., None] * by_output).sum(1), root


class GameProblem(ReducedProblem):
    def prepare(self) -> None:
        game = self.game
        self.mirrored = with_mirrors(game.s1, game.V, self.dictionary)
        self.coarse_data = self.problem.strategy.data.for_steps(self.data, self.start_data)
        fresh = 2 * game.codes.heads + 2
        self.auxiliary_solver = FrankWolfe(
            self.search, self.mirrored, 7, fresh, fresh, 4, 12, self.tuning.response.merge
        )

    def unseen(self, starts: Network) -> Candidates:
        candidates = super().unseen(starts)
        if not self.game.objective.informative:
            return candidates
        return replace(
            candidates,
            auxiliary=self.auxiliary_solver.blank(candidates.value.shape, self.game.codes.heads),
        )

    def enter(self, starts: Network) -> Candidates:
        """One look from scratch is too hasty to rank by, so its value is forgotten."""
        looked = super().enter(starts)
        return self.each(replace(looked, value=looked.value + torch.inf), self.update_working_set)

    def on_fine_and_coarse(
        self, candidates: Candidates, owner: Tensor
    ) -> tuple[DiscriminatorPayoff, DiscriminatorPayoff]:
        """The game on the working points, and on the coarse ones."""
        objective, s2 = self.game.objective, self.game.s2
        return (
            DiscriminatorPayoff.between(
                objective, self.data[owner], candidates.current.push(s2, self.noise[owner])
            ),
            DiscriminatorPayoff.between(
                objective, self.coarse_data[owner], candidates.current.push(s2, self.coarse[owner])
            ),
        )

    def ranked(
        self,
        candidates: Candidates,
        owner: Tensor,
        distance: Tensor,
        fine: DiscriminatorPayoff,
        coarse: DiscriminatorPayoff,
    ) -> Candidates:
        """The candidates with their reward, and so their value, brought up to date."""
        if candidates.auxiliary is None:
            reward = self.game.objective.reward.mean(fine.generated)
        else:
            on_fine = Information(fine.generated, self.game.codes, self.noise.x[owner])
            on_coarse = Information(coarse.generated, self.game.codes, self.coarse.x[owner])
            found = self.auxiliary_solver.improve(on_fine, on_coarse, candidates.auxiliary)
            candidates, reward = replace(candidates, auxiliary=found.network), found.value
        return candidates.scored(distance - self.lam[owner] * reward)
