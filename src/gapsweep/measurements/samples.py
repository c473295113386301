"""Complexities and uniform deviations of the samples behind a study's fits, one row per task."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.batches import Batch
from gapsweep.core.laws import DATA_SIGN_STREAM, NOISE_SIGN_STREAM, draw_data, draw_noise, stream
from gapsweep.core.networks import Network
from gapsweep.core.points import Points, chunks, preactivations, weighted_sum
from gapsweep.core.proofs.crossing import upper_limit
from gapsweep.core.quadrature.compression import clustered
from gapsweep.core.quadrature.rules import Quadrature, as_points
from gapsweep.core.search.dictionary import covering
from gapsweep.core.strategy import select
from gapsweep.measurements.collapse import collapse_facts
from gapsweep.measurements.compositions import compositions_of
from gapsweep.measurements.suprema import neuron_extremes, signed, suprema

Columns = dict[str, Tensor]


def noise_samples(batch: Batch) -> list[np.ndarray]:
    setting = batch.setting
    return [
        draw_noise(setting.noise_dim, setting.seed, task.m, task.replicate, setting.codes.categorical)
        for task in batch.tasks
    ]


def with_signs(samples: Sequence[np.ndarray], batch: Batch, role: int) -> Iterator[Points]:
    """Each sample under its sign vectors, which like the sample depend only on seed, size and replicate."""
    draws, device = select(batch.game).tuning.sign_vectors, torch.device(batch.device)
    # Small samples on a line go together, since a search would otherwise be mostly overhead.
    small = samples[0].shape[1] == 1 and len(samples[0]) <= 4096
    for group in chunks(len(samples), draws * len(samples[0]) // 8 if small else 2**60, device):
        sets = chain.from_iterable(
            signed(
                torch.tensor(x, device=device),
                draws,
                stream(batch.setting.seed, role, len(x), task.replicate),
            )
            for x, task in zip(samples[group], batch.tasks[group], strict=True)
        )
        yield from [Points.cat(list(sets))] if small else sets


def by_sample(names: Sequence[str], parts: Sequence[Sequence[Tensor]], batch: Batch) -> Columns:
    """Each complexity as (tasks, sign vectors), from groups of sign vectors that each give all of them."""
    columns = zip(names, zip(*parts, strict=True), strict=True)
    return {f"rademacher_{name}": torch.cat(column).view(len(batch.tasks), -1) for name, column in columns}


def measure_law(batch: Batch) -> Columns:
    """Facts about the population alone: the collapse, and the neuron of largest spread for [L3]."""
    game, device = batch.game, torch.device(batch.device)
    rules = select(game).data
    points = rules.population(batch.setting.law, device).points
    points = clustered(points, 4096) if points.size > 2**16 and not rules.random else points
    neurons = covering(game.s1, game.V, game.d, device).neurons
    moments = []
    for part in chunks(len(neurons), points.size, device):
        units = game.s1.value(preactivations(neurons[None, part], points.x))
        centred = units - weighted_sum(units, points.w)[..., None]
        moments.append(torch.cat([weighted_sum(centred**power, points.w) for power in (2, 4)]))
    variance, fourth = torch.cat(moments, 1)
    best = variance.argmax()
    facts = collapse_facts(batch.setting, device) | {
        "neuron_sd": variance[best].sqrt(),
        "neuron_kurtosis": (fourth[best] / variance[best] ** 2).nan_to_num(1, 1),
    }
    return {name: fact.expand(len(batch.tasks)) for name, fact in facts.items()}


def measure_data(batch: Batch) -> Columns:
    """Δ_x and R̂_n(𝒟)."""
    setting, device, strategy = batch.setting, torch.device(batch.device), select(batch.game)
    s1, V = strategy.game.s1, strategy.game.V
    samples = [draw_data(setting.law, setting.seed, task.n, task.replicate) for task in batch.tasks]
    rules = strategy.data.samples(samples, len(samples[0]), device)
    population = strategy.data.population(setting.law, device)
    deviation = strategy.search.distances(population, rules)
    parts = [suprema(neuron_extremes(p, s1, V), p, V) for p in with_signs(samples, batch, DATA_SIGN_STREAM)]
    return {
        "deviation_x": deviation.value,
        "deviation_x_lower": (deviation.value - population.slack - rules.slack).clamp(min=0),
        "deviation_x_upper": deviation.upper,
    } | by_sample(("d", "d_centred", "d_plus"), parts, batch)


def measure_noise(batch: Batch) -> Columns:
    """R̂_m(𝒢) and R̂_m(𝒟∘𝒢)."""
    game, parts = batch.game, []
    for points in with_signs(noise_samples(batch), batch, NOISE_SIGN_STREAM):
        _, centred, with_bias = suprema(neuron_extremes(points, game.s2, game.V), points, game.V)
        extremes = compositions_of(game).extremes(points, np.random.default_rng(batch.setting.seed))
        parts.append((with_bias, centred, *suprema(extremes, points, game.V)))
    return by_sample(("g", "g_centred", "dg", "dg_centred", "dg_plus"), parts, batch)


def measure_generator(batch: Batch) -> Columns:
    """Δ_z, and the two deviations of (16) and (17) at the population's generator."""
    device = torch.device(batch.device)
    strategy = select(batch.game)
    compositions = compositions_of(batch.game)
    lam = torch.tensor([task.lam for task in batch.tasks], dtype=torch.float64, device=device)
    noise = Quadrature(as_points(np.stack(noise_samples(batch)), device))
    best = Network(
        *(torch.tensor(batch.population_rows[name], device=device) for name in ("hidden", "output"))
    )
    sampled = Quadrature(strategy.data.ordered(strategy.noise.generated(best, noise).points))
    exact = strategy.noise.generated(best, None, fine=False)
    at_best = strategy.search.distances(sampled, exact)
    shift = (sampled.points.centre() - exact.points.centre()).mean(1)
    found = compositions.deviation(noise, lam, np.random.default_rng(batch.setting.seed))
    found = found.maximum(at_best.value - lam * shift.abs())
    lower = (found - exact.slack - lam * exact.shift).clamp(min=0)
    upper = upper_limit(compositions.deviation_bound(noise.points, lam), lower, "a noise deviation")
    return {
        "deviation_z": found.minimum(upper),  # its quadrature may overshoot
        "deviation_z_lower": lower,
        "deviation_z_upper": upper,
        "deviation_dg": at_best.value,
        "deviation_dg_lower": (at_best.value - exact.slack).clamp(min=0),
        "deviation_dg_upper": at_best.upper,
        "deviation_g": shift,
        "deviation_g_lower": shift - exact.shift,
        "deviation_g_upper": shift + exact.shift,
        "generator_value": lam.new_tensor(batch.population_rows["value"]),  # tells which generator it was
    }
