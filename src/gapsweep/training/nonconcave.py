"""Training when the inner problem is not concave. Small whole networks take the place of (7)'s neurons."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.ascent import peaks
from gapsweep.core.classes import Classes
from gapsweep.core.games.nonconcave import around, best_forms, climb, heights, payoffs, select
from gapsweep.core.games.payoffs import Network
from gapsweep.core.networks import Generator
from gapsweep.core.points import weighted_sum
from gapsweep.training.arena import Sizes
from gapsweep.training.descent import Pass, Slopes
from gapsweep.training.forward import Forward
from gapsweep.training.rewards import GameArena, GameModel, noise_nodes
from gapsweep.training.runners import Runners


class NonconcaveModel(GameModel):
    """r_c is the payoff of network c, whose data side is constant."""

    two_sided = False

    @property
    def networks(self) -> Network:
        assert self.runners.networks is not None
        return self.runners.networks

    def evaluate(self, blocks: list[Tensor]) -> Pass:
        forward = Forward(self.inputs, *blocks)
        pre, units, u = heights(self.s1, self.networks, forward.y.mT)
        residuals = weighted_sum(self.classes.objective.generated.value(u), self.inputs.w)
        return Pass(residuals, -self.lam * self.reward(forward), (forward, pre, units, u))

    def derivatives(self, work: tuple[Forward, Tensor, Tensor, Tensor]) -> Slopes:
        (forward, pre, units, u), networks = work, self.networks
        rates = self.s1.slope(pre, units) * self.classes.objective.generated.slope(u)[:, :, None]
        directions = networks.hidden[..., :-1] * networks.output[:, :, 0, :-1, None]
        by_neuron = forward.along(rates.flatten(1, 2), directions.flatten(1, 2))
        reward, root = self.reward_slopes(forward)
        gradient = forward.at_points(-self.lam[:, None, None] * reward).sum(1, keepdim=True)
        return Slopes(by_neuron.unflatten(1, rates.shape[1:3]).sum(2), gradient, root)


class NonconcaveArena(GameArena):
    model = NonconcaveModel

    @staticmethod
    def sizes_for(classes: Classes) -> Sizes:
        nodes = noise_nodes(classes)
        if classes.d > 1:
            return Sizes(64, 16, min(2048, 256 + 64 * classes.d), 12, nodes)
        if classes.smooth:
            return Sizes(40, 12, 64, 12, nodes)
        return Sizes(64, 16, 256, 12, nodes)

    def prepare(self) -> None:
        super().prepare()
        self.floor = replace(self.classes.objective, shift=0).floor
        s1, count = self.classes.s1, self.sizes.fixed + 2 * self.sizes.fresh
        leads = self.dictionary.neurons[None, : count // 2].repeat_interleave(2, 1)
        signs = leads.new_tensor([[1, -1]]).repeat(1, count // 2)
        networks = around(s1, self.classes.V, leads, signs, leads[:, :0])
        # The form that matters is the one whose payoff varies most across the cube.
        probes = leads.new_tensor(np.random.default_rng(0).random((1, 32, self.classes.d)))
        spread = self.classes.objective.generated.value(heights(s1, networks, probes)[2]).std(2)
        self.standing = best_forms(networks, spread.round(decimals=12))[0]

    def unseen(self, starts: Generator) -> Runners:
        runners = super().unseen(starts)
        return replace(runners, networks=self.standing.expand(*runners.value.shape, -1))

    def criticise(self, runners: Runners, owner: Tensor) -> Runners:
        s1, V, sizes, networks = self.classes.s1, self.classes.V, self.sizes, runners.networks
        assert networks is not None
        fine, coarse = self.contests(runners, owner)
        sets = fine.signed_sets(fine.tilt(torch.zeros_like(fine.points.w)[:, None]))
        scores = sets.means(s1, self.dictionary.neurons)
        index = peaks(scores.abs(), self.dictionary, sizes.fresh // 2)
        leads = self.dictionary.neurons[index]
        used, weights = self.kept_critics(runners)
        starts = around(s1, V, leads, scores.gather(1, index).sign(), leads[:, :0])
        starts = best_forms(starts, payoffs(coarse, s1, starts))
        starts = Network.cat([starts, select(networks, used[:, : sizes.fresh // 2])], 1)
        fresh = climb(fine if fine.points.size <= 1024 else coarse, s1, V, starts, sizes.polish)
        networks = Network.cat([networks[:, : sizes.fixed], fresh, select(networks, used)], 1)
        values = payoffs(fine, s1, networks)
        runners = replace(
            runners,
            networks=networks,
            critics=networks.hidden[:, :, 0],
            residuals=values - self.floor,
            weights=weights,
        )
        return self.ranked(runners, owner, values.amax(1), fine, coarse)
