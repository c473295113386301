"""The population problem (7), which gives d_I and the generators from which every sample's fit starts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from gapsweep.core.classes import Classes
from gapsweep.core.integration import Rule, generated, population_rule, uniform_points
from gapsweep.core.networks import Generator
from gapsweep.core.setting import Setting
from gapsweep.training.problem import Problem, Score, Solution
from gapsweep.training.solver import solve_cold

Rows = dict[str, np.ndarray]
QUANTILE_LEVELS = 200


def population_problem(setting: Setting, lam: torch.Tensor, seed: int = 0) -> Problem:
    classes = Classes.of(setting)
    return Problem(classes, lam, population_rule(setting.law, classes, lam.device, seed), None)


@torch.inference_mode()
def solve_populations(setting: Setting, lams: Sequence[float], device: str) -> Rows:
    problem = population_problem(setting, torch.tensor(lams, dtype=torch.float64, device=device))
    effort = setting.effort * (4 if problem.classes.d == 1 else 1)
    solution = solve_cold(problem, effort, setting.seed, 2**20)
    if problem.classes.d > 1:
        other_rule = population_problem(setting, problem.lam, seed=2).score(
            solution.generator, solution.critics, False, 0
        )
        drift = (other_rule.value(problem.lam) - solution.value).abs()
        solution = replace(solution, error=solution.error + 3 * drift)
    return as_rows(
        solution,
        solution.score,
        problem.lam,
        start_hidden=solution.teams.hidden,
        start_output=solution.teams.output,
        witness_neurons=solution.witness.neurons,
        witness_weights=solution.witness.weights,
    )


def as_rows(solution: Solution, on_population: Score, lam: torch.Tensor, **more: torch.Tensor) -> Rows:
    columns = {
        "value": solution.value,
        "lower": solution.lower,
        "upper": solution.upper,
        "error": solution.error,
        "hidden": solution.generator.hidden,
        "output": solution.generator.output,
        "population_distance": on_population.distance,
        # With room for the error of the mean, so that subtracting λ · mean bounds the objective too.
        "population_distance_upper": on_population.distance_upper + lam * on_population.mean_slack,
        "population_mean": on_population.mean,
        **more,
    }
    return {name: column.cpu().numpy() for name, column in columns.items()}


@torch.inference_mode()
def generator_quantiles(setting: Setting, hidden: np.ndarray, output: np.ndarray) -> np.ndarray:
    """The quantiles (B, levels, d) of each coordinate of G(z) at the middles of equal shares."""
    classes, count = Classes.of(setting), 2**13
    noise = Rule(uniform_points(classes, torch.device("cpu"), count))
    y = generated(Generator(torch.tensor(hidden), torch.tensor(output)), classes, noise).points.x
    return np.quantile(y.numpy(), (np.arange(QUANTILE_LEVELS) + 0.5) / QUANTILE_LEVELS, axis=1).swapaxes(0, 1)
