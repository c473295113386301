"""Stored networks as PyTorch modules."""

import warnings
from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from gapsweep.arguments import as_count
from gapsweep.core.activations import Activation
from gapsweep.core.laws import random_inputs
from gapsweep.core.networks import hidden_layer

ROWS_AT_ONCE = 4096
Units = tuple[np.ndarray, np.ndarray]
"""The values in the data's own units that a study calls 0 and 1."""


class TwoLayer(nn.Module):
    """`hidden` is (width, inputs+1) and `output` (outputs, width+1), with the biases last."""

    def __init__(self, s: Activation, hidden: np.ndarray, output: np.ndarray) -> None:
        super().__init__()
        self.s = s
        self.hidden, self.output = (nn.Parameter(torch.tensor(rows), False) for rows in (hidden, output))

    def forward(self, x: Tensor) -> Tensor:
        """In double precision, whatever x is."""
        _, units = hidden_layer(self.s, self.hidden[None], x.to(self.hidden)[None])
        return units[0].T @ self.output[:, :-1].T + self.output[:, -1]


class Generator(nn.Module):
    """From inputs (B, k) to points (B, d) on the study's scale, where the data fill the unit cube."""

    def __init__(
        self, network: nn.Module, k: int, classes: int, find_units: Callable[[], Units | None]
    ) -> None:
        super().__init__()
        self.network, self.k, self.classes, self.find_units = network, k, classes, find_units
        self.eval()

    def forward(self, z: Tensor) -> Tensor:
        return self.network(z)

    @cached_property
    def units(self) -> Units | None:
        """None if neither the table nor the store is at hand."""
        return self.find_units()

    def sample(self, count: int, seed: int | None = None, scaled: bool = False) -> np.ndarray:
        """(count, d) in the data's own units or, if `scaled`, on the study's scale."""
        rng = np.random.default_rng(seed)
        z = random_inputs(self.k, as_count(count, "count", 1, 10**8), self.classes, rng)
        with torch.no_grad():
            points = (
                torch.cat(list(map(self, torch.from_numpy(z).split(ROWS_AT_ONCE)))).double().cpu().numpy()
            )
        return points if scaled else self.in_units(points)

    def in_units(self, points: np.ndarray) -> np.ndarray:
        """Any points on the study's scale, such as a fit's data, in the data's own units."""
        if self.units is None:
            warnings.warn(
                "neither the data's table nor the study's store is at hand, so these points are scaled to "
                "[0, 1]; pass the table as gapsweep.load(..., file=PATH)",
                stacklevel=2,
            )
            return points
        low, high = self.units
        return low * (1 - points) + high * points
