"""What the stored measurements prove: a bracket for each gap, deviation and complexity."""

import numpy as np
from scipy import special

from gapsweep.audit.formulas.brackets import Bracket
from gapsweep.audit.formulas.measured import count, mean
from gapsweep.audit.formulas.scope import Scope
from gapsweep.core.activations import ACTIVATIONS

SIGNIFICANCE = 0.01
"""The chance, at most, that a true claim is accused in any cell of a study."""

SEARCH_TOLERANCE = 1e-6
"""How far the one-dimensional searches may be from exact."""


def gap(scope: Scope, sizes: str) -> Bracket:
    grid = scope.grid
    return Bracket(
        grid[f"d_{sizes}_lower"] - grid["d_population_upper"],
        grid[f"gap_{sizes}"],
        grid[f"d_{sizes}_upper"] - grid["d_population_lower"],
    )


def headroom(scope: Scope, name: str) -> np.ndarray:
    """How far a supremum may lie above its attained value."""
    return scope.grid[f"{name}_upper"] - scope.grid[name]


def for_infogan(scope: Scope, allowance: np.ndarray) -> np.ndarray:
    return np.where(scope.grid.of_objective(lambda objective: objective.informative) > 0, allowance, 0)


def reward_headroom(scope: Scope) -> np.ndarray:
    """How far a better auxiliary network could lower F(Ĝ). At best it would guess every code exactly."""
    grid, codes = scope.grid, scope.grid.codes
    return for_infogan(scope, grid["lam"] * np.maximum(codes.ceiling - grid["generator_mean"], 0))


def excess_risk(scope: Scope) -> Bracket:
    grid, value = scope.grid, scope.grid["excess_risk"]
    low = value - headroom(scope, "d_population") - reward_headroom(scope)
    high = value + headroom(scope, "fit_distance") + grid["d_population"] - grid["d_population_lower"]
    return Bracket(np.maximum(low, 0), value, high)


def fitted_gap(scope: Scope) -> Bracket:
    grid, value = scope.grid, scope.grid["fitted_gap"]
    low = value - headroom(scope, "fit_distance") - for_infogan(scope, grid["d_nm"] - grid["d_nm_lower"])
    return Bracket(low, value, value + headroom(scope, "d_nm") + reward_headroom(scope))


def suboptimality(scope: Scope) -> Bracket:
    """How far a fit is from minimising its own objective."""
    high = scope.grid["d_nm_upper"] - scope.grid["d_nm_lower"]
    return Bracket(0 * high, np.minimum(scope.grid["solver_error"], high), high)


def deviation(scope: Scope, name: str) -> Bracket:
    grid = scope.grid
    return Bracket(grid[f"{name}_lower"], grid[name], grid[f"{name}_upper"])


def complexity(scope: Scope, name: str) -> Bracket:
    """A complexity as a right side uses it: the Monte Carlo estimate between its closed-form limits."""
    return Bracket(scope.value(f"{name}_lower"), scope.grid[name], scope.value(f"{name}_upper"))


def discriminator_complexity_at_m(scope: Scope) -> Bracket:
    """R_m(𝒟), which is measured only where m is also one of the study's n."""
    grid, measured = scope.grid, scope.grid.dataset["rademacher_d"]
    at_m = measured.reindex(n=grid.dataset["m"].values).rename(n="m")
    at_size_m = Scope(scope.symbols, grid, scope.delta, scope.constants, {"n": scope.lookup("m")})
    low = at_size_m.value("rademacher_d_lower")
    value = grid.aligned(at_m.variable)
    return Bracket(low, np.where(np.isnan(value), low, value), at_size_m.value("rademacher_d_upper"))


def is_searched_exactly(scope: Scope, name: str) -> np.ndarray:
    """Where the attained suprema behind this complexity are the true ones."""
    grid, family = scope.grid, name.split("_")[1]
    on_a_line = {"d": grid.d == 1, "g": grid.k == 1, "dg": False}[family]
    built_in = grid.of_activation(2 if family == "g" else 1, lambda s: s.name in ACTIVATIONS)
    return on_a_line & (built_in > 0)


def sample_complexity(scope: Scope, name: str) -> Bracket:
    """The mean supremum over one replicate's sign vectors."""
    value = scope.grid[f"{name}_sample"]
    high = np.where(is_searched_exactly(scope, name), value + SEARCH_TOLERANCE, scope.value("2 * V"))
    return Bracket(value, value, high)


def margin(stderr: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """The half-width of one-sided Student limits that hold in all cells at once, by Bonferroni."""
    cells = max(1, int(np.count_nonzero(~np.isnan(stderr))))
    # A few draws that happen to tie say nothing about their spread.
    return np.where(stderr > 0, -special.stdtrit(freedom, SIGNIFICANCE / cells) * stderr, np.inf)


def confidence_limits(values: np.ndarray) -> Bracket:
    centre, freedom = mean(values), count(values) - 1
    with np.errstate(invalid="ignore"):
        half_width = margin(np.sqrt(mean((values - centre) ** 2) / freedom), freedom)
    return Bracket(centre - half_width, centre, centre + half_width)


def expected_complexity(scope: Scope, name: str) -> Bracket:
    """A complexity as a left side: confidence limits about its Monte Carlo estimate."""
    grid, value = scope.grid, scope.grid[name]
    replicates = count(grid[f"{name}_sample"])
    freedom = np.where(replicates > 1, replicates, grid.dataset.attrs["rademacher_draws"]) - 1
    half_width = margin(grid[f"{name}_stderr"], freedom)
    low, high = value - half_width, value + half_width
    # Where the search may have missed the supremum, only a theorem can cap it.
    capped = np.maximum(high, scope.value(f"{name}_upper"))
    return Bracket(low, value, np.where(is_searched_exactly(scope, name), high + SEARCH_TOLERANCE, capped))


def expected_deviation(scope: Scope, name: str) -> Bracket:
    values = deviation(scope, name)
    return Bracket(confidence_limits(values.low).low, mean(values.value), confidence_limits(values.high).high)
