"""Train a batch of deep fits, then measure and store each."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gapsweep.core import laws
from gapsweep.core.batches import Batch
from gapsweep.solvers.deep import quality, sources
from gapsweep.solvers.deep.critics import best_critics, fresh_critics
from gapsweep.solvers.deep.players import Trained, payoff
from gapsweep.solvers.deep.sources import Pair
from gapsweep.solvers.deep.stack import spectral_norm
from gapsweep.solvers.deep.training import GAN
from gapsweep.solvers.deep.weights import save_weights
from gapsweep.solvers.lightning import run_trainer


def train(batch: Batch) -> list[dict]:
    gan = GAN(batch)
    run_trainer(gan, batch, "gan")
    gan.to(batch.device)  # Lightning leaves a module on the CPU.
    fits = [gan.trained(row) for row in range(len(batch.tasks))]
    own, whole = (
        against_fresh_critics(batch, fits, pairs, i) for i, pairs in enumerate((gan.samples, gan.populations))
    )
    streams, rows = sources.streams(batch.setting, batch.tasks, laws.QUALITY_STREAM), []
    for row, fit in enumerate(fits):
        arrays = {
            f"{role}.{name}": values.cpu().numpy()
            for role, module in fit.modules.items()
            for name, values in module.state_dict().items()
        }
        rows.append(
            {
                "weights_key": save_weights(batch.watch.weights if batch.watch else None, arrays),
                "held_out_curve": gan.curve[row].cpu().numpy(),
                **dict(zip(("distance", "reward"), own[row], strict=True)),
                **dict(zip(("population_distance", "population_reward"), whole[row], strict=True)),
                **measured(fit, gan.samples[row], gan.populations[row], batch.tasks[row].n > 0, streams[row]),
                **norms(fit.discriminator, "d"),
                **norms(fit.generator, "g"),
            }
        )
    return rows


def measured(
    fit: Trained, own: Pair, whole: Pair, on_sample: bool, rng: np.random.Generator
) -> dict[str, float]:
    """The held-out gap with the standard error that the population's points leave in it, and the quality."""
    law, y = fit.setting.law, fit.apply(fit.generator, whole.z)
    data, noise = fit.data_terms(whole.x), fit.noise_terms(whole.z, y)
    drawn = [data] * (not isinstance(law, laws.FiniteLaw)) + [noise] * (own.z is not whole.z)
    value = fit.value(own.x, own.z)
    found = {
        "trained_value": value.item(),
        "held_out_gap": (value - data.mean() - noise.mean()).item(),
        "held_out_gap_stderr": math.sqrt(sum(terms.var().item() / len(terms) for terms in drawn)),
    }
    if fit.auxiliary:
        found |= quality.code_recovery(fit.setting.codes, whole.z, fit.apply(fit.auxiliary, y))
    return found | quality.resemblance(law, y, own.x if on_sample else None, rng)


def against_fresh_critics(
    batch: Batch, fits: Sequence[Trained], pairs: Sequence[Pair], number: int
) -> list[tuple[float, float]]:
    """Each generator's distance from its pair's data, and its reward on the pair's noise."""
    objective = fits[0].objective
    outputs = [fit.apply(fit.generator, pair.z) for fit, pair in zip(fits, pairs, strict=True)]
    sides = [pair.x for pair in pairs], [y.cpu().numpy() for y in outputs]
    streams = sources.streams(batch.setting, batch.tasks, laws.CRITIC_STREAM, number)

    def distance(row: int, critic: nn.Module) -> Tensor:
        return payoff(
            objective, *(fits[row].apply(critic, points) for points in (pairs[row].x, outputs[row]))
        )

    best = best_critics(fresh_critics(batch.setting, objective, sides, streams, batch.device), distance)
    return [
        (value, fit.rewards(pair.z, y).mean().item())
        for (value, _), fit, pair, y in zip(best, fits, pairs, outputs, strict=True)
    ]


def norms(module: nn.Module, letter: str) -> dict[str, float]:
    """Products over every weight with two or more axes, as norm-based bounds use them."""
    matrices = [weight for weight in module.parameters() if weight.ndim > 1]
    return {
        f"spectral_{letter}": math.prod(spectral_norm(weight).item() for weight in matrices),
        f"frobenius_{letter}": math.prod(
            torch.linalg.vector_norm(weight.double()).item() for weight in matrices
        ),
        f"parameters_{letter}": sum(weight.numel() for weight in module.parameters()),
    }
