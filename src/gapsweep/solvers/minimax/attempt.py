"""Gauss-Newton's attempt at a batch: prove a collapse where it can, and search for the other generators."""

from dataclasses import replace

import torch

from gapsweep.core.activations import STEP
from gapsweep.core.networks import Network, shrink_l1
from gapsweep.core.objectives import Kind
from gapsweep.core.points import pick
from gapsweep.core.tuning import COLLAPSE_PROVED, SEARCHES
from gapsweep.solvers.lower_bounds import certificate_for
from gapsweep.solvers.minimax.concave import ConcaveProblem
from gapsweep.solvers.minimax.linear import LinearProblem
from gapsweep.solvers.minimax.multistart import GeneratorSearch
from gapsweep.solvers.minimax.nonconcave import NonconcaveProblem
from gapsweep.solvers.minimax.reduced import ReducedProblem
from gapsweep.solvers.minimax.starts import collapsed, on_heaviest_points
from gapsweep.solvers.problem import Attempt, Problem, disagreement
from gapsweep.solvers.rounds import Driver, run_plainly
from gapsweep.solvers.stairs import StairSearch

REDUCTIONS: dict[Kind, type[ReducedProblem]] = {
    Kind.LINEAR: LinearProblem,
    Kind.CONCAVE: ConcaveProblem,
    Kind.NONCONCAVE: NonconcaveProblem,
}


def attempt(problem: Problem, warm: Network | None, effort: float, seed: int, drive: Driver) -> Attempt:
    proof = certificate_for(problem.game).collapse(problem)
    if proof is None:
        return drive(search(problem, warm, effort, seed))
    value, lower, critics = proof
    generators = Network.cat([collapsed(problem.game, problem.lam)[:, None]] * SEARCHES, 1)
    values, error = value[:, None].repeat(1, SEARCHES), (value - lower - problem.data.slack).clamp(min=0)
    (rows,) = torch.where(error > COLLAPSE_PROVED)
    if len(rows):
        found = drive(search(problem[rows], warm and warm[rows], effort, seed))
        assert found.critics is not None
        critics = critics.expand(-1, found.critics.shape[1], -1).clone()
        generators.hidden[rows], generators.output[rows] = found.generators.hidden, found.generators.output
        values[rows], error[rows], critics[rows] = found.values, found.error, found.critics
    return Attempt(generators, values, error, lower, critics)


def search(problem: Problem, warm: Network | None, effort: float, seed: int) -> GeneratorSearch:
    game, strategy = problem.game, problem.strategy
    reduced = REDUCTIONS[game.objective.kind](problem, strategy.tuning.working_set)
    schedule = strategy.tuning.schedule(
        min(rule.points.size for rule in (problem.data, problem.noise) if rule)
    )
    ready_made = [collapsed(game, problem.lam)[:, None]]
    if game.d == 1 and game.s2 is STEP:
        ready_made.append(run_plainly(StairSearch(problem, 1, seed)).generators[:, :1])
    return GeneratorSearch(reduced, warm, Network.cat(ready_made, 1), schedule.scaled(effort), seed)


def rerank(problem: Problem, found: Attempt) -> Attempt:
    """A step critic can cut between points that a smoothed one cannot, so rank by the real search.

    Only a generator that lands on repeated points exactly can match them, and no descent finds that.
    """
    ready_made = [collapsed(problem.game, problem.lam), on_heaviest_points(problem)]
    entrants = Network.cat([found.generators, *(generator[:, None] for generator in ready_made)], 1)
    entrants = Network(entrants.hidden, shrink_l1(entrants.output, problem.game.V))
    scores = (
        problem.score(entrants[:, index], found.critics, thorough=problem.noise is not None)
        for index in range(SEARCHES + len(ready_made))
    )
    values, order = torch.stack([score.value(problem.lam) for score in scores], 1).topk(
        SEARCHES, largest=False
    )
    generators = Network(pick(entrants.hidden, order), pick(entrants.output, order))
    return replace(
        found, generators=generators, values=values, error=found.error.maximum(disagreement(values))
    )
