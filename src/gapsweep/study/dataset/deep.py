"""From the store to the measured dataset, for deep networks. A fit that is absent or diverged is NaN."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from gapsweep.core.deep import CURVE_POINTS, OWN, curve_steps
from gapsweep.core.names import objective_named
from gapsweep.study.dataset import variables
from gapsweep.study.dataset.deep_exhibits import exhibits
from gapsweep.study.dataset.layout import (
    Arrays,
    arranged,
    attributes,
    coordinates,
    mean_and_stderr,
    objective_labels,
)
from gapsweep.study.dataset.stored import SAMPLE_FITS, StoredArrays
from gapsweep.study.study import Study

OF_EACH_FIT = {
    "held_out_gap": "the objective of the trained networks on their own samples, less that on the population",
    "held_out_gap_stderr": "standard error of held_out_gap, from the points that stand for the population",
    "held_out_curve": "held_out_gap along training, on fewer points",
    "trained_value": "the objective of the trained networks on their own samples",
    "fitted_gap": "estimate of F̂(Ĝ) − F(Ĝ), by fresh critics",
    "fit_distance": "estimate of the maximum over discriminators on the population, by a fresh critic",
    "sliced_distance": "sliced Wasserstein-1 distance between generated points and the population",
    "sliced_distance_best": "the same for fresh points of the population",
    "sliced_distance_blind": "the same for a generator that gives the population's mean",
    "memorisation": "share of generated points nearer to the training sample than to a fresh one",
    "spectral_d": "product of the spectral norms of the discriminator's weights",
    "spectral_g": "product of the spectral norms of the generator's weights",
    "frobenius_d": "product of the Frobenius norms of the discriminator's weights",
    "frobenius_g": "product of the Frobenius norms of the generator's weights",
    "parameters_d": "number of the discriminator's weights",
    "parameters_g": "number of the generator's weights",
    "diverged": "1 if training or a measurement gave a number that is not finite",
    "weights_key": "names the file in the store that holds the networks",
}
OF_CODES = {
    "information": "L_I of (3) on the noise's law, with the trained auxiliary network",
    "code_accuracy": "share of the categorical codes that the auxiliary network recovers",
    "code_explained": "share of the continuous codes' variance that the auxiliary network recovers",
}
VARIANTS = {"_n": "{}, with the noise's law", "_population": "{}, trained on the whole population"}
LONG_NAMES = variables.LONG_NAMES | {
    "V": "cap on the spectral norm of each of the discriminator's layers",
    "width": "neurons or channels of each hidden layer",
    "depth": "layers of weights in each network",
    "step": "steps of training",
    "d_population": "estimate of (7): the mean of F(G) over generators trained on the whole population",
    "d_nm": "estimate of (8): F̂(Ĝ) by a fresh critic",
    "d_n": "estimate of (9), likewise",
    "gap_nm": "estimate of gap (10), d_nm − d_population",
    "gap_n": "estimate of gap (11), d_n − d_population",
    "gap_placebo": "gap (10) for a generator trained on the whole population, which should be 0",
    "held_out_gap_placebo": "held_out_gap with the population as the sample, which should be 0",
    "fitted_gap_placebo": "fitted_gap with the population as the sample, which should be 0",
    "deviation_x": "estimate of Δ_x, by a fresh critic",
    "critic_range": "range over the population of the critic behind deviation_x",
    "rademacher_d": "estimate of R_n(𝒟), with each network centred on the sample",
    "rademacher_g": "estimate of R_m(𝒢), with each network centred on the sample",
    "rademacher_dg": "estimate of R_m(𝒟∘𝒢), with each network centred on the sample",
    "generator_sample": "samples of the first replicate's generator",
    "generator_sample_population": "samples of the first generator trained on the whole population",
    "code_sample": "that generator's samples, with one code set to code_level",
    **OF_EACH_FIT,
    **OF_CODES,
}
LONG_NAMES |= {
    name + end: words.format(LONG_NAMES[name])
    for name in OF_EACH_FIT | OF_CODES
    for end, words in VARIANTS.items()
}
DERIVED = variables.DERIVED | {"_placebo": "what the critic behind {} scores on unseen points or signs"}
COMPLEXITIES = {"rademacher_d": "data", "rademacher_g": "noise", "rademacher_dg": "noise"}


def long_name(name: str) -> str:
    stem, _, suffix = name.rpartition("_")
    return LONG_NAMES.get(name) or DERIVED[f"_{suffix}"].format(stem)


def sound(table: StoredArrays, key: str) -> xr.DataArray:
    return table.get(key).where(table.get("diverged") == 0)


def of_fits(study: Study, table: StoredArrays) -> Arrays:
    lam = xr.DataArray(study.config.grid.lam, dims="lam")
    value, risk = (
        sound(table, f"{on}distance") - lam * sound(table, f"{on}reward") for on in ("", "population_")
    )
    curve = table.get("held_out_curve", "step").where(table.get("diverged") == 0)
    arrays = {name: sound(table, name) for name in OF_EACH_FIT if name != "held_out_curve"} | {
        "value": value,
        "risk": risk,
        "fitted_gap": value - risk,
        "fit_distance": sound(table, "population_distance"),
        "held_out_curve": curve.isel(step=np.arange(CURVE_POINTS) % curve.sizes["step"]),
        "diverged": table.get("diverged"),
    }
    if study.informative:
        informative = xr.DataArray(
            [objective_named(name).informative for name in study.config.grid.objectives], dims="objective"
        )
        arrays["information"] = sound(table, "population_reward").where(informative)
        arrays |= {name: sound(table, name) for name in ("code_accuracy", "code_explained")}
    return arrays


def aggregate_deep(study: Study, failures: Sequence[str] = ()) -> xr.Dataset:
    tables = {kind: StoredArrays(study, f"deep_{kind}") for kind in ("population", "fit", "data", "noise")}
    whole, fits = of_fits(study, tables["population"]), of_fits(study, tables["fit"])
    d_population = mean_and_stderr(whole["risk"], "replicate")[0]
    arrays = objective_labels(study) | {
        "d_population": d_population,
        "gap_placebo": whole["value"] - d_population,
        "held_out_gap_placebo": whole.pop("held_out_gap"),
        "fitted_gap_placebo": whole.pop("fitted_gap"),
    }
    arrays |= {
        f"{name}_population": values for name, values in whole.items() if name in OF_EACH_FIT | OF_CODES
    }
    for suffix, m in SAMPLE_FITS.items():
        value = fits["value"].isel(m=m)
        arrays |= {f"d{suffix or '_nm'}": value, f"gap{suffix or '_nm'}": value - d_population}
        arrays |= {
            name + suffix: values.isel(m=m) for name, values in fits.items() if name in OF_EACH_FIT | OF_CODES
        }
    arrays |= {
        name: sound(tables["data"], name) for name in ("deviation_x", "deviation_x_placebo", "critic_range")
    }
    for name, kind in COMPLEXITIES.items():
        table = tables[kind]
        arrays[name], arrays[f"{name}_stderr"] = mean_and_stderr(sample := sound(table, name), "replicate")
        arrays |= {f"{name}_sample": sample, f"{name}_placebo": sound(table, f"{name}_placebo")}
    dataset = xr.Dataset(
        arrays,
        coords=coordinates(study) | {"step": curve_steps(study.config.training.steps)},
        attrs=attributes(study, failures)
        | {
            "cpu_seconds": sum(table.cpu_seconds for table in tables.values()),
            "data_public": int(study.config.data.is_public),
        },
    )
    # A deep generator can copy its sample, so its outputs are as private as the table.
    if study.config.data.is_public:
        dataset = dataset.assign(exhibits(study, dataset))
    dataset = arranged(study, dataset, long_name)
    return dataset.drop_vars("width") if study.config.family == OWN else dataset
