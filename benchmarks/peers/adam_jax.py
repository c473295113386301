"""Alternating projected Adam with cosine decay in JAX: jit, vmap and scan, in single precision."""

import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.peers.cases import STEPS, Case, Weights, initial_network
from gapsweep.solvers.alternating import BETAS


def network(weights, x):
    hidden, output = weights
    # The points run along the last axis, which XLA vectorises best.
    return output[0, :-1] @ jax.nn.sigmoid(hidden[:, :1] * x + hidden[:, 1:]) + output[0, -1]


def project(rows, V):
    size = jnp.abs(rows)
    shifts = (jnp.sort(size, descending=True).cumsum(-1) - V) / jnp.arange(1, rows.shape[-1] + 1)
    return jnp.sign(rows) * jnp.maximum(size - jnp.maximum(shifts.max(-1, keepdims=True), 0), 0)


def adam(player, loss, step, rate, V):
    weights, mean, square = player
    gradient, (fast, slow) = jax.grad(loss)(weights), BETAS
    mean = jax.tree.map(lambda a, g: fast * a + (1 - fast) * g, mean, gradient)
    square = jax.tree.map(lambda a, g: slow * a + (1 - slow) * g * g, square, gradient)

    def move(w, a, b):
        return project(w - rate * a / (1 - fast**step) / (jnp.sqrt(b / (1 - slow**step)) + 1e-8), V)

    return jax.tree.map(move, weights, mean, square), mean, square


def train(networks, x, z, V, lam, rate):
    def objective(discriminator, generator):
        y = network(generator, z)
        return network(discriminator, x).mean() - network(discriminator, y).mean() - lam * y.mean()

    def alternate(players, step):
        now = rate * (1 + jnp.cos(jnp.pi * (step - 1) / STEPS)) / 2
        discriminator = adam(players[0], lambda w: -objective(w, players[1][0]), step, now, V)
        return (discriminator, adam(players[1], lambda w: objective(discriminator[0], w), step, now, V)), None

    players = tuple((w, *[jax.tree.map(jnp.zeros_like, w)] * 2) for w in networks)
    return jax.lax.scan(alternate, players, jnp.arange(1.0, STEPS + 1))[0][1][0]


train_all = jax.jit(jax.vmap(train))


def fit(
    cases: list[Case], rates: list[float], copies: int = 1, clock: Callable[[], float] = time.process_time
) -> tuple[list[Weights], float]:
    """Cases of one n and m, so many times over, as a batch. The seconds per fit leave the compilation out."""
    each = [
        (
            [initial_network(case.V, [case.replicate, i]) for i in range(2)],
            *case.samples,
            case.V,
            case.lam,
            rate,
        )
        for case, rate in zip(cases, rates, strict=True)
    ]
    arguments = jax.tree.map(lambda *leaves: jnp.array(np.stack(leaves * copies), jnp.float32), *each)
    compiled = train_all.lower(*arguments).compile()
    start = clock()
    hidden, output = (np.array(part, float) for part in compiled(*arguments))
    return list(zip(hidden, output, strict=True)), (clock() - start) / len(hidden)
