"""What each of InfoGAN's codes controls: on a line, in a plane, or in images."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from gapsweep.report import wording
from gapsweep.report.analysis.codes import CATEGORICAL, code_name, information, most_informative, swept
from gapsweep.report.analysis.results import Model, Results, Selection, pick, spread
from gapsweep.report.drawing.canvas import Chart, Legend, add_legend, panels
from gapsweep.report.drawing.curves import mark
from gapsweep.report.drawing.style import CODE_SHADES, DATA_GREY, FULL_WIDTH, SHAPES
from gapsweep.report.figures.generated import column_label
from gapsweep.report.figures.images import CLIPPING, brightness, draw_tiles, pixel_table

CODES_SHOWN = 3
POINTS_SHOWN, PATHS_SHOWN, IMAGES_SHOWN, LEVELS_SHOWN = 240, 12, 4, 12
DATA_POINTS_SHOWN = 300
DOT: dict[str, Any] = {"linestyle": "", "markersize": 2.4, "markeredgewidth": 0}
TITLE = "What each code controls"


def code_chart(study: Results, model: Model) -> Chart | None:
    frame = information(study, model.selection)
    if frame.empty or "code_sample" not in study.data:
        return None
    setting = {**model.selection, **most_informative(study, frame)}
    if pick(study.data.code_sample, setting).isnull().all():
        return None
    codes = study.values("code")
    draw = image_sweeps if study.image_shape else point_sweeps
    figure, table, what_to_see = draw(study, setting, codes[:CODES_SHOWN])
    place = wording.setting({axis: setting[axis] for axis in ("V", "lam")})
    caption = (
        "The population generator's output as one code varies and its other inputs stay fixed "
        f"({model.title}, {place}, the setting with the largest $L_I$). {what_to_see}"
    )
    if len(codes) > CODES_SHOWN:
        caption += f" The first {CODES_SHOWN} of {len(codes)} codes are shown."
    return Chart(figure, table, TITLE, caption)


def level_label(code: str, level: float) -> str:
    return f"{level:.0f}" if code == CATEGORICAL else f"{level:.2g}"


def image_sweeps(study: Results, setting: Selection, codes: list[str]) -> tuple[Figure, pd.DataFrame, str]:
    sweeps = [swept(study, setting, code)[:, :IMAGES_SHOWN] for code in codes]
    sweeps = [sweep[spread(list(range(len(sweep))), LEVELS_SHOWN)] for sweep in sweeps]
    rows, columns, _ = study.image_shape or (1, 1, 1)
    across = [len(sweep) for sweep in sweeps]
    tile = min(0.6, (FULL_WIDTH - 0.4 - 0.3 * len(codes)) / sum(across))
    figure, grid = panels(1, len(codes), width_ratios=across)
    height = IMAGES_SHOWN * np.clip(tile * rows / columns, 0.25, 0.8)
    figure.set_size_inches(tile * sum(across) + 0.4 + 0.3 * len(codes), height + 0.75)
    tables = []
    for axes, code, sweep in zip(grid.flat, codes, sweeps, strict=True):
        levels, tiles = sweep.code_level.to_numpy(), brightness(sweep.to_numpy().swapaxes(0, 1))
        samples = list(map(str, range(len(tiles))))
        draw_tiles(study, axes, tiles, samples, [level_label(code, level) for level in levels])
        axes.set(title=code_name(code), xlabel="value of the code")
        index = {"code": [code], "sample": samples, "code_level": levels.tolist()}
        tables.append(pixel_table(tiles, index))
    grid[0, 0].set_ylabel("other inputs")
    return figure, pd.concat(tables), f"What changes along a row is what the code controls. {CLIPPING}"


def plane(study: Results, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """A centre and up to two directions in which to show points, with the directions' names."""
    dim = outputs.shape[-1]
    if dim <= 2:
        return np.zeros(dim), np.eye(dim), [column_label(study, column) for column in range(dim)]
    centre = outputs.mean(0)
    directions = np.linalg.svd(outputs - centre, full_matrices=False)[2][:2]
    # A principal axis has no sign of its own, and the report must be the same on every machine.
    directions *= np.sign(np.take_along_axis(directions, abs(directions).argmax(1)[:, None], 1))
    return centre, directions.T, ["first principal axis", "second principal axis"]


def point_sweeps(study: Results, setting: Selection, codes: list[str]) -> tuple[Figure, pd.DataFrame, str]:
    sweeps = {code: swept(study, setting, code) for code in codes}
    for code, sweep in sweeps.items():
        sweeps[code] = sweep[:, : max(1, POINTS_SHOWN // len(sweep)) if code == CATEGORICAL else PATHS_SHOWN]
    dim = study.data.sizes["coordinate"]
    outputs = np.concatenate([sweep.to_numpy().reshape(-1, dim) for sweep in sweeps.values()])
    centre, directions, names = plane(study, outputs)
    real, classes = data_points(study, setting)
    real = (real - centre) @ directions
    is_classified = CATEGORICAL in codes and bool(np.isfinite(classes).any()) and dim > 1
    figure, (row,) = panels(1, len(codes) + is_classified, 1.6, sharex=dim > 1, sharey=True)
    legend: Legend = {}
    tables = [point_table(real, code="data", code_level=classes)] if dim > 1 else []
    for axes, (code, sweep) in zip(row, sweeps.items(), strict=False):
        levels, points = sweep.code_level.to_numpy(), (sweep.to_numpy() - centre) @ directions
        index = np.indices(points.shape[:2]).reshape(2, -1)
        flat = points.reshape(-1, len(names))
        tables.append(point_table(flat, code=code, code_level=levels[index[0]], sample=index[1]))
        legend |= draw_data(study, axes, real)
        legend |= draw_sweep(axes, code, levels, points)
        axes.set(title=code_name(code), xlabel=names[0] if dim > 1 else "value of the code")
    if is_classified:
        levels = sweeps[CATEGORICAL].code_level.to_numpy()
        draw_levels(row[-1], CATEGORICAL, levels, [real[classes == level] for level in levels])
        row[-1].set(title="data, by guessed class", xlabel=names[0])
    row[0].set_ylabel(names[-1])
    add_legend(figure, legend)
    return figure, pd.concat(tables), point_caption(codes, dim, is_classified)


def point_caption(codes: list[str], dim: int, is_classified: bool) -> str:
    sentences = {
        "Classes that do not overlap can be read back from the output.": CATEGORICAL in codes,
        "Each line follows a continuous code over its range; the further it moves the output, the more the "
        "code controls.": codes != [CATEGORICAL],
        "The last panel gives each data point the class that the auxiliary network finds most likely.": (
            is_classified
        ),
        f"The {dim} columns are projected on the two directions in which these outputs vary most.": dim > 2,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def data_points(study: Results, setting: Selection) -> tuple[np.ndarray, np.ndarray]:
    """Rows of the data, where the dataset keeps any, and the auxiliary network's class for each, or NaN."""
    empty = xr.DataArray(np.empty((0, study.data.sizes["coordinate"])), dims=("sample", "coordinate"))
    real = study.data.get("data_sample", empty).transpose("sample", "coordinate").to_numpy()
    classes = pick(study.data.get("data_code", xr.DataArray(np.nan)), setting).to_numpy()
    kept = np.flatnonzero(np.isfinite(real).all(1))[:DATA_POINTS_SHOWN]
    return real[kept], np.broadcast_to(classes, len(real))[kept].astype(float)


def point_table(points: np.ndarray, **about: Any) -> pd.DataFrame:
    names = ["output"] if points.shape[1] == 1 else ["x", "y"]
    return pd.DataFrame({**about, **dict(zip(names, points.T, strict=True))})


def draw_data(study: Results, axes: Axes, real: np.ndarray) -> Legend:
    if real.shape[1] == 1:
        low, high = np.interp([0.05, 0.95], study.data.level, study.data.data_quantile.to_numpy().ravel())
        return {"middle 90% of the data": axes.axhspan(low, high, color=DATA_GREY, alpha=0.4, linewidth=0)}
    if not len(real):
        return {}
    axes.plot(*real.T, marker="o", color=DATA_GREY, zorder=1, **DOT)
    return {"data": mark("o", DATA_GREY, filled=True)}


def draw_sweep(axes: Axes, code: str, levels: np.ndarray, points: np.ndarray) -> Legend:
    """`points` is (level, sample, direction). With one direction, the code's value runs across."""
    if points.shape[-1] == 1:
        jitter = np.linspace(-0.25, 0.25, points.shape[1]) * (code == CATEGORICAL)
        points = np.stack([levels[:, None] + jitter, points[..., 0]], -1)
        if code == CATEGORICAL:
            axes.set_xticks(levels, [level_label(code, level) for level in levels])
    if code != CATEGORICAL:
        axes.add_collection(LineCollection(list(points.swapaxes(0, 1)), colors="#777777", linewidths=0.5))
    return draw_levels(axes, code, levels, list(points))


def draw_levels(axes: Axes, code: str, levels: np.ndarray, groups: list[np.ndarray]) -> Legend:
    """Each level's points in its own shade and, for a class, its own shape."""
    legend: Legend = {}
    named = spread(list(range(len(levels))), LEVELS_SHOWN if code == CATEGORICAL else 2)
    for order, (level, points) in enumerate(zip(levels, groups, strict=True)):
        shade = CODE_SHADES(0.85 * order / max(1, len(levels) - 1))
        shape = SHAPES[1:][order % (len(SHAPES) - 1)] if code == CATEGORICAL else "o"
        axes.plot(*points.T, marker=shape, color=shade, **DOT)
        if order in named:
            noun = "class" if code == CATEGORICAL else "continuous code at"
            legend[f"{noun} {level_label(code, level)}"] = mark(shape, shade, filled=True)
    return legend
