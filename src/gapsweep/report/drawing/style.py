"""The look of every figure. A colour stands for one thing throughout; settings differ by panel or shape."""

from dataclasses import dataclass
from typing import Any

import seaborn as sns

BLUE, ORANGE, GREEN, VERMILION, PINK, TAN, _, GREY, _, SKY = sns.color_palette("colorblind").as_hex()
INDIGO, WINE, OLIVE, ROSE, TEAL = "#332288", "#882255", "#999933", "#cc6677", "#44aa99"
INK, DATA_GREY = "#222222", "#c4c4c4"
CODE_SHADES = sns.color_palette("viridis", as_cmap=True)
SHADES = 48
"""Few enough that matplotlib draws a colour bar as vectors."""
GAP_SHADES = sns.blend_palette(["#f2f8fc", SKY, BLUE, "#02304d"], as_cmap=True).resampled(SHADES)
VIOLATION_SHADES = sns.blend_palette(["#f9d9c0", VERMILION], as_cmap=True).resampled(SHADES)
SOURCE_COLOURS = {"paper": ORANGE, "repair": "#7a4a00", "ours": GREEN, "user": OLIVE}
SLANTED: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
SHAPES = "osD^PXh*"

FULL_WIDTH = 7.0
"""Inches: the text width of a two-column page, at which the lettering is 8 to 9 points."""

THEME: dict[Any, Any] = {
    **sns.axes_style("ticks"),
    **sns.plotting_context("paper"),
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    # Text is then measured for the layout as the PDF and SVG will draw it.
    "figure.dpi": 72,
    "text.hinting": "none",
    "font.size": 9,
    "axes.labelsize": 9,
    "axes.titlesize": 9,
    "axes.titlepad": 4,
    # A fixed height spares matplotlib a search for one at every draw.
    "axes.titley": 1,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.4,
    "legend.handletextpad": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.8,
    "hatch.linewidth": 0.5,
    "figure.constrained_layout.h_pad": 0.05,
    "figure.constrained_layout.w_pad": 0.05,
    **{f"{axis}tick.labelsize": 8 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.pad": 2 for axis in "xy"},
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "pdf.compression": 9,
    "svg.hashsalt": "gapsweep",
}


@dataclass(frozen=True)
class SeriesStyle:
    """How one quantity is drawn. A series with a marker is a measurement, and sets the axis's range."""

    label: str
    colour: str
    marker: str = ""
    dashes: Any = "-"
    size: float = 4.0
    thickness: float = 1.1
    layer: float = 2.0


SERIES = {
    # The two gaps often coincide, so one is drawn inside the other.
    "gap_nm": SeriesStyle("gap (10)", BLUE, "o", size=4.8, thickness=1.7, layer=3),
    "gap_n": SeriesStyle("gap (11)", SKY, "s", size=2.4, thickness=0.7, layer=3.1),
    "excess_risk": SeriesStyle("excess risk", INDIGO, "D", size=3.2, layer=3.2),
    "fitted_gap": SeriesStyle("fitted gap", TEAL, "v", layer=3.3),
    "held_out_gap": SeriesStyle("held-out gap", BLUE, "o", size=4.8, thickness=1.7, layer=3),
    "sliced_distance": SeriesStyle("sliced distance from the data", WINE, "h"),
    "deviation_x": SeriesStyle(r"deviation $\Delta_x$", PINK, "^", layer=2.5),
    "deviation_z": SeriesStyle(r"deviation $\Delta_z$", PINK, ">", layer=2.5),
    "rademacher_d": SeriesStyle(r"complexity $R_n(\mathscr{D})$", TAN, "P", layer=2.5),
    "rademacher_d_plus": SeriesStyle(r"complexity $R_n(\mathscr{D}^{\!+}\!)$", TAN, "P", layer=2.5),
    "rademacher_dg_plus": SeriesStyle(
        r"complexity $R_m(\mathscr{D}^{\!+}\!\circ\mathscr{G})$", TAN, "X", layer=2.5
    ),
    "alternating_excess_risk": SeriesStyle(
        "Adam's excess risk", INDIGO, "D", size=4.6, thickness=1.7, layer=2.8
    ),
    "optimisation_error": SeriesStyle("from optimisation", ROSE, "<", size=3, thickness=0.8, layer=3.3),
    "sampling_error": SeriesStyle("from sampling", TEAL, ">", size=3, thickness=0.8, layer=3.3),
    "fit_distance_above_floor": SeriesStyle("fitted generator's distance", WINE, "h"),
    "proved_law": SeriesStyle("limit law, proved", INK, dashes=(0, (3, 1, 1, 1)), layer=4),
    "conjectured_law": SeriesStyle("limit law, conjectured", INK, dashes=":", layer=4),
    "solver_error": SeriesStyle("solver error (median)", GREY),
}
