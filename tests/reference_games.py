"""The non-linear objectives in plain NumPy and SciPy. It shares no code with gapsweep."""

import numpy as np
from scipy import optimize, special

from tests import reference

sg, ln_sg = special.expit, special.log_expit


def measuring(phi, shift=0):
    return (lambda u: phi(sg(u)), lambda u: 1 - phi(sg(u)) + shift, lambda g: phi(sg(g)))


GAMES = {
    "vanilla": (ln_sg, lambda u: ln_sg(-u), np.zeros_like),
    "infogan": (ln_sg, lambda u: ln_sg(-u), None),
    "log": (ln_sg, lambda u: ln_sg(-u), ln_sg),
    "phi": measuring(np.log),
    "phi/identity": measuring(lambda t: t),
    "phi/sqrt": measuring(np.sqrt),
    "phi6": measuring(np.log, 2 * np.log(2)),
}


def derivative(function, t):
    return (function(t + 1e-6) - function(t - 1e-6)) / 2e-6


def maximise(payoff, start, shapes, V):
    """SLSQP over rows of weights, each the difference of two non-negative parts that sum to at most V."""
    rows = np.repeat(np.arange(len(shapes)), shapes)
    budget = np.tile(rows == np.arange(len(shapes))[:, None], 2).astype(float)

    def loss(parts):
        value, gradient = payoff(np.subtract(*parts.reshape(2, -1)))
        return -100 * value, -100 * np.r_[gradient, -gradient]

    found = optimize.minimize(
        loss,
        np.r_[start.clip(0), (-start).clip(0)],
        jac=True,
        method="SLSQP",
        bounds=[(0, V)] * (2 * len(start)),
        constraints={"type": "ineq", "fun": lambda parts: V - budget @ parts, "jac": lambda _: -budget},
        options={"maxiter": 400, "ftol": 1e-11},
    )
    weights = np.split(np.subtract(*found.x.reshape(2, -1)), np.cumsum(shapes)[:-1])
    return payoff(np.concatenate([reference.into_ball(row, V) for row in weights]))[0]


def best_network(x, pay, heads, V, activation, width=6, starts=8):
    """The most that a network can get of `pay`, which maps its heads (N, H) to a value and a gradient."""
    s, inputs, rng = reference.ACTIVATIONS[activation], np.c_[x, np.ones(len(x))], np.random.default_rng(0)

    def payoff(weights):
        hidden, output = np.split(weights, [width * inputs.shape[1]])
        pre, output = inputs @ hidden.reshape(width, -1).T, output.reshape(heads, -1)
        units = np.c_[s(pre), np.ones(len(x))]
        value, pull = pay(units @ output.T)
        by_hidden = (pull @ output[:, :-1] * derivative(s, pre)).T @ inputs
        return value, np.r_[by_hidden.ravel(), (pull.T @ units).ravel()]

    def start():
        hidden = reference.into_ball(10 * V * rng.normal(size=(width, inputs.shape[1])), V)
        return np.r_[hidden.ravel(), rng.uniform(-1, 1, heads * (width + 1)) * V / (width + 1)]

    shapes = [inputs.shape[1]] * width + [width + 1] * heads
    return max(maximise(payoff, start(), shapes, V) for _ in range(starts))


def inner_maximum(x, y, V, activation, objective):
    (alpha, beta, _), x, y = GAMES[objective], reference.columns(x), reference.columns(y)
    points = np.vstack([x, y])

    def pay(u):
        real, generated = u[: len(x)], u[len(x) :]
        pull = np.r_[derivative(alpha, real) / len(x), derivative(beta, generated) / len(y)]
        return alpha(real).mean() + beta(generated).mean(), pull

    if activation == "step":
        above = points > np.r_[points[:, 0], -np.inf]
        units = np.c_[above, ~above].astype(float)
    elif activation == "ramp" and objective in ("vanilla", "log"):
        # SLSQP stalls at kinks. A concave payoff's best network is made of ramps at the vertices.
        vertices = reference.ramp_vertices(points, V)
        units = np.c_[np.clip(points @ vertices[:, :-1].T + vertices[:, -1], 0, 1), np.ones(len(points))]
        units = np.unique(units.round(12), axis=1)
    else:
        return best_network(points, pay, 1, V, activation)

    def payoff(weights):
        value, pull = pay(units @ weights[:, None])
        return value, units.T @ pull[:, 0]

    starts = [np.zeros(units.shape[1]), *(-V * np.eye(units.shape[1]) if objective.startswith("phi") else [])]
    return max(maximise(payoff, start, [len(start)], V) for start in starts)


def information(y, z, V, activation, categorical, continuous, sd=0.25):
    """L_I for the best auxiliary network."""
    codes, one_hot = np.split(z[:, z.shape[1] - categorical - continuous :], [continuous], 1)

    def pay(q):
        logits, guesses = np.split(q, [categorical], 1)
        value = -((codes - guesses) ** 2 / (2 * sd**2) + np.log(sd * np.sqrt(2 * np.pi))).sum(1).mean()
        pull = (codes - guesses) / sd**2
        if categorical:
            value += np.log(categorical) + (one_hot * special.log_softmax(logits, 1)).sum(1).mean()
            pull = np.c_[one_hot - special.softmax(logits, 1), pull]
        return value, pull / len(y)

    return best_network(y, pay, categorical + continuous, V, activation, width=8, starts=3)


def objective(x, z, hidden, output, V, lam, activation, name):
    """With no codes, so that `infogan` guesses the last column of z."""
    y, gamma = reference.generate(hidden, output, z, activation), GAMES[name][2]
    reward = gamma(y).mean() if gamma else information(y, reference.columns(z), V, activation, 0, 1)
    return inner_maximum(x, y, V, activation, name) - lam * reward
