"""Training for objective (7), whose best discriminator is a single neuron."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from gapsweep.core.points import Points, pick
from gapsweep.core.search.ascent import peaks, polish, scan
from gapsweep.core.tuning.options import Round
from gapsweep.solvers.minimax.candidates import Candidates
from gapsweep.solvers.minimax.descent import Pass, Slopes
from gapsweep.solvers.minimax.forward import Forward
from gapsweep.solvers.minimax.reduced import ReducedProblem, Surrogate


class LinearModel(Surrogate):
    """r_j = V (P − Q∘G) f_j over the working set, whose data side is constant, and the term −λ Q avg(G)."""

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        # The critics run along the last axis, where there are enough of them to fill the vector units.
        critics = self.candidates.critics.mT.contiguous()
        self.slopes, self.biases = critics[:, :-1], critics[:, -1:]
        self.directions, self.w = -self.V * self.slopes, -self.V * self.inputs.w[:, None]
        self.reward = -self.lam[:, None] * self.inputs.w / self.game.d

    def evaluate(self, blocks: list[Tensor]) -> Pass:
        forward = Forward(self.inputs, *blocks)
        y = forward.y
        pre = (torch.addcmul if self.game.d == 1 else torch.baddbmm)(self.biases, y.mT, self.slopes)
        units = self.s1.value(pre)
        reward = (y * self.reward[:, None]).sum((1, 2))
        return Pass(torch.bmm(self.w, units)[:, 0], reward, (forward, pre, units))

    def derivatives(self, work: tuple[Forward, Tensor, Tensor]) -> Slopes:
        forward, pre, units = work
        rates, nodes = self.s1.slope(pre, units), pre.shape[1]
        if self.game.d == 1 and nodes < forward.size:  # The outputs at the nodes are the fewest coordinates.
            gradient = -self.lam[:, None, None].expand(-1, 1, nodes)
            return Slopes((rates * self.directions).mT, gradient, basis=forward.features.mT.contiguous())
        return Slopes(forward.along(rates.mT, self.directions.mT), forward.of_mean(-self.lam))


class LinearProblem(ReducedProblem):
    model = LinearModel
    settling: tuple[Round, ...] = (Round(100, 100, 12),) * 3
    """Rounds that gather the critics which are active at a minimum."""

    def prepare(self) -> None:
        self.data_means = self.data.means(self.game.s1, self.dictionary.neurons)

    def settled(self, candidates: Candidates, owner: Tensor, sharpnesses: list[float]) -> Candidates:
        """After a descent that keeps its critics."""
        moved = self.descend(candidates, owner, sharpnesses)
        difference = self.data[owner] - moved.current.push(self.game.s2, self.noise[owner])
        return replace(moved, residuals=self.game.V * difference.means(self.game.s1, moved.critics))

    def fresh_critics(self, difference: Points, scores: Tensor, critics: Tensor) -> Tensor:
        """Neurons (R, fresh, d+1) at peaks of |mean|, given the dictionary's `scores` and the old critics."""
        s1, sizes = self.game.s1, self.sizes
        exact = self.search.many_peaks(difference, sizes.fresh) if sizes.fresh else critics[:, :0]
        if exact is not None:
            return exact
        index = peaks(scores.abs(), self.dictionary, sizes.fresh)
        starts, signs = self.dictionary.neurons[index], scores.gather(1, index).sign()
        if sizes.followed:
            known = difference.means(s1, critics)
            strongest = known.abs().topk(sizes.followed).indices
            starts[:, -sizes.followed :] = pick(critics, strongest)
            signs[:, -sizes.followed :] = known.gather(1, strongest).sign()
        return polish(difference, s1, self.game.V, starts, signs, sizes.polish)

    def update_working_set(self, candidates: Candidates, owner: Tensor) -> Candidates:
        s1, V, sizes = self.game.s1, self.game.V, self.sizes
        law = candidates.current.push(self.game.s2, self.noise[owner])
        difference = self.data[owner] - law
        scores = self.data_means[owner] - scan(law, s1, self.dictionary)
        fresh = self.fresh_critics(difference, scores, candidates.critics)
        used, weights = self.kept_critics(candidates)
        moving = torch.cat([fresh, pick(candidates.critics, used)], 1)
        means = difference.means(s1, moving)
        value = V * torch.cat([scores, means], 1).abs().amax(1) - self.lam[owner] * law.centre().mean(1)
        return replace(
            candidates,
            critics=torch.cat([candidates.critics[:, : sizes.fixed], moving], 1),
            residuals=V * torch.cat([scores[:, : sizes.fixed], means], 1),
            weights=weights,
        ).scored(value)
