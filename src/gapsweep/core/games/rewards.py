"""What λ multiplies: the mean of a curve of the generator's output, or InfoGAN's L_I."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gapsweep.core.aligned import whole_lanes
from gapsweep.core.game import Game
from gapsweep.core.games.concave import best_response
from gapsweep.core.games.gaps import Best
from gapsweep.core.games.information import Information
from gapsweep.core.points import Points
from gapsweep.core.quadrature.compression import centroids, noise_cells
from gapsweep.core.quadrature.noise import NoiseRules
from gapsweep.core.quadrature.rules import Quadrature
from gapsweep.core.search.neurons import NeuronSearch
from gapsweep.core.tuning.options import ResponseTuning


@dataclass(frozen=True)
class CurveReward:
    game: Game
    search: NeuronSearch
    noise: NoiseRules
    tuning: ResponseTuning

    def measure(self, inputs: Points, outputs: Points, thorough: bool) -> tuple[Tensor, Tensor]:
        """The reward (B,), and what a search for it may have left."""
        reward = self.game.objective.reward.mean(outputs)
        return reward, torch.zeros_like(reward)

    def most(self, y: Tensor) -> Tensor:
        """The most that an output at y can earn."""
        return self.game.objective.reward.value(y)

    def slack(self, noise: Quadrature) -> float:
        """How far the reward on a rule may be from that on its law."""
        exact = noise.slack == noise.shift == 0
        return 0.0 if exact else self.game.objective.reward.lipschitz(self.game.V) * self.output_shift(noise)

    def output_shift(self, noise: Quadrature) -> float:
        """A step generator's jumps are at the edges of its cells, so within one it does not move."""
        slope = self.game.V * self.game.V * self.game.s2.lipschitz
        return noise.shift + (slope * self.noise.input_shift(noise) if slope < torch.inf else 0)


class InformationReward(CurveReward):
    def auxiliary(self, inputs: Points, outputs: Points, thorough: bool = True) -> Best:
        """The network that best recovers the codes from a generator's outputs. Its value is L_I."""
        codes, inputs, d = self.game.codes, inputs.expand(len(outputs)), self.game.d

        def on(cells: int) -> Information:
            both = Points(torch.cat([outputs.x, inputs.x], 2), outputs.w)
            if both.size > cells:
                both = centroids(both, *noise_cells(inputs.x, codes.categorical, cells))
            both = whole_lanes(both)
            return Information(Points(both.x[..., :d], both.w), codes, both.x[..., d:])

        fine = Information(outputs, codes, inputs.x)
        return best_response(self.search, self.tuning, fine, on, codes.heads, None, thorough, 0)

    def measure(self, inputs: Points, outputs: Points, thorough: bool) -> tuple[Tensor, Tensor]:
        best = self.auxiliary(inputs, outputs, thorough)
        return best.value, best.gap

    def most(self, y: Tensor) -> Tensor:
        return torch.full_like(y, self.game.codes.ceiling)

    def slack(self, noise: Quadrature) -> float:
        V, codes, s1, s2 = self.game.V, self.game.codes, self.game.s1, self.game.s2
        if noise.slack == noise.shift == 0 and s2.lipschitz < torch.inf:
            return 0.0
        inputs, outputs = self.noise.input_shift(noise), self.output_shift(noise)
        heads = min(2 * V, V * V * s1.lipschitz * outputs) if outputs else 0
        return 2 * heads * bool(codes.categorical) + codes.guessed * (V + 1) / codes.sd**2 * (heads + inputs)
