"""The limit laws [L6] and [L9] for the gap of objective (7), in the cells where they apply."""

import numpy as np

from gapsweep.audit.formulas.scope import Scope

APPROXIMATION_SHARE = 0.06
"""[L9] needs the generator to match the data: the amplified error |d_I + λμ| may be this share of λσ."""


def predict(scope: Scope) -> tuple[np.ndarray, np.ndarray]:
    """The law's label, or the empty string, and the rms gap that it predicts."""
    grid, lam = scope.grid, scope.value("lam")
    collapsed = np.isfinite(scope.value("L1")) & (lam >= grid["critical_lam_upper"])

    signal = lam * grid["data_sd_population"]
    # Steep discriminators make the approximation error vary more from sample to sample.
    amplification = scope.value("max(1, min(L1, 1) * V**2)")
    approximation = amplification * np.abs(grid["d_population"] + lam * grid["data_mean_population"])
    cancellable = (lam > 0) & (lam <= np.minimum(1, scope.value("L1 * V**2")))
    matched = (
        np.isfinite(scope.value("L1 + L2")) & cancellable & (approximation <= APPROXIMATION_SHARE * signal)
    )

    cases = [grid.linear & collapsed, grid.linear & matched]
    spread = np.select(cases, [grid["collapse_sd"], signal], np.nan)
    return np.select(cases, ["L6", "L9"], ""), spread / np.sqrt(scope.value("n"))
