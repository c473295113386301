"""Complexities and uniform deviations of the samples behind a study's fits, one row per task."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import wraps
from itertools import chain, groupby

import numpy as np
import torch
from torch import Tensor

from gapsweep.audit.complexity import (
    best_generators,
    best_intervals,
    composed_extremes,
    neuron_extremes,
    signed,
    summary,
    suprema,
)
from gapsweep.audit.measure_collapse import collapse_facts
from gapsweep.core.activations import STEP
from gapsweep.core.classes import Classes
from gapsweep.core.compression import clustered
from gapsweep.core.crossing import upper_limit
from gapsweep.core.dictionary import covering
from gapsweep.core.distances import distances
from gapsweep.core.integration import Rule, as_points, data_rule, generated, population_rule, uniform_points
from gapsweep.core.laws import DATA_SIGN_STREAM, NOISE_SIGN_STREAM, draw_data, draw_noise, stream
from gapsweep.core.networks import Generator
from gapsweep.core.points import Points, chunks, preactivations, weighted_sum
from gapsweep.core.setting import Populations, Setting, Task

Columns = dict[str, Tensor]
Measurement = Callable[[Setting, Populations, Sequence[Task], str], dict[str, np.ndarray]]


def in_batches(
    measure: Callable[[Setting, Populations, Sequence[Task], torch.device], Columns],
) -> Measurement:
    """Let a function of a few tasks with equal sizes take any tasks, and give NumPy rows in their order."""

    @wraps(measure)
    @torch.inference_mode()
    def measure_all(
        setting: Setting, populations: Populations, tasks: Sequence[Task], device: str
    ) -> dict[str, np.ndarray]:
        target, parts = torch.device(device), []
        order = sorted(range(len(tasks)), key=lambda i: (tasks[i].n, tasks[i].m))
        for (n, m), group in groupby((tasks[i] for i in order), lambda task: (task.n, task.m)):
            members = list(group)
            numbers = n * setting.law.dim + m * setting.noise_dim + 1024
            parts += [
                measure(setting, populations, members[rows], target)
                for rows in chunks(len(members), numbers, target)
            ]
        return {
            name: torch.cat([part[name] for part in parts]).cpu().numpy()[np.argsort(order)]
            for name in parts[0]
        }

    return measure_all


def draws(setting: Setting) -> int:
    """Sign vectors for each sample. The search is far cheaper on a line."""
    return 64 if setting.law.dim == setting.noise_dim == 1 else 16


def noise_samples(setting: Setting, tasks: Sequence[Task]) -> list[np.ndarray]:
    k, categories = setting.noise_dim, setting.codes.categorical
    return [draw_noise(k, setting.seed, task.m, task.replicate, categories) for task in tasks]


def with_signs(
    samples: Sequence[np.ndarray], setting: Setting, role: int, tasks: Sequence[Task], device: torch.device
) -> Iterator[Points]:
    """Each sample under its sign vectors, which like the sample depend only on seed, size and replicate."""
    # Small samples on a line go together, since a search would otherwise be mostly overhead.
    small = samples[0].shape[1] == 1 and len(samples[0]) <= 4096
    for group in chunks(len(tasks), draws(setting) * len(samples[0]) // 8 if small else 2**60, device):
        sets = chain.from_iterable(
            signed(
                torch.tensor(x, device=device),
                draws(setting),
                stream(setting.seed, role, len(x), task.replicate),
            )
            for x, task in zip(samples[group], tasks[group], strict=True)
        )
        yield from [Points.cat(list(sets))] if small else sets


def by_sample(parts: Sequence[Tensor], setting: Setting) -> Tensor:
    return torch.cat(list(parts)).view(-1, draws(setting))


@in_batches
def measure_law(
    setting: Setting, populations: Populations, tasks: Sequence[Task], device: torch.device
) -> Columns:
    """Facts about the population alone: the collapse, and the neuron of largest spread for [L3]."""
    classes = Classes.of(setting)
    points = population_rule(setting.law, classes, device).points
    points = clustered(points, 4096) if points.size > 2**16 and classes.d == 1 else points
    neurons = covering(classes.s1, classes.V, classes.d, device).neurons
    moments = []
    for part in chunks(len(neurons), points.size, device):
        units = classes.s1.value(preactivations(neurons[None, part], points.x))
        centred = units - weighted_sum(units, points.w)[..., None]
        moments.append(torch.cat([weighted_sum(centred**power, points.w) for power in (2, 4)]))
    variance, fourth = torch.cat(moments, 1)
    best = variance.argmax()
    facts = collapse_facts(setting, device) | {
        "neuron_sd": variance[best].sqrt(),
        "neuron_kurtosis": (fourth[best] / variance[best] ** 2).nan_to_num(1, 1),
    }
    return {name: fact.expand(len(tasks)) for name, fact in facts.items()}


@in_batches
def measure_data(
    setting: Setting, populations: Populations, tasks: Sequence[Task], device: torch.device
) -> Columns:
    """Δ_x and R̂_n(𝒟)."""
    classes = Classes.of(setting)
    s1, V = classes.s1, classes.V
    samples = [draw_data(setting.law, setting.seed, task.n, task.replicate) for task in tasks]
    rules = Rule.stack([data_rule(x, classes, device) for x in samples])
    population = population_rule(setting.law, classes, device)
    deviation = distances(population, rules, s1, V)
    sets = with_signs(samples, setting, DATA_SIGN_STREAM, tasks, device)
    plain, centred, plus = zip(*(suprema(neuron_extremes(p, s1, V), p, V) for p in sets), strict=True)
    return {
        "deviation_x": deviation.value,
        "deviation_x_lower": (deviation.value - population.slack - rules.slack).clamp(min=0),
        "deviation_x_upper": deviation.upper,
        "rademacher_d": by_sample(plain, setting),
        "rademacher_d_centred": by_sample(centred, setting),
        "rademacher_d_plus": by_sample(plus, setting),
    }


@in_batches
def measure_noise(
    setting: Setting, populations: Populations, tasks: Sequence[Task], device: torch.device
) -> Columns:
    """R̂_m(𝒢) and R̂_m(𝒟∘𝒢)."""
    classes = Classes.of(setting)
    samples = noise_samples(setting, tasks)
    s2, V, parts = classes.s2, classes.V, []
    for points in with_signs(samples, setting, NOISE_SIGN_STREAM, tasks, device):
        _, centred, with_bias = suprema(neuron_extremes(points, s2, V), points, V)
        extremes = composed_extremes(points, classes, np.random.default_rng(setting.seed))
        parts.append((with_bias, centred, *suprema(extremes, points, V)))
    names = [f"rademacher_{name}" for name in ("g", "g_centred", "dg", "dg_centred", "dg_plus")]
    return {
        name: by_sample(part, setting) for name, part in zip(names, zip(*parts, strict=True), strict=True)
    }


@in_batches
def measure_generator(
    setting: Setting, populations: Populations, tasks: Sequence[Task], device: torch.device
) -> Columns:
    """Δ_z, and the two deviations of (16) and (17) at the population's generator."""
    classes = Classes.of(setting)
    lam = torch.tensor([task.lam for task in tasks], dtype=torch.float64, device=device)
    samples = noise_samples(setting, tasks)
    noise = Rule.stack([Rule(as_points(z, device)) for z in samples])
    best = Generator(
        *(
            torch.tensor(np.stack([populations[task.lam][name] for task in tasks]), device=device)
            for name in ("hidden", "output")
        )
    )
    sampled, exact = generated(best, classes, noise), generated(best, classes, None, fine=False)
    if classes.d == 1:
        sampled = Rule(Points.uniform(sampled.points.x.sort(1).values))
    at_best = distances(sampled, exact, classes.s1, classes.V)
    shift = (sampled.points.centre() - exact.points.centre()).mean(1)
    found = noise_deviation(noise, classes, lam, np.random.default_rng(setting.seed))
    found = found.maximum(at_best.value - lam * shift.abs())
    lower = (found - exact.slack - lam * exact.shift).clamp(min=0)
    upper = upper_limit(noise_deviation_bound(noise.points, classes, lam), lower, "a noise deviation")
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
    }


def noise_deviation(noise: Rule, classes: Classes, lam: Tensor, rng: np.random.Generator) -> Tensor:
    """The largest (Q_m − Q)(D(G) + λ avg G) found. The best D for a G adds its share to |λ (Q_m − Q) G|."""
    V, rows = classes.V, len(lam)
    if classes.k == 1 and classes.s1 is classes.s2 is STEP:
        path = distribution_gap(noise.points)
        gains = [
            (V + lam * V / switches) * best_intervals(sign * path, switches)
            for switches in range(1, classes.width + 1)
            for sign in (1, -1)
        ]
        return torch.stack(gains).amax(0)
    uniform = summary(uniform_points(classes, lam.device, 4096), classes).expand(rows)
    one_output, gains = replace(classes, d=1), []
    for generator in best_generators(summary(noise.points, classes) - uniform, classes, lam, rng):
        sampled = generated(generator, one_output, noise).points
        difference = sampled - generated(generator, one_output, None, fine=False).points
        advantage = V * neuron_extremes(difference, classes.s1, V).abs().amax(1)
        gains.append(advantage + lam * difference.centre()[:, 0].abs())
    return torch.stack(gains).amax(0)


def distribution_gap(noise: Points) -> Tensor:
    """Q_m[0, t] − t just before and after each point of one-dimensional noise, between zeros at both ends."""
    z = noise.x[..., 0].sort(1).values
    levels = torch.arange(noise.size + 1, dtype=z.dtype, device=z.device) / noise.size
    return torch.nn.functional.pad(torch.stack([levels[:-1] - z, levels[1:] - z], 2).flatten(1), (1, 1))


def noise_deviation_bound(noise: Points, classes: Classes, lam: Tensor) -> Tensor:
    """The range of D(G) + λ avg G, and for k = 1 Koksma's inequality: total variation times discrepancy."""
    s1, s2, V = classes.s1, classes.s2, classes.V
    spread = V * min(1, s2.lipschitz * V)
    bound = V * min(1, s1.lipschitz * V * spread) + lam * spread
    if classes.k > 1:
        return bound
    variation = spread if s2.monotone else V * s2.lipschitz * V
    critic_variation = min(s1.lipschitz * V * variation, classes.width if s2 is STEP else np.inf)
    return bound.minimum((V * critic_variation + lam * variation) * distribution_gap(noise).abs().amax(1))
