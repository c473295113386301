"""The solver without the workflow around it."""

from functools import cache

from benchmarks.harness import beta, cpu_seconds
from gapsweep.core.setting import Populations, Setting, Task
from gapsweep.solvers.module import train_fits
from gapsweep.solvers.population import solve_populations


@cache
def setting_for(activation: str = "sigmoid", V: float = 2, d: int = 1, objective: str = "linear") -> Setting:
    """With as many noise coordinates as a study has by default."""
    return Setting(beta(d), min(d, 4), 0, activation, V, objective=objective)


@cache
def populations_of(setting: Setting, lams: tuple[float, ...]) -> Populations:
    rows = solve_populations(setting, lams, "cpu")
    return {lam: {name: column[i] for name, column in rows.items()} for i, lam in enumerate(lams)}


def seconds_per_fit(setting: Setting, populations: Populations, tasks: list[Task]) -> float:
    """As a training job spends them: drawing the samples, solving, and scoring on the population."""
    return cpu_seconds(train_fits, setting, populations, tasks, "cpu", lambda *_: None) / len(tasks)
