"""The activations. Entries use tensor methods only, so that importing this module needs no torch."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # A dataclass evaluates its fields' annotations, which would resolve a lazy import.
    from torch import Tensor


@dataclass(frozen=True)
class Activation:
    """A function s from the reals to [0, 1], with the constants that searches and bounds need."""

    value: Callable[[Tensor], Tensor]
    slope: Callable[[Tensor, Tensor], Tensor]
    """s'(t), given t and s(t)."""
    lipschitz: float
    curvature: float = 0.0
    """The supremum of |s''| away from the kinks."""
    kinks: tuple[float, ...] = ()
    strip: float = 0.0
    """s is analytic, with |s| <= 2, wherever |Im t| <= strip."""

    # For a user's activation, the rest is filled in when it is loaded.
    name: str = ""
    peak: Callable[[float], float] = lambda V: 1.0
    """The supremum of s on [-V, V]."""
    at_zero: float = 0.0
    odd: bool = False
    """Whether s - s(0) is odd."""
    monotone: bool = False
    cubic: float = 0.0
    """η / (V λ³) in the small-λ lower bound [L8]."""
    cubic_range: Callable[[float], float] = lambda V: -1.0
    """The largest λ for which that bound holds."""
    crossings: Callable[[int], float] = lambda units: math.inf
    """How often a network of so many units can cross a level on a line, for [B6]."""

    @property
    def smooth(self) -> bool:
        return self.strip > 0


def sigmoid(t: Tensor) -> Tensor:
    """torch rounds a tensor's last few elements differently, which would tie a fit to its batch."""
    size = t.numel()
    if size % 32 == 0:
        return t.contiguous().sigmoid()
    whole = t.new_zeros(size + -size % 32)
    whole[:size] = t.flatten()
    return whole.sigmoid_()[:size].view(t.shape)


def logistic(name: str, gain: float) -> Activation:
    """The activation sg(gain · t)."""
    return Activation(
        name=name,
        value=lambda t: sigmoid(t if gain == 1 else gain * t),
        slope=lambda t, s: s.addcmul(s, s, value=-1) if gain == 1 else s.addcmul(s, s, value=-1).mul_(gain),
        peak=lambda V: 1 / (1 + math.exp(-gain * V)),
        at_zero=0.5,
        lipschitz=gain / 4,
        odd=True,
        monotone=True,
        curvature=gain**2 / (6 * math.sqrt(3)),
        strip=5 * math.pi / 6 / gain,
        cubic=4 / 3,
        cubic_range=lambda V: gain / 4 * V * V,
        crossings=lambda units: 2 ** min(units, 64) - 1,  # the zeros of a sum of exponentials
    )


RAMP = Activation(
    name="ramp",
    value=lambda t: t.clamp(0, 1),
    slope=lambda t, s: s.frac().sign_(),
    peak=lambda V: min(V, 1.0),
    at_zero=0.0,
    lipschitz=1.0,
    odd=False,
    monotone=True,
    kinks=(0, 1),
    cubic_range=lambda V: 1.0 if V >= 1 else -1.0,
    crossings=lambda units: 2 * units + 1,
)
STEP = Activation(
    name="step",
    value=lambda t: t.sign().clamp_(min=0),
    slope=lambda t, s: t.new_zeros(t.shape),
    peak=lambda V: 1.0,
    at_zero=0.0,
    lipschitz=math.inf,
    odd=False,
    monotone=True,
    kinks=(0,),
    cubic_range=RAMP.cubic_range,
    crossings=lambda units: units,
)
SINE = Activation(
    name="sine",
    value=lambda t: t.sin().add_(1).mul_(0.5),
    slope=lambda t, s: t.cos().mul_(0.5),
    peak=lambda V: (1 + math.sin(min(V, math.pi / 2))) / 2,
    at_zero=0.5,
    lipschitz=0.5,
    odd=True,
    monotone=False,
    curvature=0.5,
    strip=math.acosh(3),
    cubic=2 / 3,
    cubic_range=lambda V: 0.5 * V * V,
)

ACTIVATIONS = {s.name: s for s in (logistic("sigmoid", 1), logistic("tanh", 2), RAMP, SINE, STEP)}
