"""The error of a gap, and the rule by which a fit stops. It reads stored rows, and needs no torch.

Each search follows its own minimum from the population to the sample, so what it misses on both cancels in
its gap. The spread of those gaps, and what no search has finished, is the error that remains.
"""

from typing import NamedTuple

import numpy as np

from gapsweep.core.setting import Rows
from gapsweep.core.tuning.options import ERROR, POPULATION_SERVES, SMALLEST_ERROR, TARGET_MARGIN

Number = float | np.ndarray
COLUMNS = (
    *(
        "value",
        "error",
        "unfinished",
        "rule_error",
        "search_values",
        "baseline",
    ),
    *("work", "budget", "precision", "target", "data_variance", "noise_variance"),
)
"""All that this module reads. An earlier release stored only the first two."""


def column(rows: Rows, name: str) -> np.ndarray:
    return rows.get(name, np.nan * rows["value"])


class GapError(NamedTuple):
    total: np.ndarray
    population: np.ndarray
    """The part that no work on the sample's fit can remove."""
    rules: np.ndarray
    """The part that comes from quadrature, which no work removes."""


def gap_error(fits: Rows, populations: Rows) -> GapError:
    """The lesser of the paired error and the sum of the two values' own errors."""
    apart = fits["error"] + populations["error"]
    rules = column(fits, "rule_error") + column(populations, "rule_error")
    if "baseline" not in fits:
        return GapError(apart, populations["error"] + 0 * apart, rules)
    gap = fits["value"] - populations["value"]
    strays = np.sort(abs(fits["search_values"] - fits["baseline"] - gap[..., None]), -1)
    spread = ERROR.middle_pair * strays[..., strays.shape[-1] // 2] + ERROR.furthest_pair * strays[..., -1]
    shared = column(populations, "unfinished")
    paired = spread + fits["unfinished"] + shared + rules
    # Some sample's generator may since have lowered the population's value, which the spread then shows.
    shared = shared + (fits["baseline"].min(-1) - populations["value"]) * ~is_stale(fits, populations)
    return GapError(np.fmin(apart, paired), np.where(paired < apart, shared, populations["error"]), rules)


def predicted_rms(populations: Rows, n: np.ndarray, m: np.ndarray) -> np.ndarray:
    """[L10], where m = 0 stands for the noise's law."""
    noise = column(populations, "noise_variance") / np.where(m > 0, m, np.inf)
    return np.sqrt(column(populations, "data_variance") / n + noise)


def is_stale(fits: Rows, populations: Rows) -> np.ndarray:
    """Whether the population has found better generators since the fit began from them."""
    return (fits["baseline"] != populations["search_values"]).any(-1)


def spent(fits: Rows, populations: Rows) -> np.ndarray:
    """The work done from the population's present generators."""
    return np.where(is_stale(fits, populations), 0, fits["work"])


def fit_wants_more(
    tasks: np.ndarray,
    fits: Rows,
    populations: Rows,
    budget: Number,
    precision: Number,
) -> np.ndarray:
    """A fit's own gap also sets its scale, since some gaps have no limit law and some outgrow it."""
    if "work" not in fits or "work" not in populations:
        return np.zeros(fits["value"].shape, bool)
    error = gap_error(fits, populations)
    predicted = predicted_rms(populations, tasks[..., 1], tasks[..., 2])
    scale = np.fmax(predicted, abs(fits["value"] - populations["value"]))
    target = np.maximum(TARGET_MARGIN * precision * scale, SMALLEST_ERROR)
    # Below the error that it cannot remove, a fit's own would gain its gap little.
    needy = error.total > np.maximum(target, 2 * (error.population + error.rules))
    return (needy & (fits["work"] < budget)) | ((error.total > target) & is_stale(fits, populations))


def population_error(populations: Rows) -> np.ndarray:
    """The part that more work could remove."""
    return populations["error"] - column(populations, "rule_error")


def population_wants_more(populations: Rows, budget: Number, target: Number) -> np.ndarray:
    return (column(populations, "work") < budget) & (population_error(populations) > target)


def population_target(populations: Rows, effort: int, precision: float) -> np.ndarray:
    predicted = np.sqrt(column(populations, "data_variance") / (POPULATION_SERVES * effort))
    return np.fmax(TARGET_MARGIN * precision * predicted, SMALLEST_ERROR)


def next_work(spent: float, budget: float) -> float:
    """Each pass doubles the work so far, as far as the budget goes."""
    return max(1, min(spent, budget - spent))
