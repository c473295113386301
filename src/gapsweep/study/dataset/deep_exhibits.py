"""What a report shows of deep generators: samples of the first replicate's, and what each code controls."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from gapsweep.core.laws import draw_data
from gapsweep.core.names import objective_named
from gapsweep.core.setting import Setting
from gapsweep.solvers.deep.architectures import architecture_of
from gapsweep.solvers.deep.players import applied, restored
from gapsweep.solvers.deep.sources import noise_law
from gapsweep.solvers.deep.weights import load_weights
from gapsweep.study.dataset.exhibits import LEVELS
from gapsweep.study.dataset.showcase import code_sweeps, code_variables
from gapsweep.study.store.work import WEIGHTS, Series, series_of
from gapsweep.study.study import Study

IMAGES, POINTS = 10, 128


def exhibits(study: Study, dataset: xr.Dataset) -> dict[str, Any]:
    config, d = study.config, study.data.dim
    count, settings = IMAGES if study.data.shape else POINTS, tuple(config.grid.settings)
    shown: dict[str, Any] = {
        "data_sample": (("sample", "coordinate"), draw_data(study.law, config.seed, count, 0))
    }
    if not study.data.shape:
        shown |= {"level": LEVELS, "data_quantile": (("level", "coordinate"), study.law.quantiles(LEVELS))}
    layouts = {
        "generator_sample": ("deep_fit", "weights_key", ("lam", "n", "m")),
        "generator_sample_population": ("deep_population", "weights_key_population", ("lam",)),
    }
    if study.informative:
        shown |= code_variables(study.codes)
        layouts["code_sample"] = layouts["generator_sample_population"]
    for name, (kind, key, axes) in layouts.items():
        keys = dataset[key].transpose(*settings, *axes, "replicate").values
        swept = (
            dict(zip(("code", "code_value"), np.shape(shown["code_level"][1]), strict=True))
            if name == "code_sample"
            else {}
        )
        values = np.full((*keys.shape[:-1], *swept.values(), count, d), np.nan, np.float32)
        for series in series_of(config, kind):
            setting, place = series.setting(study, study.law), series.place(config)
            z = noise_law(setting)(count, np.random.default_rng(config.seed))
            for cell in np.ndindex(keys.shape[len(place) : -1]):
                finished = [key for key in keys[(*place, *cell)] if np.isfinite(key)]
                if finished and (not swept or objective_named(series.objective).informative):
                    generator = stored_generator(study, series, setting, finished[0])
                    values[(*place, *cell)] = (
                        code_sweeps(generator, study.codes, z) if swept else generator(z)
                    )
        shown[name] = ((*settings, *axes, *swept, "sample", "coordinate"), values)
    return shown


def stored_generator(
    study: Study, series: Series, setting: Setting, key: float
) -> Callable[[np.ndarray], np.ndarray]:
    weights = load_weights(series.folder(study) / WEIGHTS, key, "generator")
    module = restored(architecture_of(setting).build("generator", 0), weights)
    return lambda z: applied(module, z, study.data.dim, "cpu").numpy()
