"""Training for objective (7) beyond the line, by a proximal bundle method (Kiwiel, 1990).

At an optimum about as many critics are active as the generator has weights, and a descent against fewer
only moves its errors to where no critic looks. So the working set is several times that size, and a move
stands only if it still gains once the critics of its own end point have joined the set.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.networks import Network
from gapsweep.core.points import Points, pick
from gapsweep.core.search.ascent import polish
from gapsweep.core.search.multistart import sparse_neurons
from gapsweep.core.tuning.options import Bundle, Round
from gapsweep.solvers.lockstep import Routine
from gapsweep.solvers.minimax.candidates import Candidates
from gapsweep.solvers.minimax.descent import temperature_for
from gapsweep.solvers.minimax.linear import LinearProblem
from gapsweep.solvers.problem import Problem


class BundleProblem(LinearProblem):
    """A candidate's `weights` are its critics' recent use, and its `value` is its current one."""

    settling = (Round(100, 100, 8),)

    def __init__(self, problem: Problem, rules: Bundle, rng: np.random.Generator) -> None:
        self.rules, self.rng = rules, rng
        super().__init__(problem, rules.working_set)
        self.streams = [rng]
        self.tuning = replace(
            self.tuning, damping=rules.damping, single_precision_until=np.inf, screening_set=None
        )

    def prepare(self) -> None:
        game = self.game
        self.pool = sparse_neurons(game.V, game.d, self.rules.pool).to(self.lam.device)
        self.data_means = self.means(self.data, self.pool)

    def hints(self, candidates: Candidates) -> Tensor:
        strongest = candidates.residuals.abs().topk(self.rules.hints).indices
        return candidates.critics.take_along_dim(strongest[..., None], 2).flatten(1, 2)

    def means(self, points: Points, neurons: Tensor) -> Tensor:
        return self.game.V * points.to(torch.float32).means(self.game.s1, neurons.float()).double()

    def enter(self, starts: Network) -> Candidates:
        fixed = self.dictionary.neurons[: self.sizes.fixed]
        first_critics = torch.cat([fixed, self.pool])[: self.rules.critics]

        def fill(seeds: list[int], flat: Candidates, owner: Tensor) -> Candidates:
            law, critics = self.law(flat, owner), first_critics.expand(len(owner), -1, -1)
            residuals = self.means(self.data[owner] - law, critics)
            flat = replace(flat, critics=critics, residuals=residuals, weights=torch.zeros_like(residuals))
            for seed in seeds:
                flat = self.renewed(flat, law, owner, seed)[0]
            return self.valued(flat, law, owner)

        return self.each(self.unseen(starts), partial(fill, self.seeds(self.rules.first_renewals)))

    def train(self, candidates: Candidates, stage: Round) -> Routine[Candidates]:
        """Each of the round's steps is a whole move: a short descent, new critics, and the test."""
        moves = list(
            zip(np.geomspace(stage.first, stage.last, stage.steps), self.seeds(stage.steps), strict=True)
        )

        def run(flat: Candidates, owner: Tensor) -> Candidates:
            for sharpness, seed in moves:
                flat = self.move(flat, owner, float(sharpness), seed)
            return flat

        yield from ()  # Its moves search the raw points, and so have no shape in common with another's.
        return self.each(candidates, run)

    def examined(self, candidates: Candidates) -> Candidates:
        seeds = self.seeds(self.rules.last_renewals)

        def run(flat: Candidates, owner: Tensor) -> Candidates:
            law = self.law(flat, owner)
            for seed in seeds:
                flat = self.renewed(replace(flat, weights=flat.residuals.abs()), law, owner, seed)[0]
            return self.valued(flat, law, owner)

        return self.each(candidates, run) if seeds else candidates

    def seeds(self, count: int) -> list[int]:
        """Every candidate draws the same numbers, so that none depends on its batch."""
        return self.rng.integers(2**62, size=count).tolist()

    def law(self, candidates: Candidates, owner: Tensor) -> Points:
        return candidates.current.push(self.game.s2, self.noise[owner])

    def valued(self, candidates: Candidates, law: Points, owner: Tensor) -> Candidates:
        value = candidates.residuals.abs().amax(1) - self.lam[owner] * law.centre().mean(1)
        return replace(candidates, best=candidates.current, value=value)

    def renewed(
        self, candidates: Candidates, law: Points, owner: Tensor, seed: int
    ) -> tuple[Candidates, Tensor]:
        """The least used critics give way to polished violators, old and new. Also gives their places."""
        rng, sizes, residuals = np.random.default_rng(seed), self.sizes, candidates.residuals

        def strongest(neurons: Tensor, found: Tensor, count: int) -> tuple[Tensor, Tensor]:
            noise = found.new_tensor(1 + self.rules.noise * rng.random(found.shape[1]))
            index = (noise * found.abs()).topk(count).indices
            return pick(neurons.expand(len(found), -1, -1), index), found.gather(1, index).sign()

        drawn = torch.from_numpy(rng.integers(len(self.pool), size=self.rules.drawn)).to(owner.device)
        scores = self.data_means[:, drawn][owner] - self.means(law, self.pool[drawn])
        parts = (
            strongest(self.pool[drawn], scores, sizes.fresh - sizes.followed),
            strongest(candidates.critics, residuals, sizes.followed),
        )
        starts, signs = (torch.cat(part, 1) for part in zip(*parts, strict=True))
        difference = self.data[owner] - law
        fresh = polish(difference.to(torch.float32), self.game.s1, self.game.V, starts, signs, sizes.polish)
        slots = sizes.fixed + candidates.weights[:, sizes.fixed :].topk(sizes.fresh, largest=False).indices
        return replace(
            candidates,
            critics=candidates.critics.scatter(1, slots[..., None].expand_as(fresh), fresh),
            residuals=residuals.scatter(1, slots, self.means(difference, fresh)),
            weights=candidates.weights.scatter(1, slots, self.rules.grace / residuals.shape[1]),
        ), slots

    def move(self, old: Candidates, owner: Tensor, sharpness: float, seed: int) -> Candidates:
        rules = self.rules
        trial = self.descend(old, owner, [sharpness] * rules.steps)
        before, after = self.law(old, owner), self.law(trial, owner)
        residuals = old.residuals + self.means(before, old.critics) - self.means(after, old.critics)
        trial = replace(trial, residuals=residuals, weights=rules.memory * old.weights + trial.weights.abs())
        trial, slots = self.renewed(trial, after, owner, seed)
        seen = self.means(self.data[owner] - before, pick(trial.critics, slots))
        old = replace(
            old, critics=trial.critics, weights=trial.weights, residuals=old.residuals.scatter(1, slots, seen)
        )
        old, trial = self.valued(old, before, owner), self.valued(trial, after, owner)
        temperature = temperature_for(old.residuals, sharpness, self.tuning.damping)[:, None]

        def smoothed(at: Candidates) -> Tensor:
            sizes = at.residuals.abs()
            excess = ((sizes - sizes.amax(1, keepdim=True)) / temperature).logsumexp(1)
            return at.value + temperature[:, 0] * excess

        gains = smoothed(trial) < smoothed(old)
        trial = replace(trial, damping=trial.damping.maximum(rules.after_gain * old.damping))
        old = replace(old, damping=rules.after_loss * old.damping.clamp(*self.tuning.damping.start))
        return trial.map(lambda new, kept: new.where(gains.view(-1, *[1] * (new.ndim - 1)), kept), old)
