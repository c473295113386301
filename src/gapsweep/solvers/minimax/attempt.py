"""Gauss-Newton's attempt at a batch: prove a collapse where it can, and search for the other generators."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import STEP
from gapsweep.core.networks import Network, shrink_l1
from gapsweep.core.objectives import Kind
from gapsweep.core.points import pick
from gapsweep.core.tuning.options import COLLAPSE_PROVED, MULTIPLIERS, SEARCHES, Bundle
from gapsweep.solvers.lockstep import finished
from gapsweep.solvers.lower_bounds import certificate_for
from gapsweep.solvers.minimax.bundle import BundleProblem
from gapsweep.solvers.minimax.concave import ConcaveProblem
from gapsweep.solvers.minimax.linear import LinearProblem
from gapsweep.solvers.minimax.multistart import GeneratorSearch, JointSearch, known
from gapsweep.solvers.minimax.nonconcave import NonconcaveProblem
from gapsweep.solvers.minimax.reduced import ReducedProblem
from gapsweep.solvers.minimax.starts import collapsed, on_heaviest_points, partly_collapsed
from gapsweep.solvers.problem import Attempt, Problem
from gapsweep.solvers.rounds import Driver, Search, run_plainly
from gapsweep.solvers.stairs import StairSearch

REDUCTIONS: dict[Kind, type[ReducedProblem]] = {
    Kind.LINEAR: LinearProblem,
    Kind.CONCAVE: ConcaveProblem,
    Kind.NONCONCAVE: NonconcaveProblem,
}


def attempt(problem: Problem, warm: Network | None, effort: float, seed: int, drive: Driver) -> Attempt:
    proof = certificate_for(problem.game).collapse(problem)
    if proof is None:
        return searched(problem, warm, effort, seed, drive)
    value, lower, critics = proof
    generators = Network.cat([collapsed(problem.game, problem.lam)[:, None]] * SEARCHES, 1)
    error = (value - lower - problem.data_slack).clamp(min=0)
    found = Attempt(generators, value[:, None].repeat(1, SEARCHES), error, lower, critics)
    (rows,) = torch.where(error > COLLAPSE_PROVED)
    if not len(rows):
        return found
    return found.updated(rows, searched(problem[rows], warm and warm[rows], effort, seed, drive))


def searched(problem: Problem, warm: Network | None, effort: float, seed: int, drive: Driver) -> Attempt:
    """The quick searches, which the bundle method carries on unless they only make starts for others."""
    found, rules = drive(search(problem, warm, effort, seed)), problem.strategy.tuning.bundle
    if rules is None or warm is None or not len(rows := torch.where(found.error > rules.settled)[0]):
        return found
    return found.updated(rows, bundled(problem[rows], rules, found.generators[rows], effort, seed, drive))


def resume(problem: Problem, warm: Network, effort: float, seed: int, drive: Driver) -> Attempt:
    if rules := problem.strategy.tuning.bundle:
        return bundled(problem, rules, warm, effort, seed, drive)
    return drive(search(problem, warm, effort, seed)).no_worse_than(warm, problem)


def bundled(
    problem: Problem, rules: Bundle, warm: Network, effort: float, seed: int, drive: Driver
) -> Attempt:
    reduced = BundleProblem(problem, rules, np.random.default_rng([seed, SEARCHES]))
    constant = collapsed(problem.game, problem.lam)[:, None]
    found = drive(GeneratorSearch(reduced, warm, constant, rules.schedule.scaled(effort), seed))
    if rules.last_renewals:  # A start that had no critics of its own would seem better than it is.
        own = reduced.hints(reduced.examined(reduced.enter(warm)))
        found = replace(found, critics=torch.cat([known(found.critics), own], 1))
    return found.no_worse_than(warm, problem)


def search(problem: Problem, warm: Network | None, effort: float, seed: int) -> Search:
    rows, parts = zip(*problem.split(lambda part: problem.strategy.tuning.shape(*part.sizes)), strict=True)
    if len(parts) == 1:
        return search_alike(problem, warm, effort, seed)
    members = [
        search_alike(part, warm and warm[own], effort, seed) for own, part in zip(rows, parts, strict=True)
    ]
    return JointSearch(problem, rows, members)


def search_alike(problem: Problem, warm: Network | None, effort: float, seed: int) -> GeneratorSearch:
    """For samples whose working sets have one shape."""
    game, strategy = problem.game, problem.strategy
    reduced = REDUCTIONS[game.objective.kind](problem, strategy.tuning.working_set)
    _, first = problem.parts[0]
    schedule = strategy.tuning.schedule(min(first.sizes))
    ready_made = [collapsed(game, problem.lam)[:, None]]
    if strategy.tuning.bundle:
        ready_made.append(partly_collapsed(problem)[:, None])
    if game.d == 1 and game.s2 is STEP:
        ready_made.append(run_plainly(StairSearch(problem, 1, seed)).generators[:, :1])
    return GeneratorSearch(reduced, warm, Network.cat(ready_made, 1), schedule.scaled(effort), seed)


def multipliers(problem: Problem, generator: Network, seed: int) -> tuple[Tensor, Tensor]:
    """The smoothed maximum's critics (B, J, d+1) and their weights (B, J), at a minimum of (7)."""
    tuning = problem.strategy.tuning
    if tuning.bundle:
        reduced: LinearProblem = BundleProblem(problem, tuning.bundle, np.random.default_rng(seed))
    else:
        reduced = LinearProblem(problem, tuning.working_set)
    candidates = reduced.enter(generator[:, None])
    for stage in reduced.settling:
        candidates = finished(reduced.train(candidates, stage))
    reduced.tuning = replace(reduced.tuning, single_precision_until=0)  # The weights magnify rounding by 1/τ.
    for _ in range(MULTIPLIERS.descents):
        candidates = reduced.each(
            replace(candidates, damping=torch.full_like(candidates.damping, MULTIPLIERS.damping)),
            partial(reduced.settled, sharpnesses=[reduced.settling[-1].last] * MULTIPLIERS.steps),
        )
    return candidates.critics[:, 0], candidates.weights[:, 0]


def rerank(problem: Problem, found: Attempt) -> Attempt:
    """A step critic can cut between points that a smoothed one cannot, so rank by the real search.

    Only a generator that lands on repeated points exactly can match them, and no descent finds that.
    """
    ready_made = [collapsed(problem.game, problem.lam), on_heaviest_points(problem)]
    entrants = Network.cat([found.generators, *(generator[:, None] for generator in ready_made)], 1)
    entrants = Network(entrants.hidden, shrink_l1(entrants.output, problem.game.V))
    values = problem.values(entrants, found.critics, thorough=problem.noise is not None)
    values, order = values.topk(SEARCHES, largest=False)
    generators = Network(pick(entrants.hidden, order), pick(entrants.output, order))
    ranked = replace(found, generators=generators, values=values)
    return replace(ranked, unfinished=found.unfinished + (found.error - ranked.error).clamp(min=0))
