"""What all figures share: the grid of panels, axes, the legend, and the layout."""

import io
import itertools
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from gapsweep.report import wording
from gapsweep.report.analysis.results import GRID_AXES, Results, with_setting
from gapsweep.report.drawing.style import FULL_WIDTH, THEME

Legend = dict[str, Artist]
MOST_COLUMNS = 5
SCREEN_DPI = 130
ITALICS = {r"\lambda": "𝜆", "V": "𝑉", "H": "𝐻", "L": "𝐿", "n": "𝑛", "m": "𝑚"}


@dataclass(frozen=True)
class Chart:
    figure: Figure
    frame: pd.DataFrame
    """The numbers drawn."""
    title: str
    caption: str
    held: Mapping[str, Any] = field(default_factory=dict)
    """The values of the grid's axes that the whole figure shares."""

    def naming(self, setting: Mapping[str, Any]) -> Chart:
        """With its setting in its corner and in its table, so that a download needs no file name."""
        given = {**setting, **self.held}
        varied = [axis for axis in given if axis in self.frame and self.frame[axis].nunique() > 1]
        setting = {axis: given[axis] for axis in GRID_AXES if axis in given and axis not in varied}
        if setting:
            label = lettered(wording.setting(setting, 40))
            self.figure.suptitle(label, x=0.99, ha="right", fontsize=8, color="#555555")
            self.figure.set_figheight(self.figure.get_figheight() + 0.18)
        return replace(self, frame=with_setting(self.frame, setting))


@contextmanager
def themed() -> Iterator[None]:
    """Draw in our theme, whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", THEME]), warnings.catch_warnings():
        # A column named in a script that the bundled fonts lack is drawn as boxes; its CSV keeps the name.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


class ThemedFigure(Figure):
    """Keeps its theme when a user saves it, and shows itself in a notebook."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with themed():
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png", dpi=SCREEN_DPI)
        return buffer.getvalue()


def panels(rows: int, columns: int, height: float = 1.75, **options: Any) -> tuple[Figure, np.ndarray]:
    """A grid of panels, each `height` inches high, that fills the page's width from three columns on."""
    width = {1: 4.6, 2: 5.8}.get(columns, FULL_WIDTH)
    figure = ThemedFigure((width, 0.9 + rows * height + (0.5 if rows == 1 else 0)), layout="constrained")
    FigureCanvasAgg(figure)
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def facets(
    frame: pd.DataFrame, row: str, column: str, height: float = 1.75
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A titled panel for each pair of values of two columns, with the rows of `frame` that belong in it."""
    rows, columns = frame[row].unique(), frame[column].unique()
    # Too many columns are folded in two.
    folds = 1 if len(columns) <= MOST_COLUMNS else 2
    figure, grid = panels(
        folds * len(rows), math.ceil(len(columns) / folds), height, sharex=True, sharey=True
    )
    for spare in grid.flat[len(rows) * len(columns) :]:
        spare.remove()
    parts, room = [], 66 // grid.shape[1]
    for axes, values in zip(grid.flat, itertools.product(rows, columns), strict=False):
        place = dict(zip((row, column), values, strict=True))
        named = (axis for axis in ("population", *GRID_AXES) if axis in place)
        axes.set_title(wording.setting({axis: place[axis] for axis in named}, room))
        parts.append((axes, frame[(frame[row] == place[row]) & (frame[column] == place[column])]))
    return figure, parts


def column_count(axes: Axes) -> int:
    return axes.get_gridspec().ncols  # type: ignore[union-attr]


def setting_facets(study: Results) -> tuple[str, str]:
    """V down and λ across, unless λ has one value."""
    return ("V", "lam") if study.varies("lam") else ("lam", "V")


def label_edges(all_axes: Sequence[Axes], x: str, y: str) -> None:
    for axes in all_axes:
        place = axes.get_subplotspec()
        if place is None or place.is_last_row():
            axes.set_xlabel(x)
        if place is None or place.is_first_col():
            axes.set_ylabel(y)


def say(axes: Axes, words: str) -> None:
    """Explain a panel that has nothing to draw."""
    axes.text(0.5, 0.5, words, transform=axes.transAxes, ha="center", va="center", color="#666666")


def size_ticks(axis: Axis, sizes: Sequence[int], at_most: int = 4) -> None:
    """Tick a logarithmic axis at the sample sizes themselves, leaving out those that would collide."""
    room = math.log(sizes[-1] / sizes[0]) / (at_most + 0.1)
    ticks = [sizes[0]]
    for size in sizes[1:]:
        if math.log(size / ticks[-1]) >= room:
            ticks.append(size)
    axis.set_ticks(ticks, [wording.coordinate(size) for size in ticks])
    axis.set_minor_locator(NullLocator())


def decades(axis: Axis, low: float, high: float) -> tuple[float, float]:
    """Make `axis` logarithmic over at least a decade that covers low to high, and return its limits."""
    margin = max(0.04 * math.log10(high / low), (1.3 - math.log10(high / low)) / 2, 0.15)
    bottom, top = math.log10(low) - margin, math.log10(high) + margin
    powers = range(math.ceil(bottom), math.floor(top) + 1)
    step = math.ceil(len(powers) / 6)
    ticks = {10.0**power: f"$10^{{{power}}}$" for power in powers if power % step == 0}
    if len(ticks) < 3:
        ticks |= {3 * 10.0**p: rf"$3\times10^{{{p}}}$" for p in range(powers[0] - 1, powers[-1] + 1)}
    name = axis.axis_name  # type: ignore[attr-defined]
    axis.axes.set(**{f"{name}scale": "log"})
    axis.set_ticks(sorted(ticks), [ticks[tick] for tick in sorted(ticks)])
    axis.set_minor_locator(NullLocator())
    axis.axes.set(**{f"{name}lim": (10**bottom, 10**top)})
    return 10**bottom, 10**top


def lettered(label: str) -> str:
    """The label with one-letter formulas as italic characters, since matplotlib parses formulas slowly."""
    return re.sub(r"(?<!\\)\$(\\lambda|[VHLnm])\$", lambda match: ITALICS[match[1]], label)


def add_legend(figure: Figure, entries: Mapping[str, Artist]) -> None:
    """A legend under the panels, in as few rows as fit, for which the figure grows."""
    for rows in range(1, len(entries) + 1):
        legend = figure.legend(
            list(entries.values()),
            list(map(lettered, entries)),
            loc="outside lower center",
            ncols=math.ceil(len(entries) / rows),
        )
        if legend.get_window_extent().width < 0.97 * figure.bbox.width or rows == len(entries):
            figure.set_figheight(figure.get_figheight() + 0.17 * (rows - 1))
            return
        legend.remove()


def settle(figure: Figure) -> None:
    """Lay the figure out once, which would otherwise be repeated for each format."""
    for axes in figure.axes:
        for label in (axes.title, axes.xaxis.label, axes.yaxis.label):
            label.set_text(lettered(label.get_text()))
        for axis in (axes.xaxis, axes.yaxis):
            if not axis.label.get_text():
                # A fixed place spares matplotlib measuring every tick to find one.
                axis.set_label_coords(0, 0)
    engine = figure.get_layout_engine()
    if engine is not None:
        engine.execute(figure)
        figure.set_layout_engine(None)
    for axes in figure.axes:
        thin_tick_labels(axes)


def thin_tick_labels(axes: Axes) -> None:
    """Hide each level label under the axis that would touch the one before it."""
    right = -math.inf
    for label in axes.get_xticklabels():
        if label.get_rotation() == 0:
            box = label.get_window_extent()
            label.set_visible(box.x0 > right + 2)
            right = box.x1 if label.get_visible() else right
