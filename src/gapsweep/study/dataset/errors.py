"""Each gap's error and its limit law, and for an unresolved cell what limits it and what would resolve it."""

import numpy as np
import xarray as xr

from gapsweep.solvers.gaps import precision
from gapsweep.study.dataset.stored import SAMPLE_FITS, StoredArrays
from gapsweep.study.store.standing import Standing
from gapsweep.study.store.work import TaskGrid, series_of
from gapsweep.study.study import REFINING_SINCE, Study


def gap_errors(
    study: Study, populations: StoredArrays, fits: StoredArrays, best: dict[str, xr.DataArray]
) -> dict[str, xr.DataArray]:
    """`best` has d_population, which another generator may have lowered since the fits began."""
    reported = {"value": "d_population", "error": "solver_error_population"}
    own, samples = populations.rows(precision.COLUMNS), fits.rows(precision.COLUMNS)
    own |= {key: best[name].values.reshape(populations.shape) for key, name in reported.items()}
    each = {"solver_error": xr.DataArray(precision.gap_error(samples, own).total, dims=fits.dims)}
    arrays: dict[str, xr.DataArray] = {}
    if study.numerics_version >= REFINING_SINCE:
        tasks = TaskGrid(study.config, "fit").everything[..., :1, :]
        cells = {"predicted_rms": precision.predicted_rms(own, tasks[..., 1], tasks[..., 2])}
        cells |= remedies(study, own, samples)
        each |= {name: xr.DataArray(values[..., 0], dims=fits.dims[:-1]) for name, values in cells.items()}
        each |= {"solver_work": fits.get("work")}
        arrays |= {"placebo_gap": populations.get("placebo")}
    return arrays | {
        name + suffix: each[name].isel(m=m) for name in each for suffix, m in SAMPLE_FITS.items()
    }


def remedies(
    study: Study, populations: dict[str, np.ndarray], fits: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    shape = (*fits["value"].shape[:-1], 1)
    limits, effort, seconds = np.empty(shape, object), np.empty(shape), np.empty(shape)
    for series in series_of(study.config, "fit"):
        place = series.place(study.config)
        standing = Standing(
            study, series, *({key: rows[key][place] for key in rows} for rows in (populations, fits))
        )
        limits[place], (effort[place], seconds[place]) = standing.limits, standing.remedy()
    return {"limited_by": limits, "effort_to_resolve": effort, "seconds_to_resolve": seconds}
