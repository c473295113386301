"""The solver without the workflow around it."""

from dataclasses import replace
from functools import cache

from benchmarks.harness import beta, cpu_seconds
from gapsweep.core.batches import stacked
from gapsweep.core.setting import Populations, Rows, Setting, Task
from gapsweep.study.jobs.compute import solve
from gapsweep.study.store.work import KINDS
from tests.solvers import populations as solved

fitted, populations_of = solved.fitted, cache(solved.populations_of)


@cache
def setting_for(activation: str = "sigmoid", V: float = 2, d: int = 1, objective: str = "linear") -> Setting:
    """With as many noise coordinates as a study has by default."""
    return Setting(beta(d), min(d, 4), 0, activation, V, objective=objective)


def thorough(setting: Setting, effort: int) -> Setting:
    """One whose fits stop only at an error of 1e-6, or when this effort is spent."""
    return replace(setting, effort=effort, precision=0)


def exhausted(setting: Setting, populations: Populations, tasks: list[Task]) -> Rows:
    """After passes until all the work is spent, however small the error."""
    found = solved.results_of(setting, populations, tasks)
    while rest := [task for task in tasks if found[task]["work"] < found[task]["budget"]]:
        found |= solved.results_of(setting, populations, rest, found)
    return stacked([found[task] for task in tasks])


def unwatched(
    kind: str, setting: Setting, populations: Populations, tasks: list[Task], device: str = "cpu"
) -> None:
    """Compute as a job does, but log and store nothing."""
    populations = populations if KINDS[kind].needs_population else {}
    solve(kind, setting, populations, tasks, {}, device, lambda *_: None, lambda *_: None)


def seconds_per_fit(setting: Setting, populations: Populations, tasks: list[Task]) -> float:
    """As a training job spends them: drawing the samples, solving, and scoring on the population."""
    return cpu_seconds(unwatched, "fit", setting, populations, tasks) / len(tasks)
