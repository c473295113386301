"""The solver without the workflow around it."""

from functools import cache

from benchmarks.harness import beta, cpu_seconds
from gapsweep.core.batches import Batch
from gapsweep.core.setting import Populations, Rows, Setting, Task
from gapsweep.solvers.registry import solver_for
from gapsweep.study.jobs.compute import solve


@cache
def setting_for(activation: str = "sigmoid", V: float = 2, d: int = 1, objective: str = "linear") -> Setting:
    """With as many noise coordinates as a study has by default."""
    return Setting(beta(d), min(d, 4), 0, activation, V, objective=objective)


def fitted(setting: Setting, populations: Populations, tasks: list[Task], device: str = "cpu") -> Rows:
    batch = Batch(setting, tasks, populations, device)
    return solver_for(batch.game).fit(batch)


def unwatched(kind: str, setting: Setting, populations: Populations, tasks: list[Task]) -> None:
    """Compute as a job does, but log and store nothing."""
    solve(kind, setting, populations, tasks, "cpu", lambda *_: None, lambda _: None)


@cache
def populations_of(setting: Setting, lams: tuple[float, ...]) -> Populations:
    rows = fitted(setting, {}, [Task(lam, 0, 0, 0) for lam in lams])
    return {lam: {name: column[i] for name, column in rows.items()} for i, lam in enumerate(lams)}


def seconds_per_fit(setting: Setting, populations: Populations, tasks: list[Task]) -> float:
    """As a training job spends them: drawing the samples, solving, and scoring on the population."""
    return cpu_seconds(unwatched, "fit", setting, populations, tasks) / len(tasks)
