"""Suprema over a discriminator and a generator together.

A neuron sees only v·G, itself a generator with one output, so one output is enough for any d.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import STEP
from gapsweep.core.game import Game
from gapsweep.core.networks import Network, hidden_layer, onto_sphere, project_l1, shrink_l1
from gapsweep.core.points import (
    Points,
    chunks,
    ordered,
    pick,
    prefix_sums,
    weighted_sum,
    with_ones,
)
from gapsweep.core.quadrature.rules import Quadrature
from gapsweep.core.search.ascent import ascend
from gapsweep.core.search.dictionary import sphere_neurons
from gapsweep.core.search.select import search_for
from gapsweep.core.search.smoothing import smoothing
from gapsweep.core.strategy import select
from gapsweep.measurements.suprema import neuron_extremes


@dataclass(frozen=True)
class Compositions:
    """By joint ascent over the generator and the neuron."""

    game: Game

    def extremes(self, noise: Points, rng: np.random.Generator) -> Tensor:
        """The largest and the smallest Σ w f(G(z)) found over neurons f and generators G, (B, 2)."""
        game = self.game
        generators = best_generators(
            select(game).noise.summary(noise), game, noise.w.new_zeros(len(noise)), rng
        )
        found = torch.stack(
            [neuron_extremes(each.push(game.s2, noise), game.s1, game.V) for each in generators]
        )
        return torch.stack([found[..., 0].amax(0), found[..., 1].amin(0)], 1)

    def deviation(self, noise: Quadrature, lam: Tensor, rng: np.random.Generator) -> Tensor:
        """The largest (Q_m − Q)(D(G) + λ avg G) found. The best D for a G adds to |λ (Q_m − Q) G|."""
        game, rules, gains = self.game, select(replace(self.game, d=1)).noise, []
        uniform = rules.summary(rules.even(lam.device, 4096)).expand(len(lam))
        for generator in best_generators(rules.summary(noise.points) - uniform, game, lam, rng):
            difference = (
                rules.generated(generator, noise).points - rules.generated(generator, None, fine=False).points
            )
            advantage = game.V * neuron_extremes(difference, game.s1, game.V).abs().amax(1)
            gains.append(advantage + lam * difference.centre()[:, 0].abs())
        return torch.stack(gains).amax(0)

    def deviation_bound(self, noise: Points, lam: Tensor) -> Tensor:
        """The range of D(G) + λ avg G."""
        s1, s2, V = self.game.s1, self.game.s2, self.game.V
        spread = V * min(1, s2.lipschitz * V)
        return V * min(1, s1.lipschitz * V * spread) + lam * spread


class LineCompositions(Compositions):
    def deviation_bound(self, noise: Points, lam: Tensor) -> Tensor:
        """Adds Koksma's inequality: total variation times discrepancy."""
        s1, s2, V = self.game.s1, self.game.s2, self.game.V
        variation = V * min(1, s2.lipschitz * V) if s2.monotone else V * s2.lipschitz * V
        critic_variation = min(s1.lipschitz * V * variation, self.game.width if s2 is STEP else math.inf)
        koksma = (V * critic_variation + lam * variation) * distribution_gap(noise).abs().amax(1)
        return super().deviation_bound(noise, lam).minimum(koksma)


class StepCompositions(LineCompositions):
    """Step against step on a line, which is exact: D∘G marks a union of intervals."""

    def extremes(self, noise: Points, rng: np.random.Generator) -> Tensor:
        path, width = prefix_sums(ordered(noise)[1]), self.game.width
        return torch.stack([best_intervals(path, width), -best_intervals(-path, width)], 1)

    def deviation(self, noise: Quadrature, lam: Tensor, rng: np.random.Generator) -> Tensor:
        V, path = self.game.V, distribution_gap(noise.points)
        gains = [
            (V + lam * V / switches) * best_intervals(sign * path, switches)
            for switches in range(1, self.game.width + 1)
            for sign in (1, -1)
        ]
        return torch.stack(gains).amax(0)


def compositions_of(game: Game) -> Compositions:
    on_line = StepCompositions if game.s1 is game.s2 is STEP else LineCompositions
    return (on_line if game.k == 1 else Compositions)(game)


def distribution_gap(noise: Points) -> Tensor:
    """Q_m[0, t] − t just before and after each point of one-dimensional noise, between zeros at both ends."""
    z = noise.x[..., 0].sort(1).values
    levels = torch.arange(noise.size + 1, dtype=z.dtype, device=z.device) / noise.size
    return torch.nn.functional.pad(torch.stack([levels[:-1] - z, levels[1:] - z], 2).flatten(1), (1, 1))


def best_intervals(path: Tensor, switches: int) -> Tensor:
    """The most that a path of prefix sums (B, N) can gain over stretches with this many inner ends."""
    outside, inside = torch.zeros_like(path), path
    for _ in range(switches):
        outside, inside = inside.cummax(1).values, path + (outside - path).cummax(1).values
    return outside[:, -1].maximum(inside[:, -1])


def best_generators(noise: Points, game: Game, lam: Tensor, rng: np.random.Generator) -> list[Network]:
    """For each sign, one-output generators that raise Σ w (±V f(G) + λ G), by joint ascent over G and f."""
    V, width, k = game.V, game.width, game.k
    s1, s2 = smoothing(game.s1, V).guide(16), smoothing(game.s2, V).guide(30)
    sizes = [width * (k + 1), width + 1, 2]
    ends = (1,) if game.s1.odd else (1, -1)  # An odd neuron can change the sign by itself.
    start = composed_starts(noise, game, ends, rng).float()
    count, low = start.shape[1] // len(ends), noise.to(torch.float32)
    signs = V * start.new_tensor(ends).repeat_interleave(count)

    def unpack(flat: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        hidden, output, neuron = flat.split(sizes, 2)
        return hidden.unflatten(2, (width, k + 1)), output, neuron

    def project(flat: Tensor) -> Tensor:
        return torch.cat([project_l1(part, V).flatten(2) for part in unpack(flat)], 2)

    def climb(rows: slice) -> Tensor:
        z, w, penalty = low.x[rows], low.w[rows], lam[rows, None, None].float()
        inputs = with_ones(z).mT.contiguous()

        def objective(flat: Tensor) -> tuple[Tensor, Tensor]:
            hidden, output, neuron = unpack(flat)
            hidden_pre, units = hidden_layer(s2, hidden, z)
            y = (output[..., :-1, None] * units).sum(2).add_(output[..., -1:])
            pre = (neuron[..., :1] * y).add_(neuron[..., 1:])
            f = s1.value(pre)
            by_pre = s1.slope(pre, f) * signs[:, None] * w[:, None]
            by_y = by_pre * neuron[..., :1] + penalty * w[:, None]
            by_hidden = (s2.slope(hidden_pre, units) * by_y[:, :, None]).flatten(1, 2) @ inputs.mT
            gradient = [
                (by_hidden.view(hidden.shape) * output[..., :-1, None]).flatten(2),
                (by_y[:, :, None] * units).sum(3),
                torch.stack([by_y.sum(2), (by_pre * y).sum(2), by_pre.sum(2)], 2),
            ]
            return weighted_sum(signs[:, None] * f + penalty * y, w), torch.cat(gradient, 2)

        flat, value = ascend(objective, project, start[rows], V / 8, 40)
        return pick(
            flat,
            value.view(-1, len(ends), count).argmax(2) + torch.arange(len(ends), device=w.device) * count,
        )

    parts = chunks(len(noise), start.shape[1] * width * noise.size // 4, noise.x.device)
    hidden, output, _ = unpack(torch.cat([climb(rows) for rows in parts]).double())
    return [
        Network(shrink_l1(hidden[:, end], V), shrink_l1(output[:, end, None], V)) for end in range(len(ends))
    ]


def composed_starts(noise: Points, game: Game, ends: tuple[int, ...], rng: np.random.Generator) -> Tensor:
    """Flat weights (B, 4 · ends, P), four for each sign.

    Each has the two best single neurons in its hidden layer. Two use one of them, and two regress on all.
    """
    V, width, rows = game.V, game.width, len(noise)
    pool = sphere_neurons(game.s2, V, game.k, 256).to(noise.x.device)
    hidden = pool[torch.from_numpy(rng.integers(len(pool), size=(4, width)))].repeat(rows, 1, 1, 1)
    best = search_for(game.s2, V, game.k).extremes(noise, thorough=False).neurons
    hidden[:, :, 1 % width], hidden[:, :, 0] = best[:, [1, 0, 1, 1]], best[:, [0, 1, 0, 0]]
    units = with_ones(hidden_layer(game.s2, hidden, noise.x)[1].mT)
    ridge = noise.w.new_tensor([1e-2, 1e-4])[:, None, None] * torch.eye(width + 1, device=pool.device)
    gram = units[:, 2:].mT @ units[:, 2:] / noise.size + ridge
    regressed = torch.linalg.solve(gram, units[:, 2:].mT @ noise.w[:, None, :, None])[..., 0]
    single = noise.w.new_zeros(rows, 2, width + 1)
    single[..., 0], single[..., -1] = 1, -units[:, :2, :, 0].mean(2)
    single[:, 1] *= -1
    output = onto_sphere(torch.cat([single, regressed], 1), V)
    # The neuron starts where it is steepest.
    bias = (len(ends) - 1) * min(0.5, V / 4) * math.isfinite(game.s1.lipschitz)
    halves = [
        torch.cat(
            [hidden.flatten(2), output, output.new_tensor([sign * (V - bias), bias]).expand(rows, 4, 2)], 2
        )
        for sign in ends
    ]
    return torch.cat(halves, 1)
