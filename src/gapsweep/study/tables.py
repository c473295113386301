"""One kind of stored result, laid out along the grid's dimensions."""

import numpy as np
import xarray as xr

from gapsweep.core.setting import Task
from gapsweep.study.store import gather
from gapsweep.study.study import Study
from gapsweep.study.work import KINDS, TaskGrid, series_of

WEIGHT_DIMS = {"hidden": ("neuron", "noise_input"), "output": ("coordinate", "output_input")}


def widened(key: str, weights: np.ndarray, width: int) -> np.ndarray:
    """The same networks with zero neurons added, so that several widths share an array."""
    axis, own = (-2, weights.shape[-2]) if key == "hidden" else (-1, weights.shape[-1] - 1)
    zero = 0 * weights.take([0], axis)  # NaN for a missing fit
    return weights if own == width else np.insert(weights, [own] * (width - own), zero, axis)


class Table:
    def __init__(self, study: Study, kind: str) -> None:
        config, width = study.config, max(study.config.grid.widths)
        grid, all_series = TaskGrid(config, kind), list(series_of(config, kind))
        self.kind = KINDS[kind]
        self.shape = (len(config.grid.activation), len(config.grid.V), -1, *grid.shape)
        self.empty_shape = (len(all_series), *grid.shape)
        self.weight_shapes = {"hidden": (width, study.noise_dim + 1), "output": (study.data.dim, width + 1)}
        self.arrays: dict[str, np.ndarray] = {}
        self.cpu_seconds = 0.0
        store = study.store
        for index, series in enumerate(all_series):
            stored = gather(series.folder(store), grid)
            self.cpu_seconds += stored.cpu_seconds
            for key in [key for key in stored.rows if not key.startswith("start_")]:
                values = stored.rows.pop(key)
                values = widened(key, values, width) if key in WEIGHT_DIMS else values
                if key not in self.arrays:
                    self.arrays[key] = np.full((len(all_series), *values.shape), np.nan)
                self.arrays[key][index] = values

    def get(self, key: str, *inner_dims: str) -> xr.DataArray:
        """NaN wherever nothing is stored yet."""
        inner_dims = WEIGHT_DIMS.get(key, inner_dims)
        values = self.arrays.get(key)
        if values is None:
            values = np.full(self.empty_shape + self.weight_shapes.get(key, (1,) * len(inner_dims)), np.nan)
        dims = ("activation", "V", "width", *Task._fields, *inner_dims)
        array = xr.DataArray(values.reshape(self.shape + values.shape[5:]), dims=dims)
        unused = [axis for axis in Task._fields if axis not in self.kind.axes]
        return array.squeeze(unused if self.kind.has_width else [*unused, "width"])
