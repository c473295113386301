"""The population problem (7), which gives d_I and the generators from which every sample's fit starts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from gapsweep.core.classes import Classes
from gapsweep.core.integration import population_rule
from gapsweep.core.networks import Generator
from gapsweep.core.objectives import objective_named
from gapsweep.core.score import Score
from gapsweep.core.setting import Rows, Setting
from gapsweep.training.problem import Problem, Solution
from gapsweep.training.solver import solve_cold


def population_problem(setting: Setting, lam: torch.Tensor, seed: int = 0) -> Problem:
    classes = Classes.of(setting)
    return Problem(classes, lam, population_rule(setting.law, classes, lam.device, seed), None)


@torch.inference_mode()
def solve_populations(setting: Setting, lams: Sequence[float], device: str) -> Rows:
    groups: dict[bool, list[int]] = {}
    for index, lam in enumerate(lams):
        groups.setdefault(searched_apart(setting, lam), []).append(index)
    parts = [solve_together(setting, [lams[index] for index in group], device) for group in groups.values()]
    order = np.argsort(np.concatenate(list(groups.values())))
    return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}


def searched_apart(setting: Setting, lam: float) -> bool:
    """Whether this λ needs batches of its own: see `Problem.as_searched`."""
    return lam == 0 and not objective_named(setting.objective).linear


def solve_together(setting: Setting, lams: Sequence[float], device: str) -> Rows:
    problem = population_problem(setting, torch.tensor(lams, dtype=torch.float64, device=device))
    effort = setting.effort * (4 if problem.classes.d == 1 else 1)
    solution = solve_cold(problem, effort, setting.seed, 2**20)
    if problem.classes.d > 1:
        other_rule = population_problem(setting, problem.lam, seed=2).score(
            solution.generator, solution.critics, False, 0
        )
        drift = (other_rule.value(problem.lam) - solution.value).abs()
        solution = replace(solution, error=solution.error + 3 * drift)
    more = {"start_hidden": solution.teams.hidden, "start_output": solution.teams.output}
    if solution.witness is not None:
        more |= {"witness_neurons": solution.witness.neurons, "witness_weights": solution.witness.weights}
    return as_rows(solution, solution.score, problem.lam, **more)


def as_rows(solution: Solution, on_population: Score, lam: torch.Tensor, **more: torch.Tensor) -> Rows:
    return generator_rows(
        solution.generator,
        solution.score,
        on_population,
        lam,
        lower=solution.lower,
        upper=solution.upper,
        error=solution.error,
        frank_wolfe_gap=solution.score.distance_gap,
        population_gap=on_population.distance_gap,
        **more,
    )


def generator_rows(
    generator: Generator, own: Score, on_population: Score, lam: torch.Tensor, **more: torch.Tensor
) -> Rows:
    """What every trainer stores. `own` is the score on the problem that the generator was fitted to."""
    columns = {
        "value": own.value(lam),
        "mean": own.mean,
        "hidden": generator.hidden,
        "output": generator.output,
        "population_distance": on_population.distance,
        # With room for the error of the mean, so that subtracting λ · mean bounds the objective too.
        "population_distance_upper": on_population.distance_upper + lam * on_population.mean_slack,
        "population_mean": on_population.mean,
        **more,
    }
    return {name: column.cpu().numpy() for name, column in columns.items()}
