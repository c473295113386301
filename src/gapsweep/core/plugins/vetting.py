"""Checks on a user's activation or objective, on whose stated constants proved bounds rest."""

import decimal
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.objectives import Curve, Objective
from gapsweep.core.plugins import loading
from gapsweep.core.setting import LARGEST_V
from gapsweep.errors import InputError

ROUNDING = 1e-12


def line(reach: float, spacing: float) -> Tensor:
    steps = math.ceil(reach / spacing)
    return torch.arange(-steps, steps + 1, dtype=torch.float64) * (reach / steps)


@cache
def preactivations() -> Tensor:
    """All that a neuron can meet: finely near 0, and coarsely out to V², where a generator can take it."""
    far = line(LARGEST_V**2, 2**-4)
    return torch.cat([far[far < -LARGEST_V], line(LARGEST_V, 2**-10), far[far > LARGEST_V]])


def require(holds: Tensor, t: Tensor, complaint: str) -> None:
    """Name the failure nearest to 0."""
    if not holds.all():
        failures = t[: len(holds)][~holds]
        raise InputError(f"{complaint} at {failures[failures.abs().argmin()]:.4g}")


def require_covers(name: str, stated: float, found: Tensor) -> None:
    if not found.max() <= stated * (1 + 1e-9) + ROUNDING < math.inf:
        least = decimal.Context(prec=4, rounding=decimal.ROUND_CEILING).create_decimal(found.max().item())
        raise InputError(f"{name} is stated as {stated:.6g}; it must be finite and at least {least}")


def check_elementwise(name: str, function: Callable[[Tensor], Tensor], t: Tensor) -> None:
    """The solver passes tensors of any shape, in either precision, and goes on using them."""
    points = t[torch.linspace(0, len(t) - 1, 24).long()].clamp(-2, 2) * torch.linspace(0, 1, 24)
    for dtype in (torch.float64, torch.float32):
        given = points.to(dtype).reshape(2, 3, 4).clone()
        result = function(given)
        if not isinstance(result, Tensor) or (result.shape, result.dtype) != (given.shape, dtype):
            raise InputError(f"{name} must return a tensor with the shape and dtype of its argument")
        if not given.flatten().equal(points.to(dtype)):
            raise InputError(f"{name} must not change its argument in place")
        singly = torch.cat([function(point) for point in given.flatten().split(1)])
        if not result.flatten().allclose(singly, atol=1e-6, equal_nan=True):
            raise InputError(f"{name} must act on each element alone, with no randomness")


def check_slope(
    name: str, value: Callable[[Tensor], Tensor], slope: Callable[[Tensor], Tensor], t: Tensor
) -> None:
    check_elementwise(f"{name}value", value, t)
    check_elementwise(f"{name}slope", slope, t)
    values, slopes, step = value(t), slope(t), 2**-20
    require(values.isfinite() & slopes.isfinite(), t, f"{name}value or slope is not finite")
    difference = (value(t + step) - value(t - step)) / (2 * step)
    tolerance = 1e-5 * (1 + slopes.abs()) + 1e-8 * values.abs()
    require((difference - slopes).abs() <= tolerance, t, f"{name}slope is not the derivative of value")


@cache
def own_activation(name: str) -> Activation:
    """The user's activation, checked, with the facts that need no stating filled in."""
    s = loading.load(name)
    with loading.blamed_on(name):
        if not isinstance(s, Activation):
            raise InputError(f"it must be a gapsweep.Activation, and is a {type(s).__name__}")
        t = preactivations()
        check_smoothness(s, t)
        values = s.value(t)
        require((values >= 0) & (values <= 1), t, "value must lie in [0, 1], and leaves it")
        if values.min() == values.max():
            raise InputError("value is constant")
        if s.strip:
            check_strip(s)
    at_zero = values[len(t) // 2].item()
    return replace(
        s,
        name=name,
        peak=cache(lambda V: s.value(line(V, V / 2**16)).max().item()),
        at_zero=at_zero,
        odd=bool((values + values.flip(0) - 2 * at_zero).abs().max() <= ROUNDING),
        monotone=bool((values.cummax(0).values - values).max() <= ROUNDING),
        kinks=tuple(s.kinks),
        cubic_range=lambda V: -1.0,  # [L8] and [B6] are known for the built-in activations only.
        crossings=lambda units: math.inf,
    )


def check_smoothness(s: Activation, t: Tensor) -> None:
    def slope(t: Tensor) -> Tensor:
        return s.slope(t, s.value(t))

    kinks, beside = t.new_tensor(sorted(s.kinks)), 2**-19
    t = t[((t[:, None] - kinks).abs() > 2 * beside).all(1)]
    t = torch.cat([t, kinks - beside, kinks + beside]).sort().values
    check_slope("", s.value, slope, t)
    values, slopes, spacing = s.value(t), slope(t), t.diff()
    require_covers("lipschitz", s.lipschitz, slopes.abs())
    across_kink = torch.searchsorted(kinks, t).diff() > 0
    turns = slopes.diff().abs()
    require_covers("curvature (or list a corner under kinks)", s.curvature, (turns / spacing)[~across_kink])
    # Branch and bound allows a turn of `lipschitz` at a kink, and binning one of 2.
    allowed = min(s.lipschitz, 2) + s.curvature * spacing + ROUNDING
    require(
        ~across_kink | (turns <= allowed),
        t,
        "slope may jump by at most lipschitz and at most 2, but jumps more",
    )
    # Between neighbours, the trapezoid rule errs by no more than this unless value jumps.
    missed = (values.diff() - spacing * (slopes[1:] + slopes[:-1]) / 2).abs()
    bends = s.curvature * spacing / 4 + turns * across_kink
    require(missed <= spacing * bends + ROUNDING, t, "value must be continuous, and jumps")


def check_strip(s: Activation) -> None:
    """Compression relies on Chebyshev coefficients below 4 ρ^(−k), on every interval, as `strip` implies."""
    if s.kinks or not 0 < s.strip < math.inf:
        raise InputError("strip must be a positive number, and 0 if there are kinks")
    count = 2048
    angles = torch.arange(2 * count, dtype=torch.float64) * (math.pi / count)
    for half in (2.0**power for power in range(-2, 7)):
        centres = half * line(8, 0.5)[:, None]
        coefficients = torch.fft.rfft(s.value(centres + half * angles.cos())).abs()[:, : count // 2] / count
        decay = (-math.asinh(s.strip / half) * torch.arange(count // 2, dtype=torch.float64)).exp()
        # The transform folds degree 2·count − k onto k, and that is never the larger of the two.
        if (coefficients > 4 * decay * (1 + decay[-1] ** 2 * 2) + ROUNDING).any():
            raise InputError(
                f"value is not analytic and at most 2 in size within {s.strip:g} of the real line; "
                "lower strip, or leave it out"
            )


@cache
def own_objective(name: str) -> Objective:
    """The user's objective. `check_objective` checks it for a given V."""
    objective = loading.load(name)
    if not isinstance(objective, Objective):
        raise InputError(f"{name}: it must be a gapsweep.Objective, and is a {type(objective).__name__}")
    if not all(isinstance(curve, Curve) for curve in curves(objective).values()):
        raise InputError(f"{name}: real, generated and reward must each be a gapsweep.Curve")
    return replace(objective, name=name, equation=str(objective.equation))


def curves(objective: Objective) -> dict[str, Curve]:
    return {"real": objective.real, "generated": objective.generated, "reward": objective.reward}


def check_objective(objective: Objective, V: float) -> None:
    """On [−V, V], which holds every value of a discriminator and of a generator."""
    t = line(V, V / 2**14)
    with loading.blamed_on(objective.name):
        for name, curve in curves(objective).items():
            check_slope(f"{name}.", curve.value, curve.slope, t)
            values, slopes = curve.value(t), curve.slope(t)
            rises = (values.diff().abs() - ROUNDING * (1 + values[1:].abs())) / t.diff()
            require_covers(f"{name}.lipschitz({V:g})", curve.lipschitz(V), torch.cat([slopes.abs(), rises]))
            rounding = ROUNDING * (1 + slopes.abs())
            require(
                slopes * slopes[slopes.abs().argmax()].sign() >= -rounding,
                t,
                f"{name} must be monotone, and turns",
            )
            if objective.concave and name != "reward":
                require(slopes.diff() <= rounding[1:], t, f"concave is stated, but {name} is convex")
        matched = objective.real.value(t) + objective.generated.value(t) + objective.shift
        require(
            matched <= objective.floor + 1e-9 * (1 + objective.real.value(t).abs()),
            t,
            "real + generated must peak at 0, where a discriminator rests when the laws match, but is larger",
        )


def audited(objective: Objective, V: float) -> str:
    """What sweep.nc takes from an objective, besides the results."""
    return repr([objective.equation, *(float(curve.lipschitz(V)) for curve in curves(objective).values())])


def behaviour(plugin: Activation | Objective) -> str:
    """All that a result depends on. It changes with any edit that moves a value, in whichever file."""
    if isinstance(plugin, Activation):
        values = [plugin.value(preactivations())]
        stated: list[object] = [
            *map(float, (plugin.lipschitz, plugin.curvature, plugin.strip, *plugin.kinks))
        ]
    else:
        with loading.blamed_on(plugin.name):
            values = [curve.value(line(LARGEST_V, 2**-10)) for curve in curves(plugin).values()]
        stated = [plugin.concave, plugin.informative, float(plugin.shift)]
    # Weighted sums, rounded, agree between machines whose last digits differ.
    sums = [
        v.atan().nan_to_num(2) @ (torch.arange(len(v), dtype=v.dtype) * pace).cos()
        for v in values
        for pace in (0, 1e-3, 1)
    ]
    return repr([stated, [round(total.item(), 7) + 0 for total in sums]])
