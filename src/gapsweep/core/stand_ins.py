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


def rounded_ramp(t: Tensor) -> Tensor:
    clipped = t.clamp(-CORNER, 1 + CORNER)
    depth = clipped - clipped.clamp(CORNER, 1 - CORNER)
    return clipped.addcmul_(depth, depth.abs(), value=-1 / (4 * CORNER))


ROUNDED_RAMP = replace(
    RAMP,
    name="rounded ramp",
    value=rounded_ramp,
    slope=lambda t, s: (0.5 + CORNER - (t - 0.5).abs_()).div_(2 * CORNER).clamp_(0, 1),
)


def generator_stand_in(s: Activation, V: float) -> Activation:
    """A hidden layer's kinks catch on the noise points and stall the descent, so a ramp is rounded too."""
    return ROUNDED_RAMP if s is RAMP else stand_in(s, V)
