"""A study's variables as plain arrays that broadcast against one another."""

import json
from collections.abc import Callable

import numpy as np
lazy import xarray as xr

from gapsweep.core.activations import Activation
from gapsweep.core.names import activation_pair, objective_named
from gapsweep.definitions import Codes


class Measured:
    """Arrays have one axis per entry of `dims`, of length 1 where they do not vary. Replicates come last."""

    def __init__(self, dataset: xr.Dataset) -> None:
        self.dataset = dataset
        self.population_dims = tuple(map(str, dataset["d_population"].dims))
        self.cell_dims = (*self.population_dims, "n", "m")
        self.dims = (*self.cell_dims, "replicate")
        self.cell_shape = tuple(dataset.sizes[dim] for dim in self.cell_dims)
        self.d = int(dataset.attrs["data_dim"])
        self.k = int(dataset.attrs["noise_dim"])
        self.codes = Codes(**json.loads(dataset.attrs["codes"]))

    def __getitem__(self, name: str) -> np.ndarray:
        return self.aligned(self.dataset[name].variable).astype(float, copy=False)

    def aligned(self, variable: xr.Variable) -> np.ndarray:
        return variable.set_dims({dim: variable.sizes.get(dim, 1) for dim in self.dims}).values

    def over(
        self, dim: str, find: Callable[[str], object], function: Callable[..., float], *axes: str
    ) -> np.ndarray:
        """function(find(name), *axes) over a coordinate of names and the named numeric axes."""
        names = self.aligned(self.dataset[dim].variable)
        # Found first, or NumPy would warn of any floating-point flag that loading a user's code sets.
        found = {name: find(name) for name in names.flat}
        table = np.vectorize(lambda name, *values: function(found[name], *values), otypes=[float])
        return table(names, *(self[axis] for axis in axes))

    def tabulate(self, function: Callable[..., float], *axes: str) -> np.ndarray:
        """function(s1, s2, *axes) over the activations and the named axes."""
        return self.over("activation", activation_pair, lambda pair, *values: function(*pair, *values), *axes)

    def of_objective(self, function: Callable[..., float], *axes: str) -> np.ndarray:
        """function(objective, *axes) over the objectives and the named axes."""
        return self.over("objective", objective_named, function, *axes)

    @property
    def linear(self) -> np.ndarray:
        """Where the objective is (7)."""
        return self.of_objective(lambda objective: objective.linear) > 0

    def of_activation(self, layer: int, attribute: Callable[[Activation], float]) -> np.ndarray:
        """A property of the discriminator's activation (layer 1) or the generator's (layer 2)."""
        return self.tabulate(lambda *pair: attribute(pair[layer - 1]))

    def spread(self, array: np.ndarray, dims: tuple[str, ...]) -> np.ndarray:
        """The array at full size over `dims`, which must include every axis on which it varies."""
        shape = tuple(self.dataset.sizes[dim] if dim in dims else 1 for dim in self.dims)
        return np.broadcast_to(array, shape).reshape([self.dataset.sizes[dim] for dim in dims])


def count(values: np.ndarray) -> np.ndarray:
    """The number of replicates present."""
    return (~np.isnan(values)).sum(-1, keepdims=True)


def mean(values: np.ndarray) -> np.ndarray:
    """The mean over the replicates present; NaN, without a warning, where there are none."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, -1, keepdims=True) / count(values)


def median(values: np.ndarray) -> np.ndarray:
    """The median over the replicates present."""
    middle = np.concatenate([(count(values) - 1) // 2, count(values) // 2], -1)
    return np.take_along_axis(np.sort(values, -1), middle, -1).mean(-1, keepdims=True)
