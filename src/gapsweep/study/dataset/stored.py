"""One kind of stored result, laid out along the grid's dimensions."""

import numpy as np
import xarray as xr

from gapsweep.core.setting import Rows, Task
from gapsweep.study.store.batches import gather
from gapsweep.study.store.work import KINDS, TaskGrid, series_of, setting_axes
from gapsweep.study.study import Study

SAMPLE_FITS = {"": slice(1, None), "_n": 0}
"""Where the fits of (8) and of (9) lie along m, by the suffix of their variables."""
WEIGHT_DIMS = {
    "hidden": ("neuron", "noise_input"),
    "output": ("coordinate", "output_input"),
    "critic_hidden": ("critic_neuron", "critic_input"),
    "critic_output": ("critic_score", "critic_output_input"),
}


def neurons(key: str, weights: np.ndarray) -> int:
    return weights.shape[-2] if key.endswith("hidden") else weights.shape[-1] - 1


def widened(key: str, weights: np.ndarray, width: int) -> np.ndarray:
    """The same networks with zero neurons added, so that several widths share an array. Others pass."""
    if key not in WEIGHT_DIMS:
        return weights
    axis, own = -2 if key.endswith("hidden") else -1, neurons(key, weights)
    zero = 0 * weights.take([0], axis)  # NaN for a missing fit
    return weights if own == width else np.insert(weights, [own] * (width - own), zero, axis)


def is_reported(key: str) -> bool:
    return not key.startswith(("start_", "witness_"))


class StoredArrays:
    def __init__(self, study: Study, kind: str) -> None:
        config, width = study.config, max(study.config.grid.widths)
        grid, settings = TaskGrid(config, kind), setting_axes(config, kind)
        self.dims = (*settings, *Task._fields)
        self.shape = (*map(len, settings.values()), *grid.shape)
        self.unused = [axis for axis in Task._fields if axis not in KINDS[kind].axes]
        self.weight_shapes = {"hidden": (width, study.noise_dim + 1), "output": (study.data.dim, width + 1)}
        self.arrays: dict[str, np.ndarray] = {}
        self.cpu_seconds = 0.0
        for series in series_of(config, kind):
            stored, place = gather(series.folder(study), grid, is_reported), series.place(config)
            self.cpu_seconds += stored.cpu_seconds
            for key in list(stored.rows):
                values, size = stored.rows.pop(key), width
                if key.startswith("critic_"):  # Each objective has its own number of neurons.
                    size = max(neurons(key, weights) for weights in (values, self.arrays.get(key, values)))
                    self.arrays |= {key: widened(key, self.arrays[key], size)} if key in self.arrays else {}
                values = widened(key, values, size)
                if key not in self.arrays:
                    self.arrays[key] = np.full(self.shape[: len(place)] + values.shape, np.nan)
                self.arrays[key][place] = values

    def rows(self, keys: tuple[str, ...]) -> Rows:
        """Those of the columns that are stored, with the settings' axes and then all four of a task's."""
        empty = dict.fromkeys(("value", "error"), np.full(self.shape, np.nan))
        return empty | {key: self.arrays[key] for key in keys if key in self.arrays}

    def get(self, key: str, *inner_dims: str) -> xr.DataArray:
        """NaN wherever nothing is stored yet."""
        inner_dims = WEIGHT_DIMS.get(key, inner_dims)
        values = self.arrays.get(key)
        if values is None:
            values = np.full(self.shape + self.weight_shapes.get(key, (1,) * len(inner_dims)), np.nan)
        return xr.DataArray(values, dims=(*self.dims, *inner_dims)).squeeze(self.unused)
