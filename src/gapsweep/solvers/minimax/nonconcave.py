"""Training when the inner problem is not concave. Small whole networks take the place of (7)'s neurons."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.games.nonconcave import around, best_forms, climb, heights, payoffs, select
from gapsweep.core.games.payoffs import Network
from gapsweep.core.points import weighted_sum
from gapsweep.core.search.ascent import peaks
from gapsweep.solvers.minimax.candidates import Candidates
from gapsweep.solvers.minimax.descent import Pass, Slopes
from gapsweep.solvers.minimax.forward import Forward
from gapsweep.solvers.minimax.network_critics import GameModel, GameProblem


class NonconcaveModel(GameModel):
    """r_c is the payoff of network c, whose data side is constant."""

    two_sided = False

    @property
    def networks(self) -> Network:
        assert self.candidates.networks is not None
        return self.candidates.networks

    def evaluate(self, blocks: list[Tensor]) -> Pass:
        forward = Forward(self.inputs, *blocks)
        pre, units, u = heights(self.s1, self.networks, forward.y.mT)
        residuals = weighted_sum(self.game.objective.generated.value(u), self.inputs.w)
        return Pass(residuals, -self.lam * self.reward(forward), (forward, pre, units, u))

    def derivatives(self, work: tuple[Forward, Tensor, Tensor, Tensor]) -> Slopes:
        (forward, pre, units, u), networks = work, self.networks
        rates = self.s1.slope(pre, units) * self.game.objective.generated.slope(u)[:, :, None]
        directions = networks.hidden[..., :-1] * networks.output[:, :, 0, :-1, None]
        by_neuron = forward.along(rates.flatten(1, 2), directions.flatten(1, 2))
        reward, root = self.reward_slopes(forward)
        gradient = forward.at_points(-self.lam[:, None, None] * reward).sum(1, keepdim=True)
        return Slopes(by_neuron.unflatten(1, rates.shape[1:3]).sum(2), gradient, root)


class NonconcaveProblem(GameProblem):
    model = NonconcaveModel

    def prepare(self) -> None:
        super().prepare()
        self.floor = replace(self.game.objective, shift=0).floor
        s1, count = self.game.s1, self.sizes.fixed + 2 * self.sizes.fresh
        leads = self.dictionary.neurons[None, : count // 2].repeat_interleave(2, 1)
        signs = leads.new_tensor([[1, -1]]).repeat(1, count // 2)
        networks = around(s1, self.game.V, leads, signs, leads[:, :0])
        # The form that matters is the one whose payoff varies most across the cube.
        probes = leads.new_tensor(np.random.default_rng(0).random((1, 32, self.game.d)))
        spread = self.game.objective.generated.value(heights(s1, networks, probes)[2]).std(2)
        self.standing = best_forms(networks, spread.round(decimals=12))[0]

    def unseen(self, starts: Network) -> Candidates:
        candidates = super().unseen(starts)
        return replace(candidates, networks=self.standing.expand(*candidates.value.shape, -1))

    def update_working_set(self, candidates: Candidates, owner: Tensor) -> Candidates:
        s1, V, sizes, networks = self.game.s1, self.game.V, self.sizes, candidates.networks
        assert networks is not None
        fine, coarse = self.on_fine_and_coarse(candidates, owner)
        sets = fine.signed_sets(fine.gradient(torch.zeros_like(fine.points.w)[:, None]))
        scores = sets.means(s1, self.dictionary.neurons)
        index = peaks(scores.abs(), self.dictionary, sizes.fresh // 2)
        leads = self.dictionary.neurons[index]
        used, weights = self.kept_critics(candidates)
        starts = around(s1, V, leads, scores.gather(1, index).sign(), leads[:, :0])
        starts = best_forms(starts, payoffs(coarse, s1, starts))
        starts = Network.cat([starts, select(networks, used[:, : sizes.fresh // 2])], 1)
        fresh = climb(fine if fine.points.size <= 1024 else coarse, s1, V, starts, sizes.polish)
        networks = Network.cat([networks[:, : sizes.fixed], fresh, select(networks, used)], 1)
        values = payoffs(fine, s1, networks)
        candidates = replace(
            candidates,
            networks=networks,
            critics=networks.hidden[:, :, 0],
            residuals=values - self.floor,
            weights=weights,
        )
        return self.ranked(candidates, owner, values.amax(1), fine, coarse)
