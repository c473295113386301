"""Solve a batch of min-max problems: search over generators, then score and bracket the best."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import STEP
from gapsweep.core.compression import for_neurons
from gapsweep.core.crossing import lower_limit, upper_limit
from gapsweep.core.distances import STUDY_WORK
from gapsweep.core.lower_bounds import Witness, best_witness, corner, from_discriminator, from_mean
from gapsweep.core.networks import Generator, shrink_l1
from gapsweep.core.points import pick
from gapsweep.core.search import best_neurons
from gapsweep.training.concave import ConcaveArena
from gapsweep.training.descent import temperature_for
from gapsweep.training.linear import LinearArena
from gapsweep.training.nonconcave import NonconcaveArena
from gapsweep.training.problem import Attempt, Problem, Solution
from gapsweep.training.race import TEAMS, plan_for, play_off, run_teams
from gapsweep.training.runners import Runners
from gapsweep.training.staircase import Stairs
from gapsweep.training.starts import collapsed, on_heaviest_points

LADDER = (0.0, 0.15, 0.4, 0.8)
"""Values of λ whose generators start every other λ. It is fixed, so no result depends on a study's grid."""


def solve(
    problem: Problem,
    warm: Generator | None,
    witness: Witness | None,
    effort: float,
    seed: int,
    work: int = STUDY_WORK,
) -> Solution:
    """`warm` (B, S) are generators to start from, dealt to the teams in turn. Only (7) has a `witness`."""
    classes, lam = problem.classes, problem.lam
    found = attempt(problem.as_searched(), warm, effort, seed)
    if classes.s1 is STEP and not has_exact_stairs(problem):
        found = rerank(problem, found)
    teams = Generator(shrink_l1(found.teams.hidden, classes.V), shrink_l1(found.teams.output, classes.V))
    score = problem.score(teams[:, 0], found.critics, work=work)
    value = score.value(lam)
    critics = None if found.critics is None else torch.cat([score.neurons, found.critics], 1)
    lower = found.lower.maximum(score.lower)
    if witness is not None:
        mean = problem.data.points.centre().mean(1)
        lower = lower.maximum(from_mean(classes, mean, lam) - lam * problem.data.shift)
        lower = lower.maximum(witness.lower(classes, problem.data, lam))
    unfinished = score.distance_gap + lam * score.mean_gap
    lower = lower_limit(lower, value, "a fit's value", unfinished)
    error = (found.doubt + (value - found.values[:, 0]).abs()).minimum(value - lower)
    error = error + unfinished
    if classes.d == 1 and (classes.s1 is STEP or not classes.objective.linear):
        error = error + problem.data.slack
    if problem.noise is None and not classes.scalar:
        other_rule = problem.score(teams[:, 0], critics, thorough=False, work=0, seed=1)
        error = error + 3 * (other_rule.value(lam) - value).abs()
    upper = upper_limit(score.upper(lam), value, "a fit's value")
    return Solution(teams, score, value, lower, upper, error, critics, witness)


def solve_cold(problem: Problem, effort: float, seed: int, work: int = STUDY_WORK) -> Solution:
    """Solve without warm starts, for problems that share their data and noise and differ in λ."""
    effort *= 8
    warm, searched = None, problem.as_searched()
    if not has_exact_stairs(problem):
        ladder = LADDER if searched.classes.objective.rewarded else LADDER[:1]
        rungs = attempt(
            replace(searched, lam=problem.lam.new_tensor(ladder)), None, effort / 2, seed + 1
        ).teams
        # Each team inherits from one team of every rung, so that the teams stay independent.
        stuck = collapsed(problem.classes, problem.lam[:1]).expand(TEAMS)
        warm = Generator.cat([rungs.reshape(-1), stuck]).expand(len(problem), -1)
    linear = problem.classes.objective.linear
    witness = best_witness(problem.classes, problem.data, problem.lam) if linear else None
    return solve(problem, warm, witness, effort, seed, work)


def has_exact_stairs(problem: Problem) -> bool:
    classes = problem.classes
    return classes.objective.linear and classes.scalar and classes.s1 is classes.s2 is STEP


def attempt(problem: Problem, warm: Generator | None, effort: float, seed: int) -> Attempt:
    if has_exact_stairs(problem):
        return climb_stairs(problem, effort, seed)
    if not problem.classes.objective.linear:
        return race(problem, warm, effort, seed)
    result = collapse(problem)
    # Where the lower bound meets the collapsed generator's value, there is nothing to train.
    (rows,) = torch.where(result.doubt > 1e-8)
    if len(rows):
        raced = race(problem[rows], None if warm is None else warm[rows], effort, seed)
        assert raced.critics is not None
        assert result.critics is not None
        result = replace(result, critics=result.critics.expand(-1, raced.critics.shape[1], -1).clone())
        result.teams.hidden[rows], result.teams.output[rows] = raced.teams.hidden, raced.teams.output
        result.values[rows], result.doubt[rows] = raced.values, raced.doubt
        result.critics[rows] = raced.critics  # type: ignore[index]
    return result


def collapse(problem: Problem) -> Attempt:
    """G ≡ V, with the lower bound that its best critic gives."""
    classes, lam = problem.classes, problem.lam
    teams = Generator.cat([collapsed(classes, lam)[:, None]] * TEAMS, 1)
    if classes.s1 is STEP:
        unknown = torch.full_like(lam, torch.inf)
        return Attempt(
            teams,
            unknown[:, None].repeat(1, TEAMS),
            unknown,
            -unknown,
            lam.new_ones(len(lam), 1, classes.d + 1),
        )
    difference = for_neurons(problem.data.points, classes.s1, classes.V).expand(len(lam)) - corner(
        classes, lam
    )
    found = best_neurons(difference, classes.s1, classes.V)
    which = found.means.abs().argmax(1, keepdim=True)
    critic, value = pick(found.neurons, which), classes.V * (found.largest - lam)
    lower = from_discriminator(classes, problem.data, lam, critic, found.means.gather(1, which).sign())
    doubt = (value - lower - problem.data.slack).clamp(min=0)
    return Attempt(teams, value[:, None].repeat(1, TEAMS), doubt, lower, critic)


def race(problem: Problem, warm: Generator | None, effort: float, seed: int) -> Attempt:
    classes, objective = problem.classes, problem.classes.objective
    arena = (LinearArena if objective.linear else ConcaveArena if objective.concave else NonconcaveArena)(
        problem
    )
    size = min(rule.points.size for rule in (problem.data, problem.noise) if rule)
    plan = plan_for(classes, size).scaled(effort)
    ready_made = [collapsed(classes, problem.lam)[:, None]]
    if classes.d == 1 and classes.s2 is STEP:
        ready_made.append(climb_stairs(problem, 1, seed).teams[:, :1])
    fallback = arena.enter(Generator.cat(ready_made, 1)).leaders(1)
    winners, gains = run_teams(arena, warm, plan, seed)
    unranked = Runners.cat(
        [Runners.cat([winners[team : team + 1], fallback], 1).leaders(1) for team in range(TEAMS)], 1
    )
    gains = gains * (winners.value <= fallback.value)
    ranked = unranked.leaders(TEAMS)
    still_gaining = gains.gather(1, unranked.value.argmin(1, keepdim=True))[:, 0]
    blur = temperature_for(ranked.residuals[:, 0], plan.final[-1].last)
    doubt = disagreement(ranked.value) + 2 * still_gaining + blur
    if not classes.smooth:
        champion = play_off(arena, ranked[:1], plan, seed)
        doubt = doubt.maximum(ranked.value[:, 0] - champion.value[:, 0])
        ranked = Runners.cat([champion, ranked[1:]], 1)
    values = ranked.value + objective.shift
    return Attempt(ranked.best, values, doubt, torch.full_like(doubt, -torch.inf), ranked.critics[:, 0])


def rerank(problem: Problem, found: Attempt) -> Attempt:
    """A step critic can cut between points that its stand-in cannot, so rank by the real search.

    Only a generator that lands on repeated points exactly can match them, and no descent finds that.
    """
    ready_made = [collapsed(problem.classes, problem.lam), on_heaviest_points(problem)]
    entrants = Generator.cat([found.teams, *(generator[:, None] for generator in ready_made)], 1)
    entrants = Generator(entrants.hidden, shrink_l1(entrants.output, problem.classes.V))
    scores = (
        problem.score(entrants[:, index], found.critics, thorough=problem.noise is not None)
        for index in range(TEAMS + len(ready_made))
    )
    values, order = torch.stack([score.value(problem.lam) for score in scores], 1).topk(TEAMS, largest=False)
    teams = Generator(pick(entrants.hidden, order), pick(entrants.output, order))
    return replace(found, teams=teams, values=values, doubt=found.doubt.maximum(disagreement(values)))


def climb_stairs(problem: Problem, effort: float, seed: int) -> Attempt:
    stairs = Stairs(problem)
    tightest = stairs.tightest()
    first, *rest = (
        stairs.search(tightest, math.ceil(4 * effort**0.9), np.random.default_rng([seed, team]))
        for team in range(TEAMS)
    )
    chains = sum(rest, first).leaders(TEAMS)
    lower = stairs.lower(tightest[:, :1]) - 2 * problem.data.slack * (1 + problem.lam)
    return Attempt(
        stairs.generator(chains, problem.classes.k), chains.value, disagreement(chains.value), lower
    )


def disagreement(values: Tensor) -> Tensor:
    """How far the best of the teams' sorted values (B, T) may be above the minimum."""
    # The factors are calibrated against solves with far more effort: see docs/solver.md.
    return 2 * (values[:, 1] - values[:, 0]) + 0.5 * (values[:, -1] - values[:, 0])
