"""The kinds of result that a study holds, and the tasks that its grid asks of each."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gapsweep.core.laws import Law
from gapsweep.core.setting import Setting, Task
from gapsweep.study.config import Config
from gapsweep.study.study import Study


@dataclass(frozen=True)
class Kind:
    rule: str
    """The Snakemake rule whose jobs compute it."""
    noun: str
    axes: tuple[str, ...]
    """The fields of `Task` that vary; the others are 0."""
    has_width: bool = True
    needs_population: bool = False


KINDS = {
    "population": Kind("population", "population fits", ("lam",)),
    "fit": Kind("train", "fits", ("lam", "n", "m", "replicate"), needs_population=True),
    "law": Kind("measure", "collapse measurements", (), has_width=False),
    "data": Kind("measure", "data complexities", ("n", "replicate"), has_width=False),
    "noise": Kind("measure", "noise complexities", ("m", "replicate")),
    "generator": Kind("measure", "noise deviations", ("lam", "m", "replicate"), needs_population=True),
}


class Series(NamedTuple):
    """The results of one kind for one setting, which share a folder of the store."""

    kind: str
    activation: str
    V: float
    width: int

    def folder(self, store: Path) -> Path:
        return store / f"{self.activation.replace('/', '+')}-V{self.V!r}-width{self.width}" / self.kind

    def setting(self, study: Study, law: Law) -> Setting:
        config = study.config
        return Setting(law, study.noise_dim, config.seed, self.activation, self.V, self.width, config.effort)

    @property
    def population(self) -> "Series":
        return self._replace(kind="population")

    def describe(self, **place: float) -> str:
        """Such as "fits at ramp, V=2, width=8, n=64"."""
        values = {"V": self.V} | ({"width": self.width} if KINDS[self.kind].has_width else {}) | place
        where = ", ".join(f"{name}={value:.12g}" for name, value in values.items())
        return f"{KINDS[self.kind].noun} at {self.activation}, {where}"


def series_of(config: Config, kind: str) -> Iterator[Series]:
    """In the order of the dimensions activation, V, width."""
    grid = config.grid
    widths = grid.widths if KINDS[kind].has_width else [Setting.width]
    return (Series(kind, *setting) for setting in itertools.product(grid.activation, grid.V, widths))


class TaskGrid:
    """The tasks that a config asks of one kind, as a (lam, n, m, replicate) array."""

    def __init__(self, config: Config, kind: str) -> None:
        grid = config.grid
        m = [0, *grid.m] if kind == "fit" else grid.m  # m = 0 is a fit of (9)
        values = {"lam": grid.lam, "n": grid.n, "m": m, "replicate": range(config.replicates)}
        self.axes = [np.array(values[a] if a in KINDS[kind].axes else [0], float) for a in Task._fields]
        self.shape = tuple(map(len, self.axes))

    def locate(self, tasks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these tasks, (B, 4), are on the grid, and the flat positions of those."""
        nearest = [
            np.searchsorted(a, t).clip(max=len(a) - 1) for a, t in zip(self.axes, tasks.T, strict=True)
        ]
        on_grid = np.all([a[i] == t for a, i, t in zip(self.axes, nearest, tasks.T, strict=True)], axis=0)
        return on_grid, np.ravel_multi_index(nearest, self.shape)[on_grid]

    def tasks(self, mask: np.ndarray) -> np.ndarray:
        """The marked tasks, (B, 4), ordered by n, then m, so that neighbours share a shape."""
        n, m, lam, replicate = np.nonzero(mask.transpose(1, 2, 0, 3))
        return np.stack([a[i] for a, i in zip(self.axes, (lam, n, m, replicate), strict=True)], 1)


def as_tasks(rows: np.ndarray) -> list[Task]:
    return [Task(lam, int(n), int(m), int(replicate)) for lam, n, m, replicate in rows.tolist()]
