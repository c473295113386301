"""One pass over a study's batch of fits: from the stored rows, if any, to better ones."""

from dataclasses import replace
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from gapsweep.core.batches import Batch
from gapsweep.core.games.score import Score
from gapsweep.core.networks import Network
from gapsweep.core.setting import Rows
from gapsweep.core.tuning.options import COLD_EFFORT, ERROR
from gapsweep.solvers.fitting import POPULATION_WORK, Fitting, Solution
from gapsweep.solvers.gaps import precision
from gapsweep.solvers.gaps.limit_law import variances
from gapsweep.solvers.lower_bounds import certificate_for
from gapsweep.solvers.problem import Problem
lazy from gapsweep.solvers.lightning import under_lightning

if TYPE_CHECKING:
    from gapsweep.solvers.interface import MinimaxSolver

RESCORE_WORK = 2**11
"""Branch and bound's allowance for a fit's score on the population."""
SEED_STRIDE = 16
"""Each pass has its own seeds."""


def tensors(rows: Rows, device: str) -> dict[str, Tensor]:
    return {name: torch.tensor(values, device=device) for name, values in rows.items()}


def starts_of(rows: dict[str, Tensor]) -> Network:
    return Network(rows["start_hidden"], rows["start_output"])


@torch.inference_mode()
def fit_populations(solver: MinimaxSolver, batch: Batch) -> Rows:
    """(7), which gives d_I and the generators from which every sample's fit starts.

    The placebo then treats the population as a sample. Its gap should be 0, so it shows unfinished descent.
    """
    setting, earlier = batch.setting, tensors(batch.earlier, batch.device)
    lam = torch.tensor([task.lam for task in batch.tasks], dtype=torch.float64, device=batch.device)
    problem, spent = Problem.on_population(setting, lam), int(earlier["work"][0]) if earlier else 0
    budget = solver.budget(setting, population=True)
    work, seed = precision.next_work(spent, budget), setting.seed + SEED_STRIDE * spent
    fitting = Fitting(
        solver, work * problem.strategy.tuning.population_effort, seed, under_lightning(batch), 0
    )
    as_sample = replace(fitting, effort=1, seed=seed + 2, work=POPULATION_WORK)
    rough = problem.rough(setting.law)

    if earlier:
        witness = {name: earlier[name] for name in certificate_for(problem.game).stored}
        longer = replace(fitting, effort=COLD_EFFORT * fitting.effort)
        before = longer.resumed(rough, starts_of(earlier), witness)
        before = as_sample.resumed(problem, before.generators, witness, starts_of(earlier))
        found = as_sample.resumed(problem, before.generators, witness)
    else:
        before = fitting.cold(rough)
        before = before if rough is problem else as_sample.warm(problem, before.generators, before.witness)
        found = as_sample.warm(problem, before.generators, before.witness, before.generators)
    rule_error = found.rule_error
    if problem.strategy.data.random:
        other_rule = Problem.on_population(setting, lam, seed=2).score(
            found.generator, found.critics, False, 0
        )
        rule_error = rule_error + ERROR.other_rule * (other_rule.value(lam) - found.value).abs()
    found = replace(found, error=found.error + rule_error - found.rule_error, rule_error=rule_error)
    discriminator = solver.multipliers(problem, found.generator, seed)
    rows = solution_rows(
        found,
        found.score,
        lam,
        placebo=found.value - before.value,
        work=torch.full_like(lam, spent + work),
        budget=torch.full_like(lam, budget),
        **found.witness,
        **(variances(problem, found.generator, *discriminator) if discriminator else {}),
    )
    return rows | {"target": precision.population_target(rows, setting.effort, setting.precision)}


@torch.inference_mode()
def fit_samples(solver: MinimaxSolver, batch: Batch) -> Rows:
    """(8) and (9). A pass starts from the population's generators whenever they are new to the fit."""
    setting, stored = batch.setting, batch.population_rows
    population, earlier = tensors(stored, batch.device), tensors(batch.earlier, batch.device)
    problem = Problem.on_samples(setting, batch.tasks, torch.device(batch.device))
    witness = {name: population[name] for name in certificate_for(problem.game).stored}
    spent = int(precision.spent(batch.earlier, stored)[0]) if earlier else 0
    budget = solver.budget(setting, population=False)
    work = precision.next_work(spent, budget)
    fitting = Fitting(solver, work, setting.seed + SEED_STRIDE * spent, under_lightning(batch))
    if spent:
        found = fitting.resumed(problem, starts_of(earlier), witness)
    else:
        found = fitting.warm(problem, starts_of(population), witness, starts_of(earlier) if earlier else None)
    return solution_rows(
        found,
        rescore(Problem.on_population(setting, problem.lam), found, population["value"]),
        problem.lam,
        data_mean=problem.data_mean,
        baseline=population["search_values"],
        work=torch.full_like(problem.lam, spent + work),
        budget=torch.full_like(problem.lam, budget),
        precision=torch.full_like(problem.lam, setting.precision),
    )


def rescore(population: Problem, found: Solution, optimum: Tensor) -> Score:
    """Score on the population. Where care is costly, only generators that may beat `optimum` get it."""
    thorough = population.strategy.noise.care_is_free
    score = population.score(found.generator, found.critics, thorough, RESCORE_WORK)
    (rows,) = torch.where(score.value(population.lam) < optimum + 1e-3 * population.game.V)
    if thorough or not len(rows):
        return score
    careful = population[rows].score(
        found.generator[rows], None if found.critics is None else found.critics[rows]
    )
    return Score(*(old.index_copy(0, rows, new) for old, new in zip(score, careful, strict=True)))


def solution_rows(found: Solution, on_population: Score, lam: Tensor, **more: Tensor) -> Rows:
    brackets = {"lower": found.lower, "upper": found.upper, "error": found.error}
    searches = {
        "start_hidden": found.generators.hidden,
        "start_output": found.generators.output,
        "search_values": found.search_values,
        "unfinished": found.unfinished,
        "rule_error": found.rule_error,
    }
    gaps = {"frank_wolfe_gap": found.score.distance_gap, "population_gap": on_population.distance_gap}
    return generator_rows(
        found.generator, found.score, on_population, lam, **brackets, **searches, **gaps, **more
    )


def generator_rows(generator: Network, own: Score, on_population: Score, lam: Tensor, **more: Tensor) -> Rows:
    """What every trainer stores. `own` is the score on the problem that the generator was fitted to."""
    columns = {
        "value": own.value(lam),
        "mean": own.reward,
        "hidden": generator.hidden,
        "output": generator.output,
        "critic_hidden": own.critic_hidden,
        "critic_output": own.critic_output,
        "population_distance": on_population.distance,
        # With room for the reward's error, so that subtracting λ · reward bounds the objective too.
        "population_distance_upper": on_population.distance_upper + lam * on_population.reward_slack,
        "population_mean": on_population.reward,
        **more,
    }
    return {name: column.cpu().numpy() for name, column in columns.items()}
