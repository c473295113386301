"""Fits of (8) and (9) on samples, solved a batch at a time."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby

import numpy as np
import torch

from gapsweep.core.classes import Classes
from gapsweep.core.integration import Rule, data_rule, noise_rule
from gapsweep.core.laws import draw_data, draw_noise
from gapsweep.core.lower_bounds import Witness
from gapsweep.core.networks import Generator
from gapsweep.core.score import Score
from gapsweep.core.setting import Populations, Rows, Setting, Task
from gapsweep.training.population import as_rows, population_problem, searched_apart
from gapsweep.training.problem import Problem, Solution
from gapsweep.training.solver import solve

BATCH_NUMBERS = 2**22
"""The most numbers that a batch's samples may hold on a CPU."""


def split(setting: Setting, tasks: Sequence[Task], device: str) -> list[list[Task]]:
    """Batches of equal n and m, in which the fits that share a sample lie together."""
    classes, batches = Classes.of(setting), []
    scale = 1 if device == "cpu" else 32

    def kind(task: Task) -> tuple[int, int, bool]:
        return task.n, task.m, searched_apart(setting, task.lam)

    for (n, m, _), group in groupby(sorted(tasks, key=lambda task: (kind(task), task.replicate)), kind):
        members = list(group)
        if classes.smooth and classes.scalar:
            n, m = min(n, classes.cells), min(m, classes.cells)
        most = scale * min(256 if classes.d == 1 else 48, BATCH_NUMBERS // (n * classes.d + m * classes.k))
        count = -(-len(members) // max(1, most))
        batches += [
            members[i * len(members) // count : (i + 1) * len(members) // count] for i in range(count)
        ]
    return batches


def sample_problem(setting: Setting, tasks: Sequence[Task], device: torch.device) -> Problem:
    """The problems of tasks that have equal n and m."""
    classes, (_, n, m, _) = Classes.of(setting), tasks[0]

    @cache
    def data(replicate: int) -> Rule:
        return data_rule(draw_data(setting.law, setting.seed, n, replicate), classes, device)

    @cache
    def noise(replicate: int) -> Rule:
        z = draw_noise(classes.k, setting.seed, m, replicate, classes.codes.categorical)
        return noise_rule(z, classes, device)

    return Problem(
        classes,
        torch.tensor([task.lam for task in tasks], dtype=torch.float64, device=device),
        Rule.stack([data(task.replicate) for task in tasks]),
        Rule.stack([noise(task.replicate) for task in tasks]) if m else None,
    )


@torch.inference_mode()
def fit_batch(
    setting: Setting, populations: Populations, tasks: Sequence[Task], device: torch.device
) -> Rows:
    def from_populations(name: str) -> torch.Tensor:
        return torch.tensor(np.stack([populations[task.lam][name] for task in tasks]), device=device)

    problem = sample_problem(setting, tasks, device)
    warm = Generator(from_populations("start_hidden"), from_populations("start_output"))
    witness = None
    if problem.classes.objective.linear:
        witness = Witness(from_populations("witness_neurons"), from_populations("witness_weights"))
    solution = solve(problem, warm, witness, setting.effort, setting.seed)
    on_population = rescore(population_problem(setting, problem.lam), solution, from_populations("value"))
    return as_rows(solution, on_population, problem.lam, data_mean=problem.data.points.centre().mean(1))


def rescore(population: Problem, solution: Solution, optimum: torch.Tensor) -> Score:
    """Score fitted generators on the population. A hasty discriminator would flatter every excess risk."""
    classes = population.classes
    if classes.d > 1 or not classes.objective.linear:
        return population.score(solution.generator, solution.critics, work=2**11)
    # On a line haste costs only the last digits of a step discriminator against a continuous generator.
    score = population.score(solution.generator, solution.critics, thorough=False, work=2**11)
    if classes.s1.lipschitz < np.inf or classes.s2 is classes.s1:
        return score
    (rows,) = torch.where(score.value(population.lam) < optimum + 1e-3 * classes.V)
    if len(rows):
        critics = None if solution.critics is None else solution.critics[rows]
        careful = population[rows].score(solution.generator[rows], critics)
        return Score(*(old.index_copy(0, rows, new) for old, new in zip(score, careful, strict=True)))
    return score
