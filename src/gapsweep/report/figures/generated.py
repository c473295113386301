"""What the population generator produces, beside the data."""

import itertools

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from gapsweep.report import wording
from gapsweep.report.analysis.results import Model, Results, Selection, pick
from gapsweep.report.drawing.canvas import Chart, Legend, add_legend, panels, say
from gapsweep.report.drawing.style import DATA_GREY, WINE
from gapsweep.report.markup import literal

COLUMNS_SHOWN = 3
DASHES = ["-", (0, (4, 1.5)), (0, (4, 1.2, 1, 1.2)), (0, (1, 1.2))]


def shown_coordinates(study: Results) -> list[int]:
    """All the coordinates or, of many, those along which the data vary most."""
    spread = study.data.data_quantile.std("level").to_numpy()
    return sorted(np.argsort(-spread, kind="stable")[:COLUMNS_SHOWN].tolist())


def column_label(study: Results, coordinate: int) -> str:
    # A table's columns were scaled to [0, 1], so a unit in the name no longer applies.
    is_scaled = bool(study.data.attrs.get("data_rows"))
    name = literal(wording.shortened(study.values("column")[coordinate]))
    return f"{'scaled' if is_scaled else 'value of'} {name}"


def draw_distributions(
    axes: Axes, study: Results, selection: Selection, lams: list[float], coordinate: int
) -> tuple[pd.DataFrame, Legend]:
    curves = study.data[["data_quantile", "generator_quantile"]].isel(coordinate=coordinate)
    curves = pick(curves, {**selection, "lam": lams}).transpose("lam", "level")
    name, levels = study.values("column")[coordinate], curves.level.to_numpy()
    legend: Legend = {}
    (legend["data"],) = axes.plot(curves.data_quantile, levels, color=DATA_GREY, linewidth=3.5)
    columns = {"V": selection["V"], "column": name, "level": levels, "data": curves.data_quantile.to_numpy()}
    shades = sns.light_palette(WINE, len(lams) + 2)[:1:-1]
    for lam, generated, shade, dashes in zip(lams, curves.generator_quantile, shades, DASHES, strict=False):
        label = f"generated, {wording.setting({'lam': lam})}"
        (legend[label],) = axes.plot(generated, levels, color=shade, linestyle=dashes)
        columns[f"generated at lam={lam:g}"] = generated.to_numpy()
    if curves.generator_quantile.isnull().all():
        say(axes, "not finished")
    axes.set_xlabel(column_label(study, coordinate))
    axes.locator_params(nbins=5)
    return pd.DataFrame(columns), legend


def generated_against_real(study: Results, model: Model) -> Chart | None:
    if pick(study.data.generator_quantile, model.selection).isnull().all():
        return None
    coordinates, budgets = shown_coordinates(study), study.shown["V"]
    shape = (1, len(budgets)) if len(coordinates) == 1 else (len(budgets), len(coordinates))
    figure, grid = panels(*shape, 1.6, sharey=True)
    legend: Legend = {}
    parts = []
    for axes, (V, coordinate) in zip(grid.flat, itertools.product(budgets, coordinates), strict=True):
        part, entries = draw_distributions(
            axes, study, {**model.selection, "V": V}, study.shown["lam"], coordinate
        )
        axes.set_title(wording.setting({"V": V}))
        parts.append(part)
        legend |= entries
    for axes in grid[:, 0]:
        axes.set_ylabel("cumulative probability")
    add_legend(figure, legend)
    total = study.data.sizes["coordinate"]
    caption = (
        f"Distribution functions of the data and of the population generator's output ({model.title}). A "
        "generator that matches the data lies on the grey curve; one that has collapsed is a vertical line "
        "at $V$. Where the curves differ, the discriminators cannot tell, the generator cannot bend "
        "further, or $\\lambda$ pays for the difference."
    )
    if not study.data.attrs.get("data_public", True):
        caption += " The data are private, so their curve is drawn from coarse counts."
    if total > len(coordinates):
        caption += f" Of the {total} columns, the {len(coordinates)} that vary most are shown."
    return Chart(figure, pd.concat(parts), "Generated against real data", caption)
