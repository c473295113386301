"""SciPy's SLSQP on the epigraph form of (8): the careful fit that a researcher would write by hand."""

import numpy as np
from scipy import optimize

from tests import reference


def slope(name, t):
    s = reference.ACTIVATIONS[name]
    return (s(t + 1e-6) - s(t - 1e-6)) / 2e-6


def slsqp(x, z, V, lam, activation, seed, width=8):
    """One start, with three exchanges of the neurons that the generator has to fool. Gives the weights."""
    x, z, (s1, s2) = reference.columns(x), reference.columns(z), reference.pair(activation)
    rng, d, k = np.random.default_rng(seed), x.shape[1], z.shape[1]
    inputs, size = np.c_[z, np.ones(len(z))], width * (k + 1) + d * (width + 1)
    row = np.r_[np.repeat(np.arange(width), k + 1), width + np.repeat(np.arange(d), width + 1)]
    budget = np.c_[np.tile(np.eye(width + d)[row].T, 2), np.zeros(width + d)]

    def unpack(u):
        weights = u[:size] - u[size:-1]
        return weights[: width * (k + 1)].reshape(width, -1), weights[width * (k + 1) :].reshape(d, -1)

    def forward(u):
        """G(z) as (m, d) and its derivative (m, d, size)."""
        hidden, output = unpack(u)
        pre = inputs @ hidden.T
        units = np.c_[reference.ACTIVATIONS[s2](pre), np.ones(len(z))]
        by_hidden = np.einsum("ah,mh,mb->mahb", output[:, :-1], slope(s2, pre), inputs)
        by_output = np.einsum("ac,mh->mach", np.eye(d), units)
        return units @ output.T, np.concatenate([p.reshape(len(z), d, -1) for p in (by_hidden, by_output)], 2)

    def loss(u):
        y, by = forward(u)
        gradient = -lam * by.mean((0, 1))
        return u[-1] - lam * y.mean(), np.r_[gradient, -gradient, 1]

    def residuals(u, neurons):
        y = reference.generate(*unpack(u), z, activation)
        return V * reference.neuron_means(
            neurons, np.vstack([x, y]), np.r_[reference.even(x), -reference.even(y)], s1
        )

    def margins(u, neurons):
        r = residuals(u, neurons)
        return np.r_[u[-1] - r, u[-1] + r, V - budget @ u]

    def margin_slopes(u, neurons):
        y, by = forward(u)
        pull = slope(s1, neurons[:, :-1] @ y.T + neurons[:, -1:])[:, :, None] * neurons[:, None, :-1]
        r = -V * pull.reshape(len(neurons), -1) @ by.reshape(-1, size) / len(z)
        ones = np.ones(len(r))
        return np.vstack([np.c_[-r, r, ones], np.c_[r, -r, ones], -budget])

    hidden = reference.into_ball(V * rng.normal(size=(width, k + 1)), V)
    output = reference.into_ball(np.c_[0.1 * rng.normal(size=(d, width)), x.mean(0)], V)
    start = np.r_[hidden.ravel(), output.ravel()]
    u = np.r_[start.clip(0), (-start).clip(0), V]
    pool = rng.laplace(size=(3000, d + 1)) * (rng.random((3000, d + 1)) < 0.7)
    pool = reference.into_ball(pool * V * rng.choice([0.5, 100], (3000, 1)), V)
    neurons = pool[:100]
    for _ in range(3):
        limits = {"type": "ineq", "fun": margins, "jac": margin_slopes, "args": (neurons,)}
        options = {"maxiter": 80, "ftol": 1e-10}
        bounds = [(0, V)] * (2 * size) + [(0, None)]
        u = optimize.minimize(
            loss, u, jac=True, method="SLSQP", bounds=bounds, constraints=limits, options=options
        ).x
        neurons = np.vstack(
            [
                neurons,
                pool[np.abs(residuals(u, pool)).argsort()[-200::5]],
                pool[np.abs(residuals(u, pool)).argsort()[-5:]],
            ]
        )
    return tuple(reference.into_ball(part, V) for part in unpack(u))
