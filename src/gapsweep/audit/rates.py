"""Which cells the solver resolves, and how fast each quantity falls with n and with m."""

from dataclasses import dataclass

import numpy as np

from gapsweep.audit.exponents import fit_exponents
from gapsweep.audit.formulas.closed_forms import COMPLEXITIES
from gapsweep.audit.formulas.measured import Measured, mean, median
from gapsweep.definitions import PLACEBOS, is_resolved, placebo_error

BEND = 0.1
"""A curve within about this share of a power law counts as one, however many replicates there are."""


@dataclass(frozen=True)
class Quantity:
    variable: str
    power: int
    """2 fits the root mean square over replicates, and 1 the mean."""
    error: str | None = None
    placebo: str | None = None


QUANTITIES = {
    "gap_nm": Quantity("gap_nm", 2, "solver_error"),
    "gap_n": Quantity("gap_n", 2, "solver_error_n"),
    "excess_risk": Quantity("excess_risk", 2, "solver_error"),
    "fitted_gap": Quantity("fitted_gap", 2, "solver_error"),
    "deviation_x": Quantity("deviation_x", 1),
    "deviation_z": Quantity("deviation_z", 1),
    **{name: Quantity(f"{name}_sample", 1) for name in COMPLEXITIES},
}


DEEP_QUANTITIES = {name: Quantity(name, 2, placebo=placebo) for name, placebo in PLACEBOS.items()} | {
    name: QUANTITIES[name] for name in ("deviation_x", "rademacher_d", "rademacher_g", "rademacher_dg")
}


def resolved(grid: Measured, quantity: Quantity) -> np.ndarray:
    error = median(grid[quantity.error]) if quantity.error else 0
    if quantity.placebo:
        error = placebo_error(grid[quantity.placebo])[..., None]
    return is_resolved(np.sqrt(mean(grid[quantity.variable] ** 2)), error)


def rates(grid: Measured, quantity: Quantity, axis: str) -> dict[str, np.ndarray]:
    """The exponent along `axis`, its interval and the cells used, by the suffix of the stored variable."""
    position = grid.dims.index(axis)
    if axis not in grid.dataset[quantity.variable].dims:
        nothing, none = np.asarray(np.nan), np.asarray(0)
        return {
            "": nothing,
            "_lower": nothing,
            "_upper": nothing,
            "_points": none,
            "_unresolved": none,
            "_bent": none > 0,
        }

    values, keep = grid[quantity.variable], resolved(grid, quantity)
    series = np.moveaxis(np.where(keep, np.abs(values) ** quantity.power, np.nan), position, -2)
    fit = fit_exponents(grid[axis].ravel(), series.reshape(-1, *series.shape[-2:]), BEND * quantity.power)
    unresolved = (~keep & ~np.isnan(mean(values))).sum(position, keepdims=True)
    return {
        "": fit.value.reshape(unresolved.shape) / quantity.power,
        "_lower": fit.lower.reshape(unresolved.shape) / quantity.power,
        "_upper": fit.upper.reshape(unresolved.shape) / quantity.power,
        "_points": fit.points.reshape(unresolved.shape),
        "_unresolved": unresolved,
        "_bent": fit.bent.reshape(unresolved.shape),
    }
