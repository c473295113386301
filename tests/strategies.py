"""Small seeded inputs for property tests: spread, clumped or tied points, in or out of the cube."""

import numpy as np
import torch
from hypothesis import strategies as st

from gapsweep.core.activations import ACTIVATIONS
from gapsweep.core.points import Points
from gapsweep.core.search.select import search_for

budgets = st.sampled_from([0.4, 1.0, 1.5, 2.0, 4.0])
activations = st.sampled_from(list(ACTIVATIONS))


@st.composite
def clouds(draw, d=1, most=20, outside=False):
    rng, size = np.random.default_rng(draw(st.integers(0, 2**31))), draw(st.integers(1, most))
    x = rng.beta(*draw(st.sampled_from([(2, 5), (1, 1), (0.3, 0.3)])), (size, d))
    if outside and draw(st.booleans()):
        x = 4 * x - 2
    return x.round(1) if draw(st.booleans()) else x


def as_set(x, w=None):
    w = np.full(len(x), 1 / len(x)) if w is None else w
    return Points(torch.tensor(x, dtype=torch.float64)[None], torch.tensor(w, dtype=torch.float64)[None])


def best_neurons(points, s, V, thorough=True):
    return search_for(s, V, points.dim).extremes(points, thorough=thorough)
