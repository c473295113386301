"""The discriminator and generator classes of one game."""

from dataclasses import dataclass

from gapsweep.core.activations import Activation
from gapsweep.core.names import activation_pair, objective_named
from gapsweep.core.objectives import LINEAR, Objective
from gapsweep.core.setting import Setting
from gapsweep.definitions import Codes


@dataclass(frozen=True)
class Game:
    s1: Activation
    s2: Activation
    V: float
    d: int
    k: int
    width: int
    objective: Objective = LINEAR
    codes: Codes = Setting.codes

    @staticmethod
    def of(setting: Setting) -> Game:
        s1, s2 = activation_pair(setting.activation)
        sizes = setting.law.dim, setting.noise_dim, setting.width
        return Game(s1, s2, float(setting.V), *sizes, objective_named(setting.objective), setting.codes)

    @property
    def smooth(self) -> bool:
        return self.s1.smooth and self.s2.smooth

    @property
    def steepness(self) -> float:
        """The largest slope of a neuron in either network."""
        return self.V * max(self.s1.lipschitz, self.s2.lipschitz)

    @property
    def gentle(self) -> bool:
        """Whether every network is close to a polynomial of low degree."""
        return self.smooth and self.steepness <= 0.5
