"""The kinds of result that a study holds, and the tasks that its grid asks of each."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gapsweep.core.batches import Computation
from gapsweep.core.deep import OWN
from gapsweep.core.game import Game
from gapsweep.core.laws import Law
from gapsweep.core.objectives import LINEAR
from gapsweep.core.setting import Alternation, Setting, Task
from gapsweep.measurements import kinds
from gapsweep.solvers.deep import kinds as deep
from gapsweep.solvers.registry import solver_for
from gapsweep.study.config.models import Config
from gapsweep.study.study import Study

SETTING_AXES = ("activation", "V", "width", "objective")


@dataclass(frozen=True)
class WorkKind:
    rule: str
    """The Snakemake rule whose jobs compute it."""
    noun: str
    axes: tuple[str, ...]
    """The fields of `Task` that vary; the others are 0."""
    ignores: tuple[str, ...] = ()
    """The `SETTING_AXES` that make no difference to it, and so keep their defaults."""
    needs_population: bool = False
    linear_only: bool = False
    trainer: str | None = None
    """The trainer that asks for it, unless all do."""
    deep: bool = False
    method: Computation | None = None
    """Unless a solver is chosen for the game."""

    def computation(self, setting: Setting) -> Computation:
        return self.method or solver_for(Game.of(setting), self.trainer or "accurate")


KINDS = {
    "population": WorkKind("population", "population fits", ("lam",)),
    "fit": WorkKind("train", "fits", Task._fields, needs_population=True),
    "alternating": WorkKind("train", "alternating fits", Task._fields, trainer="alternating"),
    "law": WorkKind("measure", "collapse measurements", (), ignores=("width", "objective"), method=kinds.LAW),
    "data": WorkKind(
        "measure",
        "data complexities",
        ("n", "replicate"),
        ignores=("width", "objective"),
        method=kinds.DATA,
    ),
    "noise": WorkKind(
        "measure", "noise complexities", ("m", "replicate"), ignores=("objective",), method=kinds.NOISE
    ),
    "generator": WorkKind(
        "measure",
        "noise deviations",
        ("lam", "m", "replicate"),
        needs_population=True,
        linear_only=True,
        method=kinds.GENERATOR,
    ),
    "deep_population": WorkKind("train", "population fits", ("lam", "replicate"), deep=True, method=deep.FIT),
    "deep_fit": WorkKind("train", "fits", Task._fields, deep=True, method=deep.FIT),
    "deep_data": WorkKind(
        "measure",
        "data complexities",
        ("n", "replicate"),
        ignores=("objective",),
        deep=True,
        method=deep.DATA,
    ),
    "deep_noise": WorkKind(
        "measure",
        "noise complexities",
        ("m", "replicate"),
        ignores=("objective",),
        deep=True,
        method=deep.NOISE,
    ),
}
TRAINED = tuple(name for name, kind in KINDS.items() if kind.rule == "train")
SAMPLE_FIT_KINDS = ("fit", "deep_fit")
WEIGHTS = "weights"
"""The folder, within that of a series, for its deep networks."""


class Series(NamedTuple):
    """The results of one kind for one setting, which share a folder of the store."""

    kind: str
    activation: str
    V: float
    width: int = Setting.width
    objective: str = LINEAR.name
    depth: int = 0
    """Of built-in deep networks."""
    source: str = ""
    """Its population, in a joint study."""

    def member(self, study: Study) -> Study:
        return study.members[self.source] if self.source else study

    def folder(self, study: Study) -> Path:
        def key(name: str) -> str:
            """A plugin goes by what it computes, so that an edit leaves its earlier results behind."""
            return "+".join(study.plugins.fingerprints.get(part, part) for part in name.split("/"))

        study, kind = self.member(study), KINDS[self.kind]
        config = study.config
        setting = f"{key(self.activation)}-V{self.V!r}-width{self.width}-{key(self.objective)}"
        if kind.deep:
            # A user's networks go by what they compute too, and convolutions by the images' shape.
            own = [key(shapes.name) for shapes in study.own_networks]
            sides = (study.data.shape or []) * (config.family == "conv")
            setting = "-".join([config.family, *own, *map(str, sides), f"depth{self.depth}", setting])
        options = config.training if kind.deep else config.alternating if kind.trainer else None
        return study.store / setting / "-".join([self.kind, *(repr(value) for _, value in options or ())])

    def setting(self, study: Study, law: Law) -> Setting:
        study = self.member(study)
        config = study.config
        return Setting(
            law,
            study.noise_dim,
            config.seed,
            effort=config.effort,
            precision=config.precision,
            codes=study.codes,
            alternation=Alternation(**config.alternating.model_dump()),
            networks=study.networks(self.depth),
            **{axis: getattr(self, axis) for axis in SETTING_AXES},
        )

    @property
    def other_objective(self) -> list[str]:
        """The objective's name, unless it is (7)."""
        return [self.objective] * (self.objective != LINEAR.name)

    @property
    def slug(self) -> str:
        """Its setting in a form that suits a file's name, such as "step+sigmoid-V2"."""
        parts = [self.activation, f"V{self.V:g}"] + [f"width{self.width}"] * (self.width != Setting.width)
        parts = [self.source] * bool(self.source) + parts + [f"depth{self.depth}"] * bool(self.depth)
        parts += self.other_objective
        return re.sub(r"[^A-Za-z0-9.+-]", "_", "-".join(parts).replace("/", "+"))

    @property
    def population(self) -> Series:
        return self._replace(kind="population")

    def place(self, config: Config) -> tuple[int, ...]:
        """Its index along each of its `setting_axes`."""
        return tuple(values.index(getattr(self, a)) for a, values in setting_axes(config, self.kind).items())

    def describe(self, **place: float) -> str:
        """Such as "fits at ramp, V=2, width=8, n=64"."""
        has_width = "width" not in KINDS[self.kind].ignores and self.activation != OWN
        sizes = {"width": self.width * has_width, "depth": self.depth}
        values = {"V": self.V} | {axis: size for axis, size in sizes.items() if size} | place
        words = (
            [self.source] * bool(self.source)
            + [self.activation]
            + [f"objective={name}" for name in self.other_objective]
        )
        words += [f"{name}={value:.12g}" for name, value in values.items()]
        return f"{KINDS[self.kind].noun} at {', '.join(words)}"


def setting_axes(config: Config, kind: str) -> dict[str, list[Any]]:
    return {axis: values for axis, values in config.grid.settings.items() if axis not in KINDS[kind].ignores}


def series_of(config: Config, kind: str) -> Iterator[Series]:
    """Those that the config asks for."""
    if KINDS[kind].trainer in (None, config.trainer) and KINDS[kind].deep == config.deep:
        axes = setting_axes(config, kind)
        for values in itertools.product(*axes.values()):
            series = Series(kind, **dict(zip(axes, values, strict=True)))
            if not (series.other_objective and KINDS[kind].linear_only):
                yield series


class TaskGrid:
    """The tasks that a config asks of one kind, as a (lam, n, m, replicate) array."""

    def __init__(self, config: Config, kind: str) -> None:
        grid = config.grid
        m = [0, *grid.m] if kind in SAMPLE_FIT_KINDS else grid.m  # m = 0 is a fit of (9)
        values = {"lam": grid.lam, "n": grid.n, "m": m, "replicate": config.replicate_indices}
        self.axes = [np.array(values[a] if a in KINDS[kind].axes else [0], float) for a in Task._fields]
        self.shape = tuple(map(len, self.axes))

    def locate(self, tasks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these tasks, (B, 4), are on the grid, and the flat positions of those."""
        nearest = [
            np.searchsorted(a, t).clip(max=len(a) - 1) for a, t in zip(self.axes, tasks.T, strict=True)
        ]
        on_grid = np.all([a[i] == t for a, i, t in zip(self.axes, nearest, tasks.T, strict=True)], axis=0)
        return on_grid, np.ravel_multi_index(nearest, self.shape)[on_grid]

    @property
    def everything(self) -> np.ndarray:
        """Each task at its place, (lam, n, m, replicate, 4)."""
        return np.stack(np.meshgrid(*self.axes, indexing="ij"), -1)

    def tasks(self, mask: np.ndarray) -> np.ndarray:
        """The marked tasks, (B, 4), ordered by n, then m, so that neighbours share a shape."""
        n, m, lam, replicate = np.nonzero(mask.transpose(1, 2, 0, 3))
        return np.stack([a[i] for a, i in zip(self.axes, (lam, n, m, replicate), strict=True)], 1)


def as_tasks(rows: np.ndarray) -> list[Task]:
    return [Task(lam, int(n), int(m), int(replicate)) for lam, n, m, replicate in rows.tolist()]
