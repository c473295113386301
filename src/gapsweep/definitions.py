"""Definitions that the report shares with the code behind its dataset."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

RESOLUTION = 10
ROUNDING = 1e-12
"""No error is taken to be smaller, so that rounding noise is never resolved."""
PLACEBO_RESOLUTION = 5
SINGLE_ROUNDING = 1e-6
"""Deep networks work in single precision."""
PLACEBOS = {name: f"{name}_placebo" for name in ("held_out_gap", "fitted_gap")} | dict.fromkeys(
    ("gap_nm", "gap_n"), "gap_placebo"
)


def is_resolved(size: Any, error: Any) -> Any:
    """Whether a quantity stands clear of the solver's error in it. For arrays of any kind."""
    return size > RESOLUTION * np.maximum(error, ROUNDING)


def placebo_error(placebo: Any) -> Any:
    """The error that `is_resolved` should weigh, given a placebo's replicates along the last axis.

    A quantity is then resolved at `PLACEBO_RESOLUTION` times their rms. One replicate shows no spread.
    """
    count = np.isfinite(placebo).sum(-1)
    rms = np.sqrt(np.nansum(placebo**2, -1) / np.maximum(count, 1))
    return np.where(count > 1, np.maximum(rms, SINGLE_ROUNDING) * PLACEBO_RESOLUTION / RESOLUTION, np.nan)


@dataclass(frozen=True)
class Codes:
    """InfoGAN's codes. The generator's input is the noise, then the continuous codes, then a one-hot code."""

    categorical: int = 0
    """The number of classes, or 0."""
    continuous: int = 0
    sd: float = 0.25
    """ω, the fixed standard deviation with which the auxiliary network guesses a continuous code."""

    @property
    def columns(self) -> int:
        return self.categorical + self.continuous

    @property
    def guessed(self) -> int:
        """The continuous codes to guess. With no codes at all, the last noise coordinate serves as one."""
        return self.continuous if self.columns else 1

    @property
    def heads(self) -> int:
        """An auxiliary network has a logit for each class, then a guess for each continuous code."""
        return self.categorical + self.guessed

    @property
    def ceiling(self) -> float:
        """L_I when every code is recovered exactly. A code that is uniform on [0, 1] has no entropy."""
        return math.log(max(1, self.categorical)) - self.guessed * math.log(self.sd * math.sqrt(2 * math.pi))
