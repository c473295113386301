"""The best network for a concave payoff, by Frank-Wolfe steps that refit the whole output layer."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.aligned import product
from gapsweep.core.games.gaps import Best, close_gaps, most_rounds
from gapsweep.core.games.interior_point import best_output
from gapsweep.core.games.payoffs import Payoff, features, mirrored
from gapsweep.core.networks import Network
from gapsweep.core.points import pick
from gapsweep.core.search.ascent import peaks, polish
from gapsweep.core.search.dictionary import Dictionary, discriminating
from gapsweep.core.search.neurons import NeuronSearch
from gapsweep.core.tuning.options import ResponseTuning


@dataclass(frozen=True)
class Response:
    network: Network
    value: Tensor
    """Attained by `network`."""


def with_mirrors(s: Activation, V: float, dictionary: Dictionary) -> Dictionary:
    """Each neuron, followed by its mirror image."""
    neurons, neighbours = dictionary.neurons, 2 * dictionary.neighbours
    return Dictionary(
        torch.stack([neurons, mirrored(s, V, neurons)], 1).flatten(0, 1),
        torch.stack([neighbours, neighbours + 1], 1).flatten(0, 1),
    )


@dataclass(frozen=True)
class FrankWolfe:
    """A working set holds `fixed` dictionary neurons, `fresh` new ones, and the most used of the rest."""

    search: NeuronSearch
    dictionary: Dictionary
    fixed: int
    fresh: int
    kept: int
    polish_steps: int
    newton_steps: int
    merge: bool

    def blank(self, shape: tuple[int, ...], heads: int) -> Network:
        """Networks that are zero."""
        neurons = self.dictionary.neurons
        neurons = neurons[torch.arange(self.fixed + self.fresh + self.kept) % len(neurons)]
        return Network(neurons.expand(*shape, -1, -1), neurons.new_zeros(*shape, heads, len(neurons) + 1))

    def improve(self, fine: Payoff, coarse: Payoff, network: Network, more: Tensor | None = None) -> Response:
        """One round. Newton's method sees `coarse`, corrected to have the slope of `fine` at the start."""
        s = self.search.s
        by_point = fine.gradient(fine.heads(s, network))
        network = self.merged(fine, network) if self.merge else network
        network = self.renewed(network, self.strongest(fine, by_point, network, more))
        before, units = fine.heads(s, network), features(s, network.hidden, coarse.points.x)
        slopes = fine.moments(s, network.hidden, fine.gradient(before))
        offset = slopes - product(coarse.gradient(product(network.output, units)), units.mT)
        own = self.shortlists(network.output, slopes)
        units = pick(units, own.flatten(1)).unflatten(1, own.shape[1:])
        weights = best_output(coarse, units, offset.gather(2, own), self.search.V, self.newton_steps)
        output = torch.zeros_like(offset).scatter_(2, own, weights)
        after = fine.heads(s, Network(network.hidden, output))
        # Where the coarse points miss a feature, the full step overshoots.
        lengths = (1.0, 0.6, 0.3, 0.1, 0.02, 0.0)
        value, best = torch.stack([fine.value(before.lerp(after, t)) for t in lengths], 1).max(1)
        output = network.output.lerp(output, output.new_tensor(lengths)[best, None, None])
        return Response(Network(network.hidden, output), value)

    def shortlists(self, output: Tensor, slopes: Tensor) -> Tensor:
        """The units (B, H, M) that each head may use: the bias, those in use, then the most promising.

        A head needs few, and with all of them ten classes would make Newton's system too large.
        """
        heads, count = output.shape[1:]
        if heads == 1:
            return torch.arange(count, device=output.device).expand_as(output)
        promise = slopes.abs() / slopes.abs().amax(2, keepdim=True).clamp(min=1e-300)
        priority = promise + output.abs() * (1e4 / self.search.V)
        priority[..., -1] = torch.inf
        return priority.topk(min(count, self.fixed + 13)).indices

    def strongest(self, payoff: Payoff, by_point: Tensor, network: Network, more: Tensor | None) -> Tensor:
        """`fresh` neurons that would gain most: `more`, then peaks near the dictionary or those in use."""
        s, (rows, heads), sets = self.search.s, by_point.shape[:2], payoff.signed_sets(by_point)
        found = (
            [more]
            if more is not None
            else [f.reshape(rows, 2 * heads, -1) for f in self.search.exact_neurons(sets)]
        )
        count = -(-self.fresh // (2 * heads))
        scores = payoff.moments(s, self.dictionary.neurons.expand(rows, -1, -1), by_point)[..., :-1].flatten(
            0, 1
        )
        index = peaks(scores.abs(), self.dictionary, count)
        weights = network.output[..., :-1].flatten(0, 1)
        used = weights.abs().topk(count).indices
        starts = [self.dictionary.neurons[index], pick(network.hidden.repeat_interleave(heads, 0), used)]
        signs = torch.stack([scores.gather(1, index), weights.gather(1, used)], 2).flatten(1).sign()
        polished = polish(
            sets, s, self.search.V, torch.stack(starts, 2).flatten(1, 2), signs, self.polish_steps
        )
        found.append(polished.unflatten(0, (rows, heads)).transpose(1, 2).flatten(1, 2))
        return torch.cat(found, 1)[:, : self.fresh]

    def merged(self, payoff: Payoff, network: Network) -> Network:
        """Pool the weight of neurons that agree on every point, which would crowd the others out."""
        probe = torch.arange(payoff.points.size).to(network.hidden).square().sin()
        prints = payoff.moments(self.search.s, network.hidden, probe.expand(len(network), 1, -1))[:, 0]
        same = (prints[:, :, None] - prints[:, None]).abs() < 1e-9
        first = same.to(torch.uint8).argmax(2)[:, None].expand_as(network.output)
        return Network(
            network.hidden, torch.zeros_like(network.output).scatter_add_(2, first, network.output)
        )

    def renewed(self, network: Network, fresh: Tensor) -> Network:
        """The network with `fresh` neurons, as yet unused, in place of its least used ones."""
        hidden, output, fixed = network.hidden, network.output, self.fixed
        used = output[..., fixed:-1].abs().sum(1).topk(self.kept).indices + fixed
        parts = [
            output[..., :fixed],
            output.new_zeros(*output.shape[:2], self.fresh),
            pick(output.mT, used).mT,
        ]
        return Network(
            torch.cat([hidden[:, :fixed], fresh, pick(hidden, used)], 1),
            torch.cat([*parts, output[..., -1:]], 2),
        )


def best_response(
    search: NeuronSearch,
    tuning: ResponseTuning,
    fine: Payoff,
    on: Callable[[int], Payoff],
    heads: int,
    hints: Tensor | None,
    thorough: bool,
    work: int,
) -> Best:
    """Fully corrective Frank-Wolfe. `on(cells)` is the payoff on fewer points."""
    s, V, fresh, middle, coarse = search.s, search.V, 4 * heads + tuning.fresh, on(1024), on(128)
    dictionary = with_mirrors(s, V, discriminating(s, V, search.dim, tuning.dictionary, fine.points.x.device))
    solver = FrankWolfe(
        search,
        dictionary,
        fixed=11,
        fresh=fresh,
        kept=tuning.kept * fresh,
        polish_steps=8,
        newton_steps=20,
        merge=tuning.merge,
    )
    network = solver.blank((len(fine.points),), heads)
    if hints is not None:
        network = solver.improve(middle, coarse, network, hints[:, -fresh:]).network
    for _ in range(4):
        network = solver.improve(middle, coarse, network).network
    seen = coarse if tuning.coarse_newton or heads > 1 else middle

    def improve(rows: Tensor, network: Network, missed: Tensor) -> Network:
        return solver.improve(fine[rows], seen[rows], network, missed).network

    return close_gaps(
        fine, search, tuning, network, improve, most_rounds(tuning, fine.points, thorough), work
    )
