"""What the store holds of a study, and what is still to do."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gapsweep.solvers.deep.weights import KEY_DIGITS
from gapsweep.study.store.batches import Gathered, gather
from gapsweep.study.store.standing import Standing
from gapsweep.study.store.work import KINDS, WEIGHTS, Series, TaskGrid, series_of
from gapsweep.study.study import Study


@dataclass(frozen=True)
class Survey:
    missing: dict[Series, np.ndarray] = field(default_factory=dict)
    """Masks over each series' `TaskGrid`: the tasks that are absent, or that may get another pass."""
    found: dict[Series, np.ndarray] = field(default_factory=dict)
    damaged: list[Path] = field(default_factory=list)

    def add(self, series: Series, stored: Gathered, to_do: np.ndarray) -> None:
        self.missing[series], self.found[series] = to_do, stored.found
        self.damaged.extend(stored.damaged)

    @property
    def complete(self) -> bool:
        return not any(mask.any() for mask in self.missing.values())

    def count(self, *kinds: str) -> tuple[int, int]:
        """The tasks stored and the tasks wanted."""
        masks = [mask for series, mask in self.found.items() if series.kind in kinds]
        return sum(int(mask.sum()) for mask in masks), sum(mask.size for mask in masks)

    def to_do(self, *kinds: str) -> int:
        return sum(int(mask.sum()) for series, mask in self.missing.items() if series.kind in kinds)


def survey(study: Study) -> Survey:
    result = Survey()
    for name, member in study.members.items():
        own = survey_member(member)
        for joint, part in ((result.missing, own.missing), (result.found, own.found)):
            joint.update({series._replace(source=name): mask for series, mask in part.items()})
        result.damaged.extend(own.damaged)
    return result


def survey_member(study: Study) -> Survey:
    result, refined = Survey(), {}
    for series in series_of(study.config, "fit"):
        standing, populations, fits = Standing.stored(study, series)
        result.add(series.population, populations, standing.populations_to_do)
        # A better population can unsettle any of its cells. The job looks again once it is known.
        refined[series.population] = standing.populations_to_do & populations.found
        result.add(series, fits, standing.fits_to_do | refined[series.population])
    for kind in [kind for kind in KINDS if kind not in ("population", "fit")]:
        for series in series_of(study.config, kind):
            stored, to_do = to_do_of(study, series)
            result.add(series, stored, to_do | (KINDS[kind].needs_population and refined[series.population]))
    return result


def to_do_of(study: Study, series: Series, job: str = "") -> tuple[Gathered, np.ndarray]:
    """What is stored of one series, and a mask of the tasks to compute."""
    if series.kind in ("population", "fit"):
        standing, populations, fits = Standing.stored(study, series, job)
        if series.kind == "fit":
            return fits, standing.fits_to_do
        return populations, standing.populations_to_do
    folder, wanted = series.folder(study), ("generator_value", "weights_key").__contains__
    stored = gather(folder, TaskGrid(study.config, series.kind), wanted, job)
    if "weights_key" in stored.rows:
        kept = [int(path.stem, 16) for path in folder.glob(f"{WEIGHTS}/{'[0-9a-f]' * KEY_DIGITS}.npz")]
        return stored, ~np.isin(stored.rows["weights_key"], kept)
    if not stored.rows:
        return stored, ~stored.found
    # A measurement of the population's generator is repeated when that generator changes.
    population = gather(series.population.folder(study), TaskGrid(study.config, "population"), "value".__eq__)
    measured = stored.rows["generator_value"]
    return stored, measured != population.rows.get("value", measured)
