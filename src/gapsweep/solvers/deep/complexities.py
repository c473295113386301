"""Uniform deviations and Rademacher complexities of deep classes, as fresh critics attain them.

Each placebo is what the same critic scores on points or signs that it has not seen, which is 0 on average.
"""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from gapsweep.core import laws
from gapsweep.core.batches import Batch
from gapsweep.core.objectives import LINEAR
from gapsweep.solvers.deep import sources
from gapsweep.solvers.deep.critics import best_critics, fresh_critics
from gapsweep.solvers.deep.players import applied

Row = dict[str, float]


def scores(batch: Batch, critic: nn.Module, points: np.ndarray) -> Tensor:
    return applied(critic, points, batch.setting.law.dim, batch.device)[:, 0].double()


def complexity(
    batch: Batch, name: str, samples: Sequence[np.ndarray], role: int, roles: Sequence[str]
) -> list[Row]:
    """sup (2/n) Σ τ_i (f(x_i) − mean f) for one sign vector. Uncentred, a free bias makes it infinite."""
    setting, size = batch.setting, len(samples[0])
    signs = [
        laws.stream(setting.seed, role, size, t.replicate).choice([-1.0, 1.0], (2, size)) for t in batch.tasks
    ]
    # With every sign alike the sum is 0, whatever the critic sees.
    positive, negative = (
        [x[own == side] if side in own else x for x, (own, _) in zip(samples, signs, strict=True)]
        for side in (1, -1)
    )

    def correlation(row: int, critic: nn.Module, draw: int = 0) -> Tensor:
        values = scores(batch, critic, samples[row])
        return 2 * ((values - values.mean()) * values.new_tensor(signs[row][draw])).mean()

    streams = sources.streams(setting, batch.tasks, role, len(roles))
    found = fresh_critics(setting, LINEAR, (positive, negative), streams, batch.device, roles)
    return [
        {name: value, f"{name}_placebo": correlation(row, critic, 1).item()}
        for row, (value, critic) in enumerate(best_critics(found, correlation))
    ]


def measure_data(batch: Batch) -> list[Row]:
    """Δ_x and R̂_n(𝒟)."""
    setting, law = batch.setting, batch.setting.law
    samples = [laws.draw_data(law, setting.seed, task.n, task.replicate) for task in batch.tasks]
    whole = [sources.population(setting, task.replicate).x for task in batch.tasks]

    def deviation(row: int, critic: nn.Module) -> Tensor:
        return (scores(batch, critic, samples[row]).mean() - scores(batch, critic, whole[row]).mean()).abs()

    streams = sources.streams(setting, batch.tasks, laws.CRITIC_STREAM)
    best = best_critics(fresh_critics(setting, LINEAR, (samples, whole), streams, batch.device), deviation)
    rows = complexity(batch, "rademacher_d", samples, laws.DATA_SIGN_STREAM, ["discriminator"])
    for row, (value, critic), points, rng, task in zip(rows, best, whole, streams, batch.tasks, strict=True):
        everywhere, unseen = (scores(batch, critic, x) for x in (points, law.draw(task.n, rng)))
        row |= {
            "deviation_x": value,
            "deviation_x_placebo": (unseen.mean() - everywhere.mean()).item(),
            "critic_range": (everywhere.max() - everywhere.min()).item(),
        }
    return rows


def measure_noise(batch: Batch) -> list[Row]:
    """R̂_m(𝒢), for the mean of a generator's coordinates, and R̂_m(𝒟∘𝒢)."""
    setting = batch.setting
    samples = [
        laws.draw_noise(setting.noise_dim, setting.seed, task.m, task.replicate, setting.codes.categorical)
        for task in batch.tasks
    ]
    classes = {"rademacher_g": ["generator"], "rademacher_dg": ["generator", "discriminator"]}
    found = (
        complexity(batch, name, samples, laws.NOISE_SIGN_STREAM, roles) for name, roles in classes.items()
    )
    return [first | second for first, second in zip(*found, strict=True)]
