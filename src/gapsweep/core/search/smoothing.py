"""Smoother activations whose slopes guide a search. Results are always scored with the real ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from torch import Tensor

from gapsweep.core.activations import RAMP, STEP, Activation, logistic
from gapsweep.core.networks import onto_sphere, project_l1, shrink_l1

CORNER = 0.015
"""How far a generator's ramp is rounded to either side of a kink."""
SHARPNESS = 60
"""The slope, across the whole budget, of the sigmoid that stands for a step."""


@dataclass(frozen=True)
class Smoothing:
    """For an activation whose own slope will do."""

    s: Activation
    V: float

    def guide(self, sharpness: float = SHARPNESS) -> Activation:
        return self.s

    def for_generator(self) -> Activation:
        return self.guide()

    def blurred(self, blur: float) -> Activation:
        """With any kink or jump spread over about `blur`, for a search that sharpens as it goes."""
        return self.guide(4 / blur)

    def project(self, neurons: Tensor) -> Tensor:
        """After a step of ascent."""
        return project_l1(neurons, self.V)

    def confine(self, neurons: Tensor) -> Tensor:
        """After a descent, which leaves the budget only by rounding."""
        return shrink_l1(neurons, self.V)

    def misled(self, gain: Callable[[], Tensor]) -> Tensor | None:
        """Where following the guide gained nothing, if that can happen."""
        return None


class RampSmoothing(Smoothing):
    def for_generator(self) -> Activation:
        """A hidden layer's kinks catch on the noise points and stall the descent."""
        return rounded_ramp(CORNER)

    def blurred(self, blur: float) -> Activation:
        return rounded_ramp(blur)


class StepSmoothing(Smoothing):
    """A step ignores scale, so its guide must not gain by changing it."""

    def guide(self, sharpness: float = SHARPNESS) -> Activation:
        return steep_sigmoid(sharpness / self.V)

    def project(self, neurons: Tensor) -> Tensor:
        return onto_sphere(neurons, self.V)

    confine = project

    def misled(self, gain: Callable[[], Tensor]) -> Tensor | None:
        return ~(gain() > 0)


def smoothing(s: Activation, V: float) -> Smoothing:
    return {RAMP: RampSmoothing, STEP: StepSmoothing}.get(s, Smoothing)(s, V)


@lru_cache
def steep_sigmoid(gain: float) -> Activation:
    return logistic(f"sigmoid × {gain}", gain)


@lru_cache
def rounded_ramp(corner: float) -> Activation:
    """A ramp whose kinks are parabolas, each reaching `corner` to either side."""

    def value(t: Tensor) -> Tensor:
        clipped = t.clamp(-corner, 1 + corner)
        depth = clipped - clipped.clamp(corner, 1 - corner)
        return clipped.addcmul_(depth, depth.abs(), value=-1 / (4 * corner))

    def slope(t: Tensor, _: Tensor) -> Tensor:
        return (0.5 + corner - (t - 0.5).abs_()).div_(2 * corner).clamp_(0, 1)

    return replace(RAMP, name=f"ramp rounded by {corner}", value=value, slope=slope)
