"""A store of random numbers, which lets a huge study be planned and aggregated without training it."""

from pathlib import Path

import numpy as np

from gapsweep.core.setting import Setting, Task
from gapsweep.study.dataset.variables import COMPLEXITIES
from gapsweep.study.jobs.runs import Run
from gapsweep.study.sites.site import Site
from gapsweep.study.store.batches import save_batch
from gapsweep.study.store.population import save_law
from gapsweep.study.store.work import KINDS, TaskGrid, series_of
from gapsweep.study.study import load_study
from tests.study.stand_in import rows_of

BATCH, DRAWS = 50, 64


def row_shapes(kind: str, setting: Setting) -> dict[str, tuple[int, ...]]:
    rows = rows_of(kind, setting, [Task(0, 1, 1, 0)])
    return {key: (DRAWS,) if key in COMPLEXITIES else column.shape[1:] for key, column in rows.items()}


def fill(config: Path) -> Path:
    """Gives the folder of a run that has only its aggregation left."""
    study, law = load_study([config])
    save_law(study.store, law)
    rng = np.random.default_rng(0)
    for kind in KINDS:
        grid = TaskGrid(study.config, kind)
        tasks = grid.tasks(np.ones(grid.shape, bool))
        for series in series_of(study.config, kind):
            shapes = row_shapes(kind, series.setting(study, law))
            for batch in np.split(tasks, range(BATCH, len(tasks), BATCH)):
                rows = {key: rng.random((len(batch), *shape)) / 9 for key, shape in shapes.items()}
                for key in rows:  # Aggregation refuses a bracket that does not hold its value.
                    rows[key] += key.endswith("upper") - key.endswith("lower")
                save_batch(series.folder(study), "benchmark", batch, rows, seconds=1.0)
    run = Run.new(study)
    run.freeze(study, {}, Site(1))
    run.write_plan()
    return run.folder
