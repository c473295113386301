"""The discriminator and generator classes of one game."""

from __future__ import annotations

import math
from dataclasses import dataclass

from gapsweep.core.activations import Activation, activation_pair
from gapsweep.core.objectives import LINEAR, Objective, objective_named
from gapsweep.core.setting import Codes, Setting


@dataclass(frozen=True)
class Classes:
    s1: Activation
    s2: Activation
    V: float
    d: int
    k: int
    width: int
    objective: Objective = LINEAR
    codes: Codes = Setting.codes

    @staticmethod
    def of(setting: Setting) -> Classes:
        s1, s2 = activation_pair(setting.activation)
        sizes = setting.law.dim, setting.noise_dim, setting.width
        return Classes(s1, s2, float(setting.V), *sizes, objective_named(setting.objective), setting.codes)

    @property
    def smooth(self) -> bool:
        return self.s1.smooth and self.s2.smooth

    @property
    def steepness(self) -> float:
        """The largest slope of a neuron in either network."""
        return self.V * max(self.s1.lipschitz, self.s2.lipschitz)

    @property
    def scalar(self) -> bool:
        return self.d == self.k == 1

    @property
    def gentle(self) -> bool:
        """Whether every network is close to a polynomial of low degree."""
        return self.smooth and self.steepness <= 0.5

    @property
    def wide(self) -> bool:
        """Whether the outputs are too many for a working set of critics to watch them all."""
        return self.d > (64 if self.gentle and self.objective.linear else 15)

    @property
    def cells(self) -> int:
        """Cells of [0, 1] whose centroids keep the objective within a few 1e-7."""
        if self.s1.smooth:
            return 4096 * math.ceil(self.V * max(self.s1.lipschitz, min(self.s2.lipschitz, 0.5)))
        return 1024 * math.ceil(self.V)
