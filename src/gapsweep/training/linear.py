"""Training for objective (7), whose best discriminator is a single neuron."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from gapsweep.core.activations import RAMP
from gapsweep.core.ascent import peaks, polish, scan
from gapsweep.core.classes import Classes
from gapsweep.core.points import pick
from gapsweep.core.ramps import ramp_peaks
from gapsweep.training.arena import Arena, Sizes, Surrogate
from gapsweep.training.descent import Pass, Slopes
from gapsweep.training.forward import Forward
from gapsweep.training.runners import Runners


class LinearModel(Surrogate):
    """r_j = V (P − Q∘G) f_j over the working set, whose data side is constant, and the term −λ Q avg(G)."""

    def __init__(self, arena: Arena, runners: Runners, owner: Tensor) -> None:
        super().__init__(arena, runners, owner)
        # The critics run along the last axis, where there are enough of them to fill the vector units.
        critics = runners.critics.mT.contiguous()
        self.slopes, self.biases = critics[:, :-1], critics[:, -1:]
        self.directions, self.w = -self.V * self.slopes, -self.V * self.inputs.w[:, None]
        self.reward = -self.lam[:, None] * self.inputs.w / self.classes.d

    def evaluate(self, blocks: list[Tensor]) -> Pass:
        forward = Forward(self.inputs, *blocks)
        y = forward.y
        pre = (torch.addcmul if self.classes.d == 1 else torch.baddbmm)(self.biases, y.mT, self.slopes)
        units = self.s1.value(pre)
        reward = (y * self.reward[:, None]).sum((1, 2))
        return Pass(torch.bmm(self.w, units)[:, 0], reward, (forward, pre, units))

    def derivatives(self, work: tuple[Forward, Tensor, Tensor]) -> Slopes:
        forward, pre, units = work
        rates, nodes = self.s1.slope(pre, units), pre.shape[1]
        if (
            self.classes.d == 1 and nodes < forward.size
        ):  # The outputs at the nodes are the fewest coordinates.
            gradient = -self.lam[:, None, None].expand(-1, 1, nodes)
            return Slopes((rates * self.directions).mT, gradient, basis=forward.features.mT.contiguous())
        return Slopes(forward.along(rates.mT, self.directions.mT), forward.of_mean(-self.lam))


class LinearArena(Arena):
    model = LinearModel
    rough_dtype = torch.float32

    @staticmethod
    def sizes_for(classes: Classes) -> Sizes:
        if classes.wide:
            return Sizes(0, 56, max(1024, 2 * classes.d), 8, 64 if classes.k == 1 else 128)
        if classes.d > 1:
            return Sizes(64, 24, min(2048, 256 + 64 * classes.d), 6, 64 if classes.k == 1 else 128)
        if classes.smooth:
            nodes = 8 if classes.gentle else min(64, 8 + 4 * math.ceil(2 * classes.steepness))
            return Sizes(20, 6, 64, 4, nodes if classes.k == 1 else 128)
        if classes.s1 is RAMP:  # Its critics come from an exact search, with no need of a scan.
            return Sizes(32, 20, 32, 0, 64 if classes.k == 1 else 128)
        return Sizes(32, 20, 384, 5, 128)

    def for_scouting(self) -> Arena:
        """On a line a few fixed critics are enough to tell a good start from a bad one."""
        classes, sizes = self.classes, self.sizes
        if classes.d > 1:
            return self
        fixed, nodes = (sizes.fixed, sizes.nodes) if classes.smooth else (40, sizes.nodes // 2)
        return LinearArena(self.problem, Sizes(fixed, 0, fixed, 0, nodes))

    def prepare(self) -> None:
        if not self.classes.smooth:  # Kinks leave errors far above those of rounding.
            self.rough_until = 60
        if self.classes.wide:  # A bold step would only trade the errors in sight for others.
            least = 6 * (self.classes.V * min(self.classes.steepness, 2)) ** 2
            self.dampings = (least, 1000 * least)
        self.data_means = self.data.means(self.classes.s1, self.dictionary.neurons)

    def criticise(self, runners: Runners, owner: Tensor) -> Runners:
        """Score the current generators, and swap the least used critics for the strongest new ones."""
        s1, V, sizes = self.classes.s1, self.classes.V, self.sizes
        law = runners.current.push(self.classes.s2, self.noise[owner])
        difference = self.data[owner] - law
        scores = self.data_means[owner] - scan(law, s1, self.dictionary)
        if not sizes.fresh:
            fresh = runners.critics[:, :0]
        elif s1 is RAMP and self.classes.d == 1:
            fresh = ramp_peaks(difference, V, sizes.fresh)
        else:
            index = peaks(scores.abs(), self.dictionary, sizes.fresh)
            starts, signs = self.dictionary.neurons[index], scores.gather(1, index).sign()
            if self.classes.wide:  # The best neurons lie far from the dictionary, so follow them.
                known, half = difference.means(s1, runners.critics), sizes.fresh // 2
                strongest = known.abs().topk(half).indices
                starts[:, -half:], signs[:, -half:] = (
                    pick(runners.critics, strongest),
                    known.gather(1, strongest).sign(),
                )
            fresh = polish(difference, s1, V, starts, signs, sizes.polish)
        used, weights = self.kept_critics(runners)
        moving = torch.cat([fresh, pick(runners.critics, used)], 1)
        means = difference.means(s1, moving)
        value = V * torch.cat([scores, means], 1).abs().amax(1) - self.lam[owner] * law.centre().mean(1)
        return replace(
            runners,
            critics=torch.cat([runners.critics[:, : sizes.fixed], moving], 1),
            residuals=V * torch.cat([scores[:, : sizes.fixed], means], 1),
            weights=weights,
        ).scored(value)
