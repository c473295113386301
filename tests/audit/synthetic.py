"""A measured dataset with known answers, built with NumPy alone.

For sigmoid, V = d = 1 and λ ≥ 1/4 the generator collapses, and both gaps equal −(P_n − P) sg(x) exactly [L7].
The deviations and complexities are maxima over a grid of neurons.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import xarray as xr
from scipy import special, stats

from gapsweep.audit.options import Constants, UserBound
from gapsweep.audit.run import audit
from gapsweep.definitions import Codes

DATA = stats.beta(2, 5)
SLACK = 1e-8
DRAWS = 32

ANGLES = np.linspace(-1, 1, 21)
SLOPES, BIASES = np.tile(ANGLES, 2), np.concatenate([1 - abs(ANGLES), abs(ANGLES) - 1])
NODES, NODE_WEIGHTS = special.roots_sh_legendre(40)
DATA_WEIGHTS = NODE_WEIGHTS * DATA.pdf(NODES)


def neurons(points: np.ndarray) -> np.ndarray:
    return special.expit(points[..., None] * SLOPES + BIASES)


def with_constant(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values, np.ones_like(values[..., :1])], -1)


def complexities(name: str, size: str, classes: list[np.ndarray], rng: np.random.Generator) -> dict:
    """`classes` holds, for each sample size, the functions' values as (replicate, point, function)."""
    suprema = []
    for values in classes:
        signs = rng.choice([-1.0, 1.0], (len(values), DRAWS, values.shape[1]))
        suprema.append(2 * abs(signs @ values).max(-1) / values.shape[1])
    draws = np.array(suprema)
    units = draws.mean(-1) if draws.shape[1] > 1 else draws[:, 0]
    return {
        name: (size, units.mean(-1)),
        f"{name}_stderr": (size, stats.sem(units, -1)),
        f"{name}_sample": ((size, "replicate"), draws.mean(-1)),
    }


def collapsed_study(
    n: Sequence[int] = (64, 256, 1024),
    m: Sequence[int] = (16, 64),
    lam: Sequence[float] = (0.5, 1.0),
    replicates: int = 16,
    seed: int = 0,
) -> xr.Dataset:
    rng = np.random.default_rng(seed)
    x = [rng.beta(2, 5, (replicates, size)) for size in n]
    z = [rng.random((replicates, size)) for size in m]
    on_data, on_noise = [neurons(sample) for sample in x], [neurons(sample) for sample in z]
    generators = list(map(with_constant, on_noise))
    compositions = [special.expit(np.concatenate([values, -values], -1)) for values in generators]

    logistic = special.expit(NODES)
    mean = DATA_WEIGHTS @ logistic
    variance, fourth = (DATA_WEIGHTS @ (logistic - mean) ** power for power in (2, 4))
    data_error = np.array([abs(values.mean(1) - DATA_WEIGHTS @ neurons(NODES)).max(-1) for values in on_data])
    noise_error = np.array(
        [abs(values.mean(1) - NODE_WEIGHTS @ neurons(NODES)).max(-1) for values in on_noise]
    )
    ds = xr.Dataset(
        {
            "gap_n": (("n", "replicate"), [mean - special.expit(sample).mean(-1) for sample in x]),
            "deviation_x": (("n", "replicate"), data_error),
            "deviation_z": (("m", "replicate"), noise_error),
            "collapse_distance": special.expit(1) - mean,
            "collapse_sd": np.sqrt(variance),
            "neuron_sd": np.sqrt(variance),
            "neuron_kurtosis": fourth / variance**2,
            "critical_lam_lower": 0.224,
            "critical_lam_upper": 0.235681,
            **complexities("rademacher_d", "n", on_data, rng),
            **complexities("rademacher_g", "m", generators, rng),
            **complexities("rademacher_dg", "m", compositions, rng),
            **complexities("rademacher_d_centred", "n", [values - 0.5 for values in on_data], rng),
            **complexities("rademacher_g_centred", "m", [values - 0.5 for values in on_noise], rng),
            **complexities("rademacher_dg_centred", "m", [values - 0.5 for values in compositions], rng),
            **complexities("rademacher_d_plus", "n", list(map(with_constant, on_data)), rng),
            **complexities("rademacher_dg_plus", "m", list(map(with_constant, compositions)), rng),
        },
        coords={"lam": list(lam), "n": list(n), "m": list(m), "replicate": range(replicates)},
    )
    ds["d_population"] = ds.collapse_distance - ds.lam
    ds["gap_n"] = ds.gap_n + 0 * ds.lam
    ds["gap_nm"] = ds.gap_n + 0 * ds.m
    ds["d_n"], ds["d_nm"] = ds.d_population + ds.gap_n, ds.d_population + ds.gap_nm
    ds["solver_error"], ds["solver_error_n"] = 0 * ds.gap_nm + SLACK, 0 * ds.gap_n + SLACK
    ds["excess_risk"], ds["fitted_gap"] = 0 * ds.gap_nm, ds.gap_nm
    ds["fit_distance"] = ds.collapse_distance + 0 * ds.gap_nm
    ds["generator_mean"] = 1 + 0 * ds.gap_nm
    ds["deviation_z"] = ds.deviation_z * (0.25 + ds.lam)
    ds["deviation_dg"] = ds["deviation_g"] = 0 * ds.deviation_z
    for name in ("d_population", "d_n", "d_nm", *(f"deviation_{part}" for part in ("x", "z", "dg", "g"))):
        ds[f"{name}_lower"], ds[f"{name}_upper"] = ds[name] - SLACK, ds[name] + SLACK
    ds["fit_distance_upper"] = ds.fit_distance + SLACK
    ds = ds.expand_dims(activation=["sigmoid"], V=[1.0]).copy(deep=True)
    ds = ds.transpose("activation", "V", "lam", "n", "m", "replicate")
    ds = ds.assign_coords(width=8, objective="linear")
    ds = ds.assign(data_mean_population=DATA.mean(), data_sd_population=DATA.std())
    return ds.assign_attrs(data_dim=1, noise_dim=1, rademacher_draws=DRAWS, codes=json.dumps(asdict(Codes())))


def with_objectives(ds: xr.Dataset, objectives: Sequence[str], **codes: float) -> xr.Dataset:
    """The same numbers under each objective, without the deviations that only (7) has."""
    ds = ds.drop_vars("objective").assign_coords(objective=list(objectives))
    for name in [name for name in ds.data_vars if "lam" in ds[name].dims]:
        repeated = ds[name].expand_dims(objective=ds.objective.values, axis=ds[name].get_axis_num("lam") + 1)
        ds[name] = (
            repeated.where(ds.objective == "linear") if name.startswith("deviation") else repeated.copy()
        )
    inputs = Codes(**codes)
    return ds.assign_attrs(codes=json.dumps(asdict(inputs)), noise_dim=ds.noise_dim + inputs.columns)


def audited(
    ds: xr.Dataset, delta: float = 0.05, constants: Constants | None = None, **bounds: UserBound
) -> xr.Dataset:
    return audit(ds, delta, constants or Constants(), bounds)
