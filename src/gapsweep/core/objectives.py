"""The objectives, each of the form min_G max_u P α(u(x)) + Q β(u(G(z))) − λ · reward(G). Needs no torch."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from typing import TYPE_CHECKING

lazy import torch

from gapsweep.core.activations import sigmoid

if TYPE_CHECKING:  # A dataclass evaluates its fields' annotations, which would resolve a lazy import.
    from torch import Tensor

    from gapsweep.core.points import Points


@dataclass(frozen=True)
class Curve:
    """A smooth monotone function of one number."""

    value: Callable[[Tensor], Tensor]
    slope: Callable[[Tensor], Tensor]
    lipschitz: Callable[[float], float]
    """The largest |slope| on [−V, V]."""

    def bend(self, t: Tensor) -> Tensor:
        """The second derivative, near enough to steer Newton's method."""
        return (self.slope(t + 1e-5) - self.slope(t - 1e-5)) / 2e-5

    def mean(self, points: Points) -> Tensor:
        """Σ w avg(curve(x)), as (B,)."""
        return (self.value(points.x).mean(2) * points.w).sum(1)

    def mirrored(self) -> Curve:
        return Curve(lambda t: self.value(-t), lambda t: -self.slope(-t), self.lipschitz)

    def taken_from(self, level: float) -> Curve:
        return Curve(lambda t: level - self.value(t), lambda t: -self.slope(t), self.lipschitz)


class Kind(Enum):
    """What the best discriminator is, and so how it is found."""

    LINEAR = "one neuron"
    CONCAVE = "a network at the one maximum"
    NONCONCAVE = "a network at one of many maxima"


@dataclass(frozen=True)
class Objective:
    name: str
    equation: str
    """The paper's number, or any short description."""
    real: Curve
    """α."""
    generated: Curve
    """β."""
    reward: Curve
    """γ, for the reward Q avg γ(G(z))."""
    concave: bool
    """Whether α and β are both concave. The Frank-Wolfe gap then bounds the inner maximum's error."""
    informative: bool = False
    """Whether the reward is InfoGAN's L_I instead."""
    shift: float = 0.0
    """A constant added to the value."""

    @property
    def linear(self) -> bool:
        return self is LINEAR

    @property
    def kind(self) -> Kind:
        return Kind.LINEAR if self is LINEAR else Kind.CONCAVE if self.concave else Kind.NONCONCAVE

    @property
    def floor(self) -> float:
        """What the discriminator attains with u = 0, and so the inner maximum when the two laws match."""
        zero = torch.zeros(1, dtype=torch.float64)
        return (self.real.value(zero) + self.generated.value(zero)).item() + self.shift

    @property
    def rewarded(self) -> bool:
        return self.informative or self.reward is not ZERO

    def without_reward(self) -> Objective:
        """What is searched at λ = 0, so that objectives that differ only in their reward agree there."""
        return self if self.linear else replace(self, reward=ZERO, informative=False)


def sg(t: float) -> float:
    return 1 / (1 + math.exp(-t))


IDENTITY = Curve(lambda t: t, lambda t: t.new_ones(t.shape), lambda V: 1.0)
ZERO = Curve(lambda t: 0 * t, lambda t: 0 * t, lambda V: 0.0)
LN_SIGMOID = Curve(lambda t: sigmoid(t).log(), lambda t: sigmoid(-t), sg)
MEASURING_FUNCTIONS = {
    "ln": (LN_SIGMOID, math.log(0.5)),
    "identity": (Curve(sigmoid, lambda t: sigmoid(t) * sigmoid(-t), lambda V: 1 / 4), 0.5),
    "sqrt": (
        Curve(lambda t: sigmoid(t).sqrt(), lambda t: sigmoid(t).sqrt() * sigmoid(-t) / 2, lambda V: 27**-0.5),
        math.sqrt(0.5),
    ),
}
"""φ ∘ sg, and φ(1/2)."""


def goodfellow(name: str, equation: str, reward: Curve, informative: bool = False) -> Objective:
    return Objective(name, equation, LN_SIGMOID, LN_SIGMOID.mirrored(), reward, True, informative)


def measured(equation: int, phi: str) -> Objective:
    curve, at_half = MEASURING_FUNCTIONS[phi]
    name = ("phi" if equation == 5 else "phi6") + ("" if phi == "ln" else f"/{phi}")
    shift = 0 if equation == 5 else -2 * at_half
    return Objective(
        name, f"({equation}) with φ = {phi}", curve, curve.taken_from(1), curve, False, shift=shift
    )


LINEAR = Objective("linear", "(7)", IDENTITY, IDENTITY.mirrored(), IDENTITY, True)
OBJECTIVES = {
    objective.name: objective
    for objective in (
        LINEAR,
        goodfellow("vanilla", "(1)", ZERO),
        goodfellow("infogan", "(3)", ZERO, informative=True),
        goodfellow("log", "(4)", LN_SIGMOID),
        *(measured(equation, phi) for equation in (5, 6) for phi in MEASURING_FUNCTIONS),
    )
}
