"""Generated points over the data, in the plane."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.patches import Patch

from gapsweep.report.analysis.plane import generated_points
from gapsweep.report.analysis.results import Model, Results
from gapsweep.report.drawing.canvas import Chart, Legend, add_legend, facets, label_edges, setting_facets
from gapsweep.report.drawing.curves import mark
from gapsweep.report.drawing.style import DATA_GREY, WINE
from gapsweep.report.figures.generated import column_label

LIMITS = (-0.15, 1.15)
OUTSIDE = "generated, beyond the edge"


def plane_chart(study: Results, model: Model) -> Chart | None:
    if (points := generated_points(study, {**model.selection, **study.shown})).empty:
        return None
    shares = study.data.data_plane.to_numpy()
    edges, greys = np.linspace(0, 1, len(shares) + 1), sns.blend_palette(["white", "#8a8a8a"], as_cmap=True)
    figure, parts = facets(points, *setting_facets(study), 2.0)
    legend: Legend = {"data": Patch(color=DATA_GREY), "generated": mark("o", WINE, filled=True)}
    for axes, rows in parts:
        axes.pcolormesh(edges, edges, shares.T, cmap=greys, vmin=0, edgecolors="face", linewidth=0.2)
        drawn = rows[["x", "y"]].clip(*LIMITS)
        inside = (drawn == rows[["x", "y"]]).all(axis=1)
        sns.scatterplot(drawn[inside], x="x", y="y", color=WINE, s=5, linewidth=0, alpha=0.8, ax=axes)
        if not inside.all():
            axes.plot(drawn.x[~inside], drawn.y[~inside], "x", color=WINE, clip_on=False)
            legend[OUTSIDE] = mark("x", WINE)
        axes.set(xlim=LIMITS, ylim=LIMITS, xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], xlabel="", ylabel="")
        axes.set_box_aspect(1)
    x_label, y_label = (column_label(study, index) for index in study.values("plane_coordinate"))
    label_edges([axes for axes, _ in parts], x_label, y_label)
    add_legend(figure, legend)
    caption = (
        f"Points from the generator that was fitted to the whole population ({model.title}), over the share "
        "of the data in each cell of a grid. Darker cells hold more."
    )
    if study.data.sizes["coordinate"] > 2:
        caption += " The two columns that vary most are shown."
    if not study.data.attrs.get("data_public", True):
        caption += " The data are private, so cells with few rows are pooled."
    x, y = np.meshgrid(*[(edges[1:] + edges[:-1]) / 2] * 2, indexing="ij")
    cells = pd.DataFrame({"series": "data", "x": x.ravel(), "y": y.ravel(), "share": shares.ravel()})
    frame = pd.concat([points.assign(series="generated"), cells])
    return Chart(figure, frame, "Generated against real data, in the plane", caption)
