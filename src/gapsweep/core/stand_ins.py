"""Smoother activations whose gradients guide a search. Results are always scored with the real ones."""

from dataclasses import replace
from functools import lru_cache

from torch import Tensor

from gapsweep.core.activations import RAMP, STEP, Activation, logistic

CORNER = 0.015


@lru_cache
def stand_in(s: Activation, V: float, sharpness: float = 60) -> Activation:
    """s itself, or a sharpened sigmoid for step, which has no slope."""
    return logistic(f"sigmoid × {sharpness / V}", sharpness / V) if s is STEP else s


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


def blurred(s: Activation, V: float, blur: float) -> Activation:
    """s with its kinks or its jump spread over about `blur`, for a search that sharpens as it goes."""
    return rounded_ramp(blur) if s is RAMP else stand_in(s, V, 4 / blur)


def generator_stand_in(s: Activation, V: float) -> Activation:
    """A hidden layer's kinks catch on the noise points and stall the descent, so a ramp is rounded too."""
    return rounded_ramp(CORNER) if s is RAMP else stand_in(s, V)
