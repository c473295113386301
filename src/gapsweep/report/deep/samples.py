"""What deep generators produce, and what their codes control."""

import numpy as np
import pandas as pd
import xarray as xr

from gapsweep.report import wording
from gapsweep.report.analysis.effects import baseline
from gapsweep.report.analysis.results import Model, pick, spread
from gapsweep.report.deep.results import DeepResults
from gapsweep.report.drawing.canvas import Chart, add_legend, panels
from gapsweep.report.drawing.curves import mark
from gapsweep.report.drawing.style import DATA_GREY, WINE
from gapsweep.report.figures import codes
from gapsweep.report.figures.images import CLIPPING, tile_chart

SIZES_SHOWN = 3


def generated(study: DeepResults, model: Model, lam: float) -> dict[str, xr.DataArray]:
    """By what each was trained on."""
    if "generator_sample" not in study.data:
        return {}
    setting = {**model.selection, "lam": lam, "m": study.held["m"]}
    rows = {
        wording.setting({"n": n}): study.data.generator_sample.sel(n=n)
        for n in spread(study.values("n"), SIZES_SHOWN)
    }
    rows["population"] = study.data.generator_sample_population
    return {label: own for label, row in rows.items() if (own := pick(row, setting)).count()}


def image_chart(study: DeepResults, model: Model) -> Chart | None:
    rows = {
        f"{wording.setting({'lam': lam})}, {label}": row
        for lam in spread(study.shown["lam"], 2)
        for label, row in generated(study, model, lam).items()
    }
    if not (rows and study.image_shape):
        return None
    held = {"m": study.held["m"]}
    caption = (
        f"Real images, in the top row, and below them those of one replicate's generators ({model.title}, "
        f"{wording.setting(held)}), each trained on $n$ points or on the population. {CLIPPING}"
    )
    figure, table = tile_chart(study, {"data": study.data.data_sample} | rows)
    return Chart(figure, table, "Real and generated images", caption, held)


def point_chart(study: DeepResults, model: Model) -> Chart | None:
    held = {"lam": baseline(study, "lam"), "m": study.held["m"]}
    if study.image_shape or not (rows := generated(study, model, held["lam"])):
        return None
    real = study.data.data_sample.transpose("sample", ...).to_numpy()
    centre, directions, names = codes.plane(study, real)

    def drawn(points: np.ndarray) -> np.ndarray:
        flat = (points - centre) @ directions
        return flat if len(names) > 1 else np.c_[np.sort(flat, 0), (np.arange(len(flat)) + 0.5) / len(flat)]

    sets = {"data": drawn(real)} | {
        label: drawn(row.transpose("sample", ...).to_numpy()) for label, row in rows.items()
    }
    figure, (row,) = panels(1, len(rows), 1.6, sharex=True, sharey=True)
    for axes, label in zip(row, rows, strict=True):
        axes.plot(*sets["data"].T, marker="o", color=DATA_GREY, **codes.DOT)
        axes.plot(*sets[label].T, marker="o", color=WINE, **codes.DOT)
        axes.set(title=label, xlabel=names[0])
    row[0].set_ylabel(names[1] if len(names) > 1 else "cumulative probability")
    add_legend(figure, {"data": mark("o", DATA_GREY, filled=True), "generated": mark("o", WINE, filled=True)})
    frame = pd.concat(
        codes.point_table(points, source=label.replace("$", "")) for label, points in sets.items()
    )
    caption = (
        f"Points of the data, and of one replicate's generators ({model.title}, {wording.setting(held)}), "
        "each trained on $n$ points or on the population."
    )
    return Chart(figure, frame, "Generated against real data", caption, held)


def code_chart(study: DeepResults, model: Model) -> Chart | None:
    held = {"lam": study.shown["lam"][-1]}
    setting = {**model.selection, **held}
    if "code_sample" not in study.data or not pick(study.data.code_sample, setting).count():
        return None
    draw = codes.image_sweeps if study.image_shape else codes.point_sweeps
    figure, table, what_to_see = draw(study, setting, study.values("code")[: codes.CODES_SHOWN])
    caption = (
        "The output of a generator trained on the population, as one code varies and its other inputs stay "
        f"fixed ({model.title}, {wording.setting(held)}). {what_to_see}"
    )
    return Chart(figure, table, codes.TITLE, caption, held)
