"""A slow NumPy/SciPy statement of the objective. It shares no code with gapsweep."""

import itertools

import numpy as np
from scipy import optimize, special, stats

ACTIVATIONS = {
    "sigmoid": special.expit,
    "tanh": lambda t: (np.tanh(t) + 1) / 2,
    "ramp": lambda t: np.clip(t, 0, 1),
    "sine": lambda t: (1 + np.sin(t)) / 2,
    "step": lambda t: (t > 0) * 1.0,
}
BETA = stats.beta(2, 5)


def pair(activation):
    names = activation.split("/")
    return names[0], names[-1]


def columns(x):
    return np.asarray(x, float).reshape(len(x), -1)


def generate(hidden, output, z, activation):
    units = ACTIVATIONS[pair(activation)[1]](columns(z) @ hidden[:, :-1].T + hidden[:, -1])
    return units @ output[:, :-1].T + output[:, -1]


def into_ball(theta, V):
    return theta * np.minimum(1, V / np.maximum(np.abs(theta).sum(-1, keepdims=True), 1e-300))


def neuron_means(theta, x, w, name):
    parts = np.array_split(theta, 1 + len(theta) * len(x) // 200_000)
    return np.concatenate([ACTIVATIONS[name](part[:, :-1] @ x.T + part[:, -1:]) @ w for part in parts])


def supremum(x, w, V, name):
    """sup |Σ w s(v·x + v0)| over the ℓ1 ball."""
    x = columns(x)
    if name == "step":
        return step_supremum(x, w)
    if name == "ramp" and len(x) <= (400 if x.shape[1] == 1 else 24 if x.shape[1] == 2 else 0):
        return np.abs(neuron_means(ramp_vertices(x, V), x, w, name)).max()
    if name == "ramp" and x.shape[1] == 1 and len(x) <= 6000:
        return ramp_supremum_on_line(x[:, 0], w, V)
    return sampled_supremum(x, w, V, name)


def ramp_supremum_on_line(x, w, V):
    """The same vertices as `ramp_vertices`, with the n² of them inside the ball scored as chords."""
    on_edge = [np.array([[V, 0], [-V, 0], [0, V], [0, -V]])]
    for kink, slope_sign, bias_sign in itertools.product((0, 1), (1, -1), (1, -1)):
        with np.errstate(all="ignore"):
            size = np.nan_to_num((kink - bias_sign * V) / (slope_sign * x - bias_sign)).clip(0, V)
        on_edge.append(np.c_[slope_sign * size, bias_sign * (V - size)])
    best = np.abs(neuron_means(np.unique(np.vstack(on_edge), axis=0), x[:, None], w, "ramp")).max()
    for y in (x, -x):
        above = np.array([np.maximum(y - t, 0) @ w for t in y])
        for foot, height in zip(y, above, strict=True):
            fits = y - foot >= (1 + abs(foot)) / V
            best = np.abs((height - above[fits]) / (y[fits] - foot)).max(initial=best)
    return best


def sampled_supremum(x, w, V, name):
    """Random neurons, then Nelder-Mead from the best that lie apart."""
    rng, dim = np.random.default_rng(0), x.shape[1] + 1
    theta = rng.laplace(size=(3000 * dim, dim)) * (rng.random((3000 * dim, dim)) < (0.9 if dim < 4 else 0.5))
    theta = into_ball(theta * V * rng.choice([0.4, 100], (len(theta), 1)), V)
    score, best = np.abs(neuron_means(theta, x, w, name)), 0.0

    def loss(t):
        return -abs(neuron_means(into_ball(t, V)[None], x, w, name)[0])

    for _ in range(12 if name == "ramp" else 5):
        start = theta[score.argmax()]
        score[np.abs(theta - start).sum(1) < V / 12] = 0
        for size in (0.03, 0.005, 0.001):
            simplex = start + V * size * np.vstack([np.zeros(dim), rng.normal(size=(dim, dim))])
            options = {"initial_simplex": simplex, "xatol": 1e-7, "fatol": 1e-11}
            found = optimize.minimize(loss, start, method="Nelder-Mead", options=options)
            start = into_ball(found.x, V)
        best = max(best, -found.fun)
    return best


def ramp_vertices(x, V):
    """Every point where d + 1 kinks, faces of the ball or coordinate planes meet."""
    dim = x.shape[1] + 1
    inputs = np.c_[x, np.ones(len(x))]
    faces = np.array(list(itertools.product((1, -1), repeat=dim)))
    normals = np.vstack([inputs, inputs, faces, np.eye(dim)])
    levels = np.r_[np.zeros(len(x)), np.ones(len(x)), np.full(len(faces), V), np.zeros(dim)]
    chosen = np.array(list(itertools.combinations(range(len(normals)), dim)))
    chosen = chosen[np.abs(np.linalg.det(normals[chosen])) > 1e-12]
    return into_ball(np.linalg.solve(normals[chosen], levels[chosen][..., None])[..., 0], V)


def step_supremum(x, w):
    """Every order in which a moving line can meet the points."""
    x = x.round(12)
    directions = np.ones((1, 1))
    if x.shape[1] == 2:
        distinct = np.unique(x, axis=0)
        offsets = (distinct[:, None] - distinct).reshape(-1, 2)
        angles = np.unique((np.arctan2(offsets[:, 1], offsets[:, 0]) % np.pi).round(9))
        angles = (angles + np.r_[angles[1:], np.pi]) / 2
        directions = np.c_[-np.sin(angles), np.cos(angles)]
    best = 0.0
    for direction in directions:
        below = np.cumsum(np.bincount(np.unique((x * direction).sum(1), return_inverse=True)[1], w))
        best = max(best, np.abs(below).max(), np.abs(w.sum() - below).max())
    return best


def even(x):
    return np.full(len(x), 1 / len(x))


def distance(x, y, V, activation, x_weights=None, y_weights=None):
    w = np.r_[even(x) if x_weights is None else x_weights, -(even(y) if y_weights is None else y_weights)]
    return V * supremum(np.vstack([columns(x), columns(y)]), w, V, pair(activation)[0])


def objective(x, z, hidden, output, V, lam, activation):
    """(8) at these weights. None for x stands for Beta(2, 5), and for z for uniform noise."""
    s1, s2 = pair(activation)
    count = 2**22 if s1 == "step" else 12_000
    if s1 == "ramp" and x is not None:
        count = 5000  # few enough for the exact search, since Nelder-Mead can miss one of many equal peaks
    z_weights = None
    if z is None:
        edges = np.linspace(0, 1, count + 1)
        if s2 == "step":
            with np.errstate(all="ignore"):
                edges = np.unique(np.r_[0, 1, np.nan_to_num(-hidden[:, 1] / hidden[:, 0]).clip(0, 1)])
        z, z_weights = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    y = generate(hidden, output, z, activation)
    mean = np.average(y.mean(1), weights=z_weights)
    if x is not None:
        return distance(x, y, V, activation, y_weights=z_weights) - lam * mean
    if s1 == "step":
        atoms, same = np.unique(y[:, 0], return_inverse=True)
        levels = np.r_[0, np.cumsum(np.bincount(same, even(y) if z_weights is None else z_weights))]
        return V * np.abs(np.stack([levels[1:], levels[:-1]]) - BETA.cdf(atoms)).max() - lam * mean
    edges = np.linspace(0, 1, count + 1)
    return (
        distance((edges[1:] + edges[:-1]) / 2, y, V, activation, np.diff(BETA.cdf(edges)), z_weights)
        - lam * mean
    )


def best_staircase(x, m, width):
    """The least Kolmogorov distance from x of a law with width + 1 atoms, in multiples of 1/m."""
    values = np.unique(x)
    atoms = np.unique(np.r_[values, (values[1:] + values[:-1]) / 2])
    before, after = (x < atoms[:, None]).mean(1), (x <= atoms[:, None]).mean(1)
    levels = np.arange(m + 1) / m
    # one[a, b]: the least error of one atom that lifts the distribution function from level a to level b.
    one = np.maximum(np.abs(levels[:, None, None] - before), np.abs(levels[None, :, None] - after)).min(2)
    one = np.where(levels[:, None] < levels, one, np.where(levels[:, None] == levels, 0, np.inf))
    reach = one[0]
    for _ in range(width):
        reach = np.maximum(reach[:, None], one).min(0)
    return reach[-1]


def widely_searched(points, w, V, name):
    """V sup |Σ w f| by a plain random search from many starts."""
    rng, (points, same) = np.random.default_rng(0), np.unique(points, axis=0, return_inverse=True)
    w, theta = np.bincount(same, w), rng.laplace(size=(60_000, points.shape[1] + 1))
    theta = into_ball(1e3 * theta * (rng.random(theta.shape) < 0.7), V)
    height = abs(neuron_means(theta, points, w, name))
    for kept, steps in ((600, 60), (40, 600)):
        order = np.argsort(-height)[:kept]
        theta, height = theta[order], height[order]
        for _ in range(steps):
            moves = V * 10 ** rng.uniform(-3, -0.7, (kept, 1)) * rng.normal(size=theta.shape)
            trial = into_ball(theta + moves * (rng.random(theta.shape) < 0.6), V)
            reached = abs(neuron_means(trial, points, w, name))
            theta, height = np.where((reached > height)[:, None], trial, theta), np.maximum(reached, height)
    return V * height.max()
