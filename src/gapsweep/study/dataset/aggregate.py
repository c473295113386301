"""From the store to the measured dataset. Whatever is not stored yet is NaN."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from gapsweep.core import laws
from gapsweep.core.laws import Law
from gapsweep.core.names import activation_pair, objective_named
from gapsweep.core.search.line import ExactLine
from gapsweep.core.search.neurons import Provable
from gapsweep.core.search.select import search_for
from gapsweep.privacy import without_rows
from gapsweep.study.dataset import variables
from gapsweep.study.dataset.best_generator import best_generators
from gapsweep.study.dataset.errors import gap_errors
from gapsweep.study.dataset.exhibits import exhibits
from gapsweep.study.dataset.layout import (
    Arrays,
    arranged,
    attributes,
    coordinates,
    mean_and_stderr,
    objective_labels,
)
from gapsweep.study.dataset.stored import SAMPLE_FITS, StoredArrays
from gapsweep.study.store.work import KINDS, SETTING_AXES
from gapsweep.study.study import Study

LOOSE = 0.01
"""A proved bound this far above a fit's value leaves its supremum an estimate."""


def aggregate(study: Study, law: Law, failures: Sequence[str] = ()) -> xr.Dataset:
    config, grid = study.config, study.config.grid
    tables = {kind: StoredArrays(study, kind) for kind in KINDS if not KINDS[kind].deep}
    lam = xr.DataArray(grid.lam, dims="lam")
    arrays, crossings = best_generators(study, tables["population"], tables["fit"])
    arrays |= gaps(tables["fit"], arrays, lam)
    arrays |= gap_errors(study, tables["population"], tables["fit"], arrays)
    gap = arrays.pop("frank_wolfe_gap_population")
    arrays |= by_objective(study, tables["fit"], gap, arrays["generator_mean_population"])
    arrays |= measurements(tables)
    # A discriminator's kinks and steps lie on the rows of its sample.
    if config.data.is_public and "critic_hidden" in tables["fit"].arrays:
        arrays |= discriminators(tables["fit"])
    if config.trainer == "alternating":
        arrays |= alternating_errors(tables["alternating"], arrays, lam)
    arrays |= {"data_mean_population": xr.DataArray(law.mean), "data_sd_population": xr.DataArray(law.sd)}
    shown = exhibits(study, law, arrays["hidden_population"].values, arrays["output_population"].values)
    dataset = xr.Dataset(
        arrays | {str(name): array for name, array in shown.data_vars.items()},
        coords=coordinates(study),
        attrs=attributes(study, [*failures, *crossings])
        | {
            "cpu_seconds": sum(table.cpu_seconds for table in tables.values()),
            "rademacher_draws": max(
                tables[kind].get(name, "draw").sizes["draw"] for name, kind in variables.COMPLEXITIES.items()
            ),
        },
    )
    if isinstance(law, laws.FiniteLaw) and not config.data.is_public:
        dataset = without_rows(dataset, law.points)
    return arranged(study, dataset, variables.long_name)


def risk(table: StoredArrays, lam: xr.DataArray) -> xr.DataArray:
    """F(Ĝ), each generator's objective on the population."""
    return table.get("population_distance") - lam * table.get("population_mean")


def gaps(fits: StoredArrays, population: Arrays, lam: xr.DataArray) -> Arrays:
    d_population = population["d_population"]
    arrays: Arrays = {}
    for suffix, m in SAMPLE_FITS.items():
        name = suffix or "_nm"
        part = {key: fits.get(key).isel(m=m) for key in ("value", "lower", "upper", "hidden", "output")}
        arrays |= {
            f"d{name}": part["value"],
            f"d{name}_lower": part["lower"],
            f"d{name}_upper": part["upper"],
            f"gap{name}": part["value"] - d_population,
            f"hidden{suffix}": part["hidden"],
            f"output{suffix}": part["output"],
        }
    both = {"m": SAMPLE_FITS[""]}
    on_population = risk(fits, lam).isel(both)
    return arrays | {
        "excess_risk": on_population - d_population,
        "fitted_gap": arrays["d_nm"] - on_population,
        "fit_distance": fits.get("population_distance").isel(both),
        "fit_distance_upper": fits.get("population_distance_upper").isel(both),
        "generator_mean": fits.get("population_mean").isel(both),
        # Every fit on a sample stores the same mean, so any one that is finished will do.
        "data_mean": fits.get("data_mean").reduce(np.fmax.reduce, (*SETTING_AXES, "lam", "m")),
    }


def discriminators(fits: StoredArrays) -> Arrays:
    parts = {"hidden": fits.get("critic_hidden"), "output": fits.get("critic_output").squeeze("critic_score")}
    return {
        f"discriminator_{part}{suffix}": weights.isel(m=m)
        for part, weights in parts.items()
        for suffix, m in SAMPLE_FITS.items()
    }


def by_objective(study: Study, fits: StoredArrays, gap: xr.DataArray, reward: xr.DataArray) -> Arrays:
    """What describes the objectives, and what only some have. `gap` and `reward` are the population's."""
    grid, d = study.config.grid, study.data.dim
    objectives = [objective_named(name) for name in grid.objectives]
    # Branch and bound needs a Lipschitz neuron, and bounds a network only through a Frank-Wolfe gap.
    searches = (search_for(activation_pair(name)[0], 1.0, d) for name in grid.activation)
    searchable = [isinstance(search, Provable | ExactLine) for search in searches]
    proved = np.outer(searchable, [objective.concave for objective in objectives])
    width = (fits.get("upper") - fits.get("value")).isel(m=SAMPLE_FITS[""])
    loose = (width > LOOSE).any([dim for dim in width.dims if dim not in ("activation", "objective")])
    proved &= ~loose.transpose("activation", "objective").values
    arrays = objective_labels(study) | {
        "supremum": xr.DataArray(np.where(proved, "proved", "estimate"), dims=("activation", "objective")),
    }

    def of_each_fit(name: str, key: str) -> Arrays:
        return {name + suffix: fits.get(key).isel(m=m) for suffix, m in SAMPLE_FITS.items()}

    if not all(objective.linear for objective in objectives):
        arrays |= of_each_fit("frank_wolfe_gap", "frank_wolfe_gap") | {"frank_wolfe_gap_population": gap}
    if study.informative:
        informative = xr.DataArray([objective.informative for objective in objectives], dims="objective")
        rewards = of_each_fit("information", "mean") | {"information_population": reward}
        arrays |= {name: values.where(informative) for name, values in rewards.items()}
    return arrays


def alternating_errors(adam: StoredArrays, accurate: Arrays, lam: xr.DataArray) -> Arrays:
    excess = risk(adam, lam) - accurate["d_population"]
    optimisation = adam.get("value") - accurate["d_nm"]
    return {
        "alternating_value": adam.get("value"),
        "alternating_loss": adam.get("last_loss"),
        "alternating_excess_risk": excess,
        "optimisation_error": optimisation,
        "sampling_error": excess - optimisation,
        "hidden_alternating": adam.get("hidden"),
        "output_alternating": adam.get("output"),
    }


def measurements(tables: dict[str, StoredArrays]) -> Arrays:
    law = tables["law"]
    arrays = {key: law.get(key) for key in variables.LAW_KEYS}
    for key in ("critical_lam_lower", "critical_lam_upper"):
        arrays[key] = law.get(key).where(law.get("critical_lam_exists") != 0, np.inf)
    for kind, keys in variables.DEVIATIONS.items():
        arrays |= {key: tables[kind].get(key) for key in keys}
    for name, kind in variables.COMPLEXITIES.items():
        draws = tables[kind].get(name, "draw")
        if name.startswith("rademacher_g"):  # one neuron attains it, whatever the width
            draws = draws.reduce(np.fmax.reduce, "width")
        arrays |= complexity(name, draws)
    return arrays


def complexity(name: str, draws: xr.DataArray) -> Arrays:
    """The standard error is that of the replicates' means, or with one replicate that of its sign vectors."""
    sample, within = mean_and_stderr(draws, "draw")
    mean, between = mean_and_stderr(sample, "replicate")
    stderr = between.fillna(within.reduce(np.fmax.reduce, "replicate"))
    return {name: mean, f"{name}_stderr": stderr, f"{name}_sample": sample}
