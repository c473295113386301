"""What the store holds of a study, and what it lacks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gapsweep.study.store.batches import gather
from gapsweep.study.store.work import KINDS, Series, TaskGrid, series_of
from gapsweep.study.study import Study


@dataclass(frozen=True)
class Survey:
    missing: dict[Series, np.ndarray]
    """Masks over each series' `TaskGrid`."""
    damaged: list[Path]

    @property
    def complete(self) -> bool:
        return not any(mask.any() for mask in self.missing.values())

    def count(self, *kinds: str) -> tuple[int, int]:
        """The tasks stored and the tasks wanted."""
        masks = [mask for series, mask in self.missing.items() if series.kind in kinds]
        return sum(int((~mask).sum()) for mask in masks), sum(mask.size for mask in masks)


def survey(study: Study) -> Survey:
    missing, damaged = {}, []
    for kind in KINDS:
        grid = TaskGrid(study.config, kind)
        for series in series_of(study.config, kind):
            stored = gather(series.folder(study), grid, values=False)
            missing[series] = ~stored.found
            damaged += stored.damaged
    return Survey(missing, damaged)
