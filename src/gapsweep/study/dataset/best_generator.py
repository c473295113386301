"""The value of (7): the least that any stored generator attains, whichever λ or sample it was fitted to."""

import numpy as np
import xarray as xr

from gapsweep.core.proofs.crossing import SEARCH_PRECISION, check_order
from gapsweep.study.dataset.stored import StoredArrays
from gapsweep.study.store.work import Series
from gapsweep.study.study import Study

MARGIN = 1e-12
"""A λ keeps its own generator unless another is better by more than rounding."""
TAKEN = {
    "population_distance": "distance_population",
    "population_mean": "generator_mean_population",
    "population_gap": "frank_wolfe_gap_population",
    "hidden": "hidden_population",
    "output": "output_population",
}


def best_generators(
    study: Study, populations: StoredArrays, fits: StoredArrays
) -> tuple[dict[str, xr.DataArray], list[str]]:
    """The population's variables, and a sentence for each bracket that a fit crosses."""
    grid = study.config.grid
    keys = (*TAKEN, "population_distance_upper")
    own = {key: populations.get(key) for key in keys}
    rivals = {key: fits.get(key) for key in keys}
    best = {key: own[key].copy() for key in TAKEN}
    value, upper = populations.get("value").copy(), populations.get("upper").copy()
    lower, faults = populations.get("lower"), []
    source = xr.DataArray(np.where(value.isnull(), "", "population fit").astype(object), dims=value.dims)
    for setting in np.ndindex(value.shape[:-1]):
        for pool in (own, rivals):
            distance, distance_upper, mean, gap = (
                pool[f"population_{key}"].values[setting]
                for key in ("distance", "distance_upper", "mean", "gap")
            )
            if np.isnan(distance + gap).all():
                continue
            for index, lam in enumerate(grid.lam):
                cell = (*setting, index)
                objective = distance - lam * mean
                # A generator that beats a proved limit was flattered by its discriminator.
                crossed = objective + gap < lower.values[cell] - SEARCH_PRECISION
                if crossed.any():
                    faults.append(crossing(study, setting, lam, np.argwhere(crossed)[0]))
                    objective = np.where(crossed, np.inf, objective)
                # Without its Frank-Wolfe gap, the generator with the least converged discriminator would win.
                winner = np.unravel_index(np.nanargmin(objective + gap), objective.shape)
                # The stored bound allows for the error of the mean only at the generator's own λ.
                proved = np.fmin.reduce(distance_upper[index] - lam * mean[index], axis=None, initial=np.inf)
                upper.values[cell] = np.minimum(upper.values[cell], proved)
                if objective[winner] + gap[winner] < value.values[cell] - MARGIN:
                    value.values[cell] = objective[winner]
                    source.values[cell] = describe(study, *map(int, winner))
                    for key in TAKEN:
                        best[key].values[cell] = pool[key].values[(*setting, *winner)]
    rivals_gap = best["population_gap"].where(source != "population fit", 0)
    check_order(value.values, upper.values, 0.0, "the population's value")
    arrays = {TAKEN[key]: array for key, array in best.items()} | {
        "d_population": value,
        "d_population_lower": xr.apply_ufunc(np.minimum, lower, value),
        "d_population_upper": xr.apply_ufunc(np.maximum, upper, value),
        "solver_error_population": populations.get("error") + rivals_gap,
        "population_source": source,
    }
    return arrays, faults


def crossing(study: Study, setting: tuple[int, ...], lam: float, rival: np.ndarray) -> str:
    names = (
        values[index] for values, index in zip(study.config.grid.settings.values(), setting, strict=True)
    )
    return (
        f"The {Series('population', *names).describe(lam=lam)} have a proved lower limit that the "
        f"{describe(study, *map(int, rival))} crosses. "
        "That generator is not used, and its excess risk is too low."
    )


def describe(study: Study, lam: int, n: int | None = None, m: int = 0, replicate: int = 0) -> str:
    grid = study.config.grid
    if n is None:
        return f"population fit at lam={grid.lam[lam]:g}"
    noise = f", m={grid.m[m - 1]}" if m else ""
    replicate += study.config.first_replicate
    return f"sample fit at lam={grid.lam[lam]:g}, n={grid.n[n]}{noise}, replicate={replicate}"
