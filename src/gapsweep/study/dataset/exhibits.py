"""Variables that are only looked at: quantiles, samples and code sweeps of the population's generators."""

import itertools

import numpy as np
import xarray as xr

from gapsweep.core.laws import FiniteLaw, Law, draw_data
from gapsweep.privacy import plane_shares
from gapsweep.study.dataset.showcase import Showcase, code_variables
from gapsweep.study.dataset.stored import widened
from gapsweep.study.store.work import SETTING_AXES, series_of
from gapsweep.study.study import Study

PLANE_DRAWS = 2**15
LEVELS = (np.arange(200) + 0.5) / 200
DIMS = {
    "generator_quantile": ("level", "coordinate"),
    "generator_sample": ("sample", "coordinate"),
    "code_sample": ("code", "code_value", "sample", "coordinate"),
    "data_code": ("sample",),
    "auxiliary_hidden": ("auxiliary_neuron", "auxiliary_input"),
    "auxiliary_output": ("head", "head_input"),
}


def exhibits(study: Study, law: Law, hidden: np.ndarray, output: np.ndarray) -> xr.Dataset:
    """For generators laid out along `SETTING_AXES` and λ. Those not solved yet give NaN."""
    count, cells = study.samples_shown, hidden.shape[:-2]
    fixed = fixed_exhibits(study, law)
    data = fixed["data_sample"].values if "data_sample" in fixed else None
    wanted = ["generator_quantile"] + ["generator_sample"] * bool(count)
    if study.informative:
        wanted += ["code_sample", "auxiliary_hidden", "auxiliary_output"]
        wanted += ["data_code"] * (data is not None and study.codes.categorical > 0)
    shown: dict[tuple[int, ...], dict[str, np.ndarray]] = {}
    for series, lam in itertools.product(series_of(study.config, "population"), range(cells[-1])):
        cell = (*series.place(study.config), lam)
        if np.isfinite(hidden[cell]).all():
            generator = Showcase(series.setting(study, law), hidden[cell], output[cell])
            shown[cell] = {"generator_quantile": generator.quantiles(LEVELS)}
            if count:
                shown[cell]["generator_sample"] = generator.samples(count)
            if generator.game.objective.informative:
                shown[cell] |= {"code_sample": generator.code_sweeps(count)} | generator.auxiliary(data)
    width = max((len(parts.get("auxiliary_hidden", ())) for parts in shown.values()), default=0) or 1
    d, heads = study.data.dim, study.codes.heads
    sizes = {"coordinate": d, "sample": count, "head": heads, **fixed.sizes}
    sizes |= {"auxiliary_neuron": width, "auxiliary_input": d + 1, "head_input": width + 1}
    arrays = {name: np.full(cells + tuple(sizes[dim] for dim in DIMS[name]), np.nan) for name in wanted}
    for cell, parts in shown.items():
        for name, values in parts.items():
            arrays[name][cell] = widened(name.removeprefix("auxiliary_"), values, width)
    return fixed.assign({name: ((*SETTING_AXES, "lam", *DIMS[name]), arrays[name]) for name in wanted})


def fixed_exhibits(study: Study, law: Law) -> xr.Dataset:
    """Those that no generator changes."""
    fixed = xr.Dataset({"data_quantile": (("level", "coordinate"), law.quantiles(LEVELS))}, {"level": LEVELS})
    if study.samples_shown:
        fixed["data_sample"] = (
            DIMS["generator_sample"],
            draw_data(law, study.config.seed, study.samples_shown, 0),
        )
    if law.dim > 1 and not study.data.shape:
        points = (
            law.points if isinstance(law, FiniteLaw) else draw_data(law, study.config.seed, PLANE_DRAWS, 0)
        )
        pair = np.sort(np.argsort(-points.std(0), kind="stable")[:2])
        shares = plane_shares(points[:, pair], private=not study.config.data.is_public)
        fixed = fixed.assign(
            data_plane=(("plane_x", "plane_y"), shares), plane_coordinate=("plane_axis", pair)
        )
    if study.informative:
        fixed = fixed.assign(code_variables(study.codes))
    return fixed
