"""Suprema of signed sums over a class: the stuff of Rademacher complexities and uniform deviations."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import STEP, Activation
from gapsweep.core.ascent import ascend
from gapsweep.core.classes import Classes
from gapsweep.core.compression import chebyshev, clustered, interpolation_size
from gapsweep.core.dictionary import candidates
from gapsweep.core.networks import Generator, onto_sphere, project_l1, shrink_l1
from gapsweep.core.points import (
    Points,
    chunks,
    ordered,
    pick,
    preactivations,
    prefix_sums,
    weighted_sum,
    with_ones,
)
from gapsweep.core.search import best_neurons
from gapsweep.core.stand_ins import stand_in


def signed(x: Tensor, draws: int, rng: np.random.Generator) -> Iterator[Points]:
    """The sample x (n, d) under `draws` sign vectors τ, a few at a time, as the weights 2τ/n of (22)."""
    if x.shape[1] == 1:
        x = x.sort(0).values  # The searches on a line sort far faster what is already in order.
    for part in chunks(draws, x.numel() // 8 + 16, x.device):
        signs = x.new_tensor(np.where(rng.random((len(range(draws)[part]), len(x))) < 0.5, 2, -2))
        yield Points(x.expand(len(signs), -1, -1), signs / len(x))


def neuron_extremes(points: Points, s: Activation, V: float) -> Tensor:
    """The largest and the smallest Σ w f over neurons f, (B, 2)."""
    return best_neurons(points, s, V).means


def suprema(extremes: Tensor, points: Points, V: float) -> tuple[Tensor, Tensor, Tensor]:
    """Suprema over the outer ℓ1 ball: of the neurons as they are, less 1/2, and with a bias beside them."""
    total, plain = points.w.sum(1), extremes.abs().amax(1)
    return V * plain, V * (extremes - total[:, None] / 2).abs().amax(1), V * plain.maximum(total.abs())


def composed_extremes(noise: Points, classes: Classes, rng: np.random.Generator) -> Tensor:
    """The largest and the smallest Σ w f(G(z)) found over neurons f and generators G, (B, 2).

    A neuron sees only v·G, itself a generator with one output, so one output is enough for any d.
    """
    if classes.k == 1 and classes.s1 is classes.s2 is STEP:
        path = prefix_sums(ordered(noise)[1])
        return torch.stack([best_intervals(path, classes.width), -best_intervals(-path, classes.width)], 1)
    generators = best_generators(summary(noise, classes), classes, noise.w.new_zeros(len(noise)), rng)
    found = torch.stack(
        [neuron_extremes(each.push(classes.s2, noise), classes.s1, classes.V) for each in generators]
    )
    return torch.stack([found[..., 0].amax(0), found[..., 1].amin(0)], 1)


def summary(noise: Points, classes: Classes) -> Points:
    """A few points on which to look for generators. What they attain is then measured on all the points."""
    if classes.k > 1:
        return clustered(noise, 256)
    if classes.smooth:
        steepest = classes.V**3 * classes.s2.lipschitz
        size = max(
            16,
            *(
                interpolation_size(s, V, 1, 1e-3)
                for s, V in ((classes.s1, steepest), (classes.s2, classes.V))
            ),
        )
        if size < min(64, noise.size):
            return chebyshev(noise, size)
    return clustered(noise, 64)


def best_intervals(path: Tensor, switches: int) -> Tensor:
    """The most that a path of prefix sums (B, N) can gain over stretches with this many inner ends."""
    outside, inside = torch.zeros_like(path), path
    for _ in range(switches):
        outside, inside = inside.cummax(1).values, path + (outside - path).cummax(1).values
    return outside[:, -1].maximum(inside[:, -1])


def best_generators(
    noise: Points, classes: Classes, lam: Tensor, rng: np.random.Generator
) -> list[Generator]:
    """For each sign, one-output generators that raise Σ w (±V f(G) + λ G), by joint ascent over G and f."""
    V, width, k = classes.V, classes.width, classes.k
    s1, s2 = stand_in(classes.s1, V, 16), stand_in(classes.s2, V, 30)
    sizes = [width * (k + 1), width + 1, 2]
    ends = (1,) if classes.s1.odd else (1, -1)  # An odd neuron can change the sign by itself.
    start = composed_starts(noise, classes, ends, rng).float()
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
            hidden_pre = preactivations(hidden.flatten(1, 2), z).unflatten(1, (-1, width))
            units = s2.value(hidden_pre)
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
        Generator(shrink_l1(hidden[:, end], V), shrink_l1(output[:, end, None], V))
        for end in range(len(ends))
    ]


def composed_starts(
    noise: Points, classes: Classes, ends: tuple[int, ...], rng: np.random.Generator
) -> Tensor:
    """Flat weights (B, 4 · ends, P), four for each sign.

    Each has the two best single neurons in its hidden layer. Two use one of them, and two regress on all.
    """
    V, width, rows = classes.V, classes.width, len(noise)
    pool = candidates(classes.s2, V, classes.k, 256).to(noise.x.device)
    hidden = pool[rng.integers(len(pool), size=(4, width))].repeat(rows, 1, 1, 1)
    best = best_neurons(noise, classes.s2, V, thorough=False).neurons
    hidden[:, :, 1 % width], hidden[:, :, 0] = best[:, [1, 0, 1, 1]], best[:, [0, 1, 0, 0]]
    units = with_ones(
        classes.s2.value(preactivations(hidden.flatten(1, 2), noise.x)).unflatten(1, (4, width)).mT
    )
    ridge = noise.w.new_tensor([1e-2, 1e-4])[:, None, None] * torch.eye(width + 1, device=pool.device)
    gram = units[:, 2:].mT @ units[:, 2:] / noise.size + ridge
    regressed = torch.linalg.solve(gram, units[:, 2:].mT @ noise.w[:, None, :, None])[..., 0]
    single = noise.w.new_zeros(rows, 2, width + 1)
    single[..., 0], single[..., -1] = 1, -units[:, :2, :, 0].mean(2)
    single[:, 1] *= -1
    output = onto_sphere(torch.cat([single, regressed], 1), V)
    # The neuron starts where it is steepest.
    bias = 0.0 if classes.s1.odd else min(0.5, V / 4) * math.isfinite(classes.s1.lipschitz)
    halves = [
        torch.cat(
            [hidden.flatten(2), output, output.new_tensor([sign * (V - bias), bias]).expand(rows, 4, 2)], 2
        )
        for sign in ends
    ]
    return torch.cat(halves, 1)
