"""Real and generated samples of image data, as grids of tiles."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gapsweep.report import wording
from gapsweep.report.analysis.results import Model, Results, pick, spread
from gapsweep.report.drawing.canvas import Chart, lettered, panels
from gapsweep.report.drawing.style import DATA_GREY, FULL_WIDTH

SAMPLES_SHOWN, SETTINGS_SHOWN = 10, 6
CLIPPING = "All tiles share the data's scale, with 0 black and 1 white; values beyond it are clipped."


def brightness(values: np.ndarray) -> np.ndarray:
    return np.rint(255 * np.nan_to_num(values).clip(0, 1)).astype(np.uint8)


def pixel_table(tiles: np.ndarray, index: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    """A row for each tile, with a column for each pixel's brightness."""
    rows = pd.MultiIndex.from_product(list(index.values()), names=list(index)).to_frame(index=False)
    return rows.join(pd.DataFrame(tiles.reshape(len(rows), -1)).add_prefix("brightness_"))


def draw_tiles(study: Results, axes: Axes, tiles: np.ndarray, rows: list[str], columns: list[str]) -> None:
    """`tiles` is (row, column, coordinate). They become one image, which keeps the files small."""
    height, width, channels = study.image_shape or (1, 1, 1)
    down, across = tiles.shape[:2]
    mosaic = tiles.reshape(down, across, height, width, channels).swapaxes(1, 2)
    mosaic = mosaic.reshape(down * height, across * width, channels).repeat(3 if channels == 1 else 1, -1)
    extent = (-0.5, across - 0.5, down - 0.5, -0.5)
    axes.imshow(mosaic, interpolation="none", extent=extent, aspect=height / width)
    border: dict[str, Any] = {"color": DATA_GREY, "linewidth": 1.6}
    axes.hlines(np.arange(down - 1) + 0.5, *extent[:2], **border)
    axes.vlines(np.arange(across - 1) + 0.5, *extent[2:], **border)
    axes.set_xticks(range(across), columns)
    axes.set_yticks(range(down), map(lettered, rows))
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, **border)


def tile_chart(study: Results, rows: Mapping[str, xr.DataArray]) -> tuple[Figure, pd.DataFrame]:
    """A labelled row of tiles for each source."""
    assert study.image_shape
    tiles = brightness(np.stack([row.transpose("sample", ...)[:SAMPLES_SHOWN] for row in rows.values()]))
    figure, ((axes,),) = panels(1, 1)
    height, width, _ = study.image_shape
    tile = (FULL_WIDTH - 1.5) / SAMPLES_SHOWN
    figure.set_size_inches(FULL_WIDTH, 0.7 + len(rows) * np.clip(tile * height / width, 0.25, 0.8))
    samples = list(map(str, range(tiles.shape[1])))
    draw_tiles(study, axes, tiles, list(rows), samples)
    axes.set(xlabel="sample", ylabel="source")
    sources = [row.replace("$", "").replace(r"\lambda", "lam") for row in rows]
    table = pixel_table(tiles, {"source": sources, "sample": samples})
    return figure, table


def image_grid(study: Results, model: Model) -> Chart | None:
    if not study.image_shape or "generator_sample" not in study.data:
        return None
    budgets = study.shown["V"]
    lams = spread(study.shown["lam"], SETTINGS_SHOWN // len(budgets))
    public = "data_sample" in study.data
    rows = {"data": study.data.data_sample} if public else {}
    for setting in ({"V": V, "lam": lam} for V in budgets for lam in lams):
        generated = pick(study.data.generator_sample, {**model.selection, **setting})
        if generated.notnull().any():
            rows[wording.setting(setting)] = generated
    if len(rows) == public:
        return None
    figure, table = tile_chart(study, rows)
    caption = (
        f"Real images, in the top row, and the population generator's below them ({model.title}). A "
        "generated image is not an attempt at the real one above it: compare the rows as wholes. "
        f"{CLIPPING}"
    )
    if not public:
        caption = (
            f"The population generator's images ({model.title}). The data are private, so no real image is "
            f"shown; data.public: true adds them. {CLIPPING}"
        )
    return Chart(figure, table, "Real and generated images" if public else "Generated images", caption)
