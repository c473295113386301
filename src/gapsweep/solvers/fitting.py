"""What every accurate fit goes through: a solver's attempt is scored, and its value bracketed."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from gapsweep.core.games.score import Score
from gapsweep.core.networks import Network, shrink_l1
from gapsweep.core.proofs.crossing import lower_limit, upper_limit
from gapsweep.core.search.neurons import STUDY_WORK
from gapsweep.core.tuning.options import COLD_EFFORT, ERROR, LADDER, SEARCHES, SETTLED
from gapsweep.solvers.lower_bounds import Witness, certificate_for
from gapsweep.solvers.minimax.starts import collapsed
from gapsweep.solvers.problem import Attempt, Problem
from gapsweep.solvers.rounds import Driver, run_plainly

if TYPE_CHECKING:
    from gapsweep.solvers.interface import MinimaxSolver

POPULATION_WORK = 2**20
"""Branch and bound's allowance for a fit that stands alone."""


@dataclass(frozen=True)
class Solution:
    generators: Network
    """(B, S): the best of each independent search."""
    search_values: Tensor
    """(B, S): their objective, of which `value` is the least."""
    generator: Network
    score: Score
    value: Tensor
    """The objective at the best generator, with the best discriminator found."""
    lower: Tensor
    upper: Tensor
    error: Tensor
    """An estimate of how far `value` is from the min-max value."""
    unfinished: Tensor
    rule_error: Tensor
    """The parts of `error` that come from an unfinished descent or inner maximum, and from quadrature."""
    critics: Tensor | None
    witness: Witness


@dataclass(frozen=True)
class Fitting:
    solver: MinimaxSolver
    effort: float
    seed: int
    drive: Driver = run_plainly
    work: int = STUDY_WORK

    def warm(
        self, problem: Problem, starts: Network | None, witness: Witness, to_beat: Network | None = None
    ) -> Solution:
        found = self.solver.attempt(problem.as_searched(), starts, self.effort, self.seed, self.drive)
        return self.judged(problem, found.no_worse_than(to_beat, problem) if to_beat else found, witness)

    def resumed(
        self, problem: Problem, starts: Network, witness: Witness, to_beat: Network | None = None
    ) -> Solution:
        found = self.solver.resume(problem.as_searched(), starts, self.effort, self.seed, self.drive)
        return self.judged(problem, found.no_worse_than(to_beat, problem) if to_beat else found, witness)

    def judged(self, problem: Problem, found: Attempt, witness: Witness) -> Solution:
        """error = min(search's error + |score − its value|, value − lower) + the inner and rule errors."""
        game, lam, strategy = problem.game, problem.lam, problem.strategy
        found = self.solver.reconsider(problem, found)
        within = (shrink_l1(part, game.V) for part in (found.generators.hidden, found.generators.output))
        found = replace(found, generators=Network(*within))
        score = problem.score(found.best, found.critics, work=self.work)
        value, inner = score.value(lam), score.distance_gap + lam * score.reward_gap
        critics = None if found.critics is None else torch.cat([score.neurons, found.critics], 1)
        lower = found.lower.maximum(score.lower).maximum(certificate_for(game).lower(problem, witness))
        lower = lower_limit(lower, value, "a fit's value", inner)
        surprise = value - found.values.amin(1)
        rule_error = problem.data_slack * (strategy.tuning.coarse_data and not strategy.data.random)
        if (strategy.data.random or strategy.noise.random) and problem.noise is None:
            other_rule = problem.score(found.best, critics, thorough=False, work=0, seed=1)
            rule_error += ERROR.other_rule * (other_rule.value(lam) - value).abs()
        return Solution(
            generators=found.generators,
            search_values=found.values + surprise[:, None],
            generator=found.best,
            score=score,
            value=value,
            lower=lower,
            upper=upper_limit(score.upper(lam), value, "a fit's value"),
            error=(found.error + surprise.abs()).minimum(value - lower) + inner + rule_error,
            unfinished=(found.unfinished + surprise.abs()).minimum(value - lower) + inner,
            rule_error=rule_error,
            critics=critics,
            witness=witness,
        )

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

    def alone(self, problem: Problem) -> Solution:
        """One fit with no gap to set its scale. Where there is a bundle method, it gets further passes."""
        found, bundle = self.cold(problem), problem.strategy.tuning.bundle
        for number, effort in enumerate(bundle.alone if bundle else (), 2):
            if (found.error > SETTLED).any():
                later = replace(self, effort=effort * self.effort, seed=self.seed + number)
                found = later.resumed(problem, found.generators, found.witness)
        return found
