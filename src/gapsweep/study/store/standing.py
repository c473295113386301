"""Where a setting's accurate fits stand: which cells are unresolved, why, and which work would help."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import cast

import numpy as np

from gapsweep.core.laws import uniform
from gapsweep.core.setting import Rows, Setting, Task
from gapsweep.core.tuning.options import SMALLEST_ERROR
from gapsweep.definitions import RESOLUTION, is_resolved
from gapsweep.solvers.gaps import precision
from gapsweep.solvers.interface import MinimaxSolver
from gapsweep.study.store.batches import Gathered, gather
from gapsweep.study.store.work import KINDS, Series, TaskGrid
from gapsweep.study.study import Study

POPULATION_SHARE = 0.25
"""A population whose own error passes this share of a cell's allowed error is worked on before its fits."""
ERROR_DECAY = 0.5
"""Errors fall about as the work to this power."""


class Limit(StrEnum):
    """What keeps a cell from being resolved. The first that fits is named."""

    NONE = ""
    TINY = "tiny gap"
    QUADRATURE = "quadrature"
    PRECISION = "precision"
    POPULATION = "population"
    FITS = "fits"


def over_replicates(statistic: Callable[..., np.ndarray], values: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # A cell with no fit yet is NaN.
        return statistic(values, axis=3, keepdims=True)


@dataclass(frozen=True)
class Standing:
    """Arrays are (lam, n, m, replicate), with length 1 along what does not matter. m = 0 comes first."""

    study: Study
    series: Series
    populations: Rows
    fits: Rows
    """NaN where nothing is stored."""

    @staticmethod
    def stored(study: Study, series: Series, job: str = "") -> tuple[Standing, Gathered, Gathered]:
        """With the populations and the fits that it read. A `job` sees no fits of its run's other jobs."""
        series, read = series._replace(kind="fit"), precision.COLUMNS.__contains__
        parts = (
            gather(series.population.folder(study), TaskGrid(study.config, "population"), read),
            gather(series.folder(study), TaskGrid(study.config, "fit"), read, job),
        )
        rows = (
            part.rows or dict.fromkeys(("value", "error"), np.full(part.found.shape, np.nan))
            for part in parts
        )
        return Standing(study, series, *rows), *parts

    @cached_property
    def grid(self) -> TaskGrid:
        return TaskGrid(self.study.config, "fit")

    @cached_property
    def setting(self) -> Setting:
        """With a stand-in for the data, of which costs and allowances need only the dimension."""
        return self.series.setting(self.study, uniform(self.study.data.dim))

    @cached_property
    def solver(self) -> MinimaxSolver:
        return cast(MinimaxSolver, KINDS["fit"].computation(self.setting))

    @cached_property
    def errors(self) -> precision.GapError:
        """Each cell's medians."""
        parts = precision.gap_error(self.fits, self.populations)
        return precision.GapError(*(over_replicates(np.nanmedian, part) for part in parts))

    @cached_property
    def rms(self) -> np.ndarray:
        return over_replicates(np.nanmean, (self.fits["value"] - self.populations["value"]) ** 2) ** 0.5

    @property
    def imprecise(self) -> np.ndarray:
        return self.errors.total > np.maximum(self.setting.precision * self.rms, SMALLEST_ERROR)

    def fits_wanting(self, **settings: np.ndarray) -> np.ndarray:
        """Those that want another pass, under the config's settings or under these."""
        if "work" not in self.fits:
            return np.zeros(self.grid.shape, bool)
        tasks = self.grid.everything
        if settings:
            return precision.fit_wants_more(tasks, self.fits, self.populations, **settings)
        return self.solver.wants_more(self.setting, tasks, self.fits, self.populations)

    @cached_property
    def populations_to_do(self) -> np.ndarray:
        """Those that are absent or were interrupted, and those that limit an imprecise cell."""
        rows = self.populations
        interrupted = precision.population_wants_more(
            rows, *(precision.column(rows, key) for key in ("budget", "target"))
        )
        allowed = POPULATION_SHARE * self.setting.precision * self.rms
        limiting = (self.imprecise & (precision.population_error(rows) > allowed)).any((1, 2), keepdims=True)
        wanting = self.solver.wants_more(self.setting, self.grid.everything, rows, {})
        # A large n can need more than the population's own target, so a raised effort always buys a pass.
        raised = precision.column(rows, "budget") < self.solver.budget(self.setting, population=True)
        return np.isnan(rows["value"]) | (wanting & interrupted) | (limiting & (wanting | raised))

    @cached_property
    def fits_to_do(self) -> np.ndarray:
        """Those that are absent or were interrupted, and those in an imprecise cell that may do more."""
        wanting = self.fits_wanting()
        if wanting.any():
            fresh = ~precision.is_stale(self.fits, self.populations)
            interrupted = fresh & self.fits_wanting(
                budget=self.fits["budget"], precision=self.fits["precision"]
            )
            wanting &= interrupted | self.imprecise
        return np.isnan(self.fits["value"]) | wanting

    @cached_property
    def limits(self) -> np.ndarray:
        allowed, errors = self.rms / RESOLUTION, self.errors
        stopped_early = self.fits_wanting(budget=precision.column(self.fits, "budget"), precision=np.zeros(1))
        reasons = {
            Limit.NONE: is_resolved(self.rms, errors.total) | np.isnan(self.rms),
            Limit.TINY: allowed < SMALLEST_ERROR,
            Limit.QUADRATURE: errors.rules > allowed,
            Limit.PRECISION: stopped_early.mean(3, keepdims=True) > 0.5,
            Limit.POPULATION: 2 * (errors.population + errors.rules) > errors.total,
        }
        return np.select(list(reasons.values()), [limit.value for limit in reasons], Limit.FITS.value)

    def remedy(self) -> tuple[np.ndarray, np.ndarray]:
        """About the effort that would resolve each cell, and its fits' CPU seconds. NaN where none would."""
        limits, config = self.limits, self.study.config
        with np.errstate(all="ignore"):
            shortfall = np.maximum(RESOLUTION * self.errors.total / self.rms, 1) ** (1 / ERROR_DECAY)
        effort = np.select(
            [limits == Limit.PRECISION, np.isin(limits, [Limit.POPULATION, Limit.FITS])],
            [config.effort, np.maximum(np.ceil(config.effort * shortfall), config.effort + 1)],
            np.nan,
        )
        _, ns, ms, _ = self.grid.axes
        each = [[self.solver.cost(self.setting, Task(0, int(n), int(m), 0), 1) for m in ms] for n in ns]
        return effort, effort / config.effort * config.replicates * np.array(each)[..., None]
