"""The best step discriminator on a line, for a payoff that is not concave.

Such a network is a step function, and its cost is its total rise and fall plus the least bias that it needs.
A local search cannot add a jump that pays only at full height, so dynamic programming picks the jumps.
"""

from itertools import pairwise

import torch
from torch import Tensor

from gapsweep.core.activations import STEP
from gapsweep.core.games.payoffs import DiscriminatorPayoff, features
from gapsweep.core.networks import Network, onto_sphere, project_l1
from gapsweep.core.points import Points, ordered
from gapsweep.core.search.ascent import ascend
from gapsweep.core.search.steps import TIE

UNITS = 12
"""The budget is spent in twelfths, which two, three or four jumps can share equally."""
MOST_CELLS = 256
ROUNDS = 3


def best_step_function(payoff: DiscriminatorPayoff, V: float) -> Network:
    """Networks (B,) of `UNITS` neurons."""
    return Network.cat([of_one(payoff[row : row + 1], V) for row in range(len(payoff.points))])


def of_one(payoff: DiscriminatorPayoff, V: float) -> Network:
    points, objective = payoff.points, payoff.objective
    is_real = torch.arange(points.size, device=points.x.device) < payoff.real
    x, real = (part[0] for part in ordered(Points(points.x, points.w * is_real)))
    generated = ordered(Points(points.x, points.w * ~is_real))[1][0]
    # A cut lies between two points that a step can part, or beyond them all.
    edges = torch.cat([x[:1] - 1, x, x[-1:] + 1])
    (places,) = torch.where(edges.diff() > TIE)
    cuts = ((edges[1:] + edges[:-1]) / 2)[places]
    below = torch.nn.functional.pad(torch.stack([real, generated], 1).cumsum(0), (0, 0, 1, 0))[places]

    def paid_below(levels: Tensor) -> Tensor:
        """(cuts, levels): what the points below each cut pay if the function stays at each level."""
        return below @ torch.stack([objective.real.value(levels), objective.generated.value(levels)])

    coarse = torch.linspace(0, len(cuts) - 1, min(len(cuts), MOST_CELLS + 1)).round().long()
    grid = torch.arange(-UNITS, UNITS + 1).to(x) * (V / UNITS)
    rising, output = weights_of(best_levels(paid_below(grid)[coarse].diff(dim=0)), x)
    output = output * (V / UNITS)
    later = torch.arange(UNITS, device=x.device) >= torch.arange(UNITS + 1, device=x.device)[:, None]
    for _ in range(ROUNDS):
        # Before its cut a rising neuron is 0 and a falling one is 1.
        levels = (later != rising).to(x.dtype) @ output[:-1] + output[-1]
        sides = torch.where(rising, 1, -1)[:, None]
        hidden = onto_sphere(
            sides * torch.stack([x.new_ones(UNITS), -cuts[best_cuts(paid_below(levels))]], 1), V
        )
        output = best_output(payoff, hidden[None], output, V)
    return Network(hidden[None], output[None, None])


def best_levels(pay: Tensor) -> list[int]:
    """The levels that the best function passes through, a unit apart, given each cell's pay (cells, levels).

    A state is the first level and the units risen and fallen since. Both only grow, so a move is a cummax.
    """
    first, risen, fallen = torch.meshgrid(
        *(torch.arange(least, UNITS + 1, device=pay.device) for least in (-UNITS, 0, 0)), indexing="ij"
    )
    bias = (first - fallen).clamp(min=0) - (first + risen).clamp(max=0)
    allowed, level = risen + fallen + bias <= UNITS, (first + risen - fallen).clamp(-UNITS, UNITS) + UNITS
    totals = [pay[0][level]]
    for cell in pay[1:]:
        totals.append(totals[-1].cummax(1).values.cummax(2).values + cell[level])
    start, up, down = map(
        int, torch.unravel_index(totals[-1].where(allowed, -torch.inf).argmax(), level.shape)
    )
    moves: list[int] = []
    for total in reversed(totals[:-1]):
        before = divmod(int(total[start, : up + 1, : down + 1].argmax()), down + 1)
        moves = [1] * (up - before[0]) + [-1] * (down - before[1]) + moves
        up, down = before
    moves = [1] * up + [-1] * down + moves
    return [start - UNITS + sum(moves[:count]) for count in range(len(moves) + 1)]


def weights_of(levels: list[int], like: Tensor) -> tuple[Tensor, Tensor]:
    """Whether each neuron rises, and the output weights in units, that pass through these levels.

    A jump made by a falling neuron also shifts every level before it, which saves a unit of bias.
    """
    rising, output, bias = [True] * UNITS, [0] * UNITS, levels[0]
    for index, (before, after) in enumerate(pairwise(levels)):
        jump = after - before
        rising[index] = jump * bias >= 0
        output[index] = jump if rising[index] else -jump
        bias += 0 if rising[index] else jump
    return torch.tensor(rising, device=like.device), like.new_tensor([*output, bias])


def best_cuts(paid_below: Tensor) -> Tensor:
    """Where to leave each level for the next, as indices of cuts in order."""
    total, choices = paid_below[:, 0], []
    for level in paid_below.T[1:]:
        lead, choice = (total - level).cummax(0)
        total = lead + level
        choices.append(choice)
    path = [choices[-1][-1]]
    for choice in reversed(choices[:-1]):
        path.append(choice[path[-1]])
    return torch.stack(path[::-1])


def best_output(payoff: DiscriminatorPayoff, hidden: Tensor, output: Tensor, V: float) -> Tensor:
    units = features(STEP, hidden, payoff.points.x)

    def objective(trial: Tensor) -> tuple[Tensor, Tensor]:
        u = trial[:, None] @ units
        return payoff.value(u), (payoff.gradient(u) @ units.mT)[:, 0]

    return ascend(objective, lambda trial: project_l1(trial, V), output[None], V / 32, 30)[0][0]
