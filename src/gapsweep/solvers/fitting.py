"""What every accurate fit goes through: a solver's attempt is scored, bracketed and turned into rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from gapsweep.core.batches import Batch
from gapsweep.core.games.score import Score
from gapsweep.core.networks import Network, shrink_l1
from gapsweep.core.proofs.crossing import lower_limit, upper_limit
from gapsweep.core.search.neurons import STUDY_WORK
from gapsweep.core.setting import Rows
from gapsweep.core.tuning import COLD_EFFORT, ERROR, LADDER, SEARCHES
from gapsweep.solvers.lower_bounds import Witness, certificate_for
from gapsweep.solvers.minimax.starts import collapsed
from gapsweep.solvers.problem import Problem
from gapsweep.solvers.rounds import Driver, run_plainly

if TYPE_CHECKING:
    from gapsweep.solvers.interface import MinimaxSolver

RESCORE_WORK, POPULATION_WORK = 2**11, 2**20
"""Branch and bound's allowance for a fit's score on the population, and for the population's own."""


@dataclass(frozen=True)
class Solution:
    generators: Network
    """(B, S): the best of each independent search, the best first."""
    score: Score
    value: Tensor
    """The objective at the best generator, with the best discriminator found."""
    lower: Tensor
    upper: Tensor
    error: Tensor
    """An estimate of how far `value` is from the min-max value."""
    critics: Tensor | None
    witness: Witness

    @property
    def generator(self) -> Network:
        return self.generators[:, 0]


@dataclass(frozen=True)
class Fitting:
    solver: MinimaxSolver
    effort: float
    seed: int
    drive: Driver = run_plainly
    work: int = STUDY_WORK

    def warm(self, problem: Problem, starts: Network | None, witness: Witness) -> Solution:
        """error = min(search's error + |score − search's value|, value − lower) + Frank-Wolfe gaps."""
        game, lam, strategy = problem.game, problem.lam, problem.strategy
        found = self.solver.attempt(problem.as_searched(), starts, self.effort, self.seed, self.drive)
        found = self.solver.reconsider(problem, found)
        generators = Network(
            shrink_l1(found.generators.hidden, game.V), shrink_l1(found.generators.output, game.V)
        )
        score = problem.score(generators[:, 0], found.critics, work=self.work)
        value, unfinished = score.value(lam), score.distance_gap + lam * score.reward_gap
        critics = None if found.critics is None else torch.cat([score.neurons, found.critics], 1)
        lower = found.lower.maximum(score.lower).maximum(certificate_for(game).lower(problem, witness))
        lower = lower_limit(lower, value, "a fit's value", unfinished)
        error = (found.error + (value - found.values[:, 0]).abs()).minimum(value - lower) + unfinished
        if strategy.tuning.coarse_data and not strategy.data.random:
            error = error + problem.data.slack
        if problem.noise is None and (strategy.data.random or strategy.noise.random):
            other_rule = problem.score(generators[:, 0], critics, thorough=False, work=0, seed=1)
            error = error + ERROR.other_rule * (other_rule.value(lam) - value).abs()
        upper = upper_limit(score.upper(lam), value, "a fit's value")
        return Solution(generators, score, value, lower, upper, error, critics, witness)

    def cold(self, problem: Problem) -> Solution:
        """Without starts, for problems that share their data and noise and differ in λ."""
        effort, starts, searched = COLD_EFFORT * self.effort, None, problem.as_searched()
        if self.solver.needs_starts:
            ladder = problem.lam.new_tensor(LADDER if searched.game.objective.rewarded else LADDER[:1])
            rungs = self.solver.attempt(
                replace(searched, lam=ladder), None, effort / 2, self.seed + 1, self.drive
            )
            # Each search inherits from one search of every rung, so that they stay independent.
            constant = collapsed(problem.game, problem.lam[:1]).expand(SEARCHES)
            starts = Network.cat([rungs.generators.reshape(-1), constant]).expand(len(problem), -1)
        return replace(self, effort=effort).warm(
            problem, starts, certificate_for(problem.game).witness(problem)
        )


def driver_for(batch: Batch) -> Driver:
    from gapsweep.solvers.lightning import under_lightning  # slow to import, and `gapsweep.fit` does without

    return under_lightning(batch)


@torch.inference_mode()
def fit_populations(solver: MinimaxSolver, batch: Batch) -> Rows:
    """(7), which gives d_I and the generators from which every sample's fit starts."""
    setting = batch.setting
    lam = torch.tensor([task.lam for task in batch.tasks], dtype=torch.float64, device=batch.device)
    problem = Problem.on_population(setting, lam)
    effort = setting.effort * problem.strategy.tuning.population_effort
    found = Fitting(solver, effort, setting.seed, driver_for(batch), POPULATION_WORK).cold(problem)
    if problem.strategy.data.random:
        other_rule = Problem.on_population(setting, lam, seed=2).score(
            found.generator, found.critics, False, 0
        )
        found = replace(
            found, error=found.error + ERROR.other_rule * (other_rule.value(lam) - found.value).abs()
        )
    starts = {"start_hidden": found.generators.hidden, "start_output": found.generators.output}
    return solution_rows(found, found.score, lam, **starts, **found.witness)


@torch.inference_mode()
def fit_samples(solver: MinimaxSolver, batch: Batch) -> Rows:
    """(8) and (9), from the population's generators."""
    setting, device = batch.setting, torch.device(batch.device)

    def stored(name: str) -> Tensor:
        return torch.tensor(batch.of_populations(name), device=device)

    problem = Problem.on_samples(setting, batch.tasks, device)
    witness = {name: stored(name) for name in certificate_for(problem.game).stored}
    fitting = Fitting(solver, setting.effort, setting.seed, driver_for(batch))
    found = fitting.warm(problem, Network(stored("start_hidden"), stored("start_output")), witness)
    on_population = rescore(Problem.on_population(setting, problem.lam), found, stored("value"))
    return solution_rows(found, on_population, problem.lam, data_mean=problem.data.points.centre().mean(1))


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
    gaps = {"frank_wolfe_gap": found.score.distance_gap, "population_gap": on_population.distance_gap}
    return generator_rows(found.generator, found.score, on_population, lam, **brackets, **gaps, **more)


def generator_rows(generator: Network, own: Score, on_population: Score, lam: Tensor, **more: Tensor) -> Rows:
    """What every trainer stores. `own` is the score on the problem that the generator was fitted to."""
    columns = {
        "value": own.value(lam),
        "mean": own.reward,
        "hidden": generator.hidden,
        "output": generator.output,
        "population_distance": on_population.distance,
        # With room for the reward's error, so that subtracting λ · reward bounds the objective too.
        "population_distance_upper": on_population.distance_upper + lam * on_population.reward_slack,
        "population_mean": on_population.reward,
        **more,
    }
    return {name: column.cpu().numpy() for name, column in columns.items()}
