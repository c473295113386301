"""Deep networks' work as planning sees it. Needs no torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pkgutil import resolve_name

import numpy as np

from gapsweep.core.batches import CARD_SCALE, Batch, Computation
from gapsweep.core.deep import OWN
from gapsweep.core.setting import Rows, Setting, Task
from gapsweep.solvers.deep.sources import HELD_OUT_POINTS

FEWEST_TOGETHER, MOST_TOGETHER = 4, 32
TOGETHER_PRODUCTS = 2**19
"""A CPU's batch holds networks with about so many products in all. Larger ones gain nothing from company."""
STEP_SECONDS = {"mlp": 2e-3, "conv": 3e-3, OWN: 4e-3}
PRODUCT_SECONDS = 5e-10
"""A step's overhead, which a batch shares, and its time for each product of a network on one point."""
CRITIC_STEP = 0.7
"""Against a step of training."""
HELD_OUT_NUMBERS = 2**28
"""The most that a batch keeps of its fits' held-out points."""
OWN_WIDTH, OWN_DEPTH = 128, 3
"""A user's network is costed as a perceptron of this size."""


def products(setting: Setting) -> int:
    """About how many multiplications one network spends on one point."""
    assert setting.networks
    family, d = setting.networks.family, setting.law.dim
    width, depth = (OWN_WIDTH, OWN_DEPTH) if family == OWN else (setting.width, setting.networks.depth)
    inner = depth - 2
    if family != "conv":
        return d * width + inner * width**2
    pixels = math.prod(setting.networks.image_shape[:2])
    return 4 * d * width + width**2 * (pixels * min(inner, 1) + 16 * inner)


def weight_count(setting: Setting) -> int:
    """About how many one network has."""
    assert setting.networks
    if setting.networks.family != "conv":
        return products(setting)
    depth = setting.networks.depth
    return setting.width * (
        12 * setting.width * (depth - 2) + setting.noise_dim * setting.law.dim // 4 ** (depth - 1)
    )


def held_out_numbers(setting: Setting) -> int:
    return HELD_OUT_POINTS * (setting.law.dim + setting.noise_dim)


@dataclass(frozen=True)
class DeepWork(Computation):
    function: str
    """Its place in this package. It gives a dict of numbers for each task."""
    trains: bool = False

    def block(self, setting: Setting) -> int:
        """A CPU's batch. A user's module may not survive batching, and trains alone."""
        assert setting.networks
        most = min(TOGETHER_PRODUCTS // products(setting), HELD_OUT_NUMBERS // held_out_numbers(setting))
        return 1 if setting.networks.family == OWN or most < FEWEST_TOGETHER else min(MOST_TOGETHER, most)

    def steps(self, setting: Setting) -> float:
        """In steps of training."""
        assert setting.networks
        options, critics = setting.networks.training, 2 * (3 if setting.networks.family == OWN else 1)
        return self.trains * options.steps + critics * CRITIC_STEP * options.critic_steps

    def cost(self, setting: Setting, task: Task, count: int) -> float:
        assert setting.networks
        shared = STEP_SECONDS[setting.networks.family] / min(count, self.block(setting))
        own = PRODUCT_SECONDS * setting.networks.training.batch_size * products(setting)
        measuring = PRODUCT_SECONDS * products(setting) * (HELD_OUT_POINTS + (task.n + task.m) / 4)
        return self.steps(setting) * (shared + own) + measuring

    def size(self, setting: Setting, scale: float) -> int:
        """Of a batch, on a device that holds `scale` times a CPU's."""
        assert setting.networks
        most = max(1, HELD_OUT_NUMBERS // held_out_numbers(setting))
        return 1 if setting.networks.family == OWN else min(self.block(setting) * int(scale), most)

    def launch_seconds(self, setting: Setting, tasks: np.ndarray) -> float:
        assert setting.networks
        batches = len(np.unique(np.c_[tasks[:, :3], tasks[:, 3] // self.size(setting, CARD_SCALE)], axis=0))
        return batches * self.steps(setting) * STEP_SECONDS[setting.networks.family]

    def memory_mb(self, setting: Setting, gpu: bool) -> int:
        assert setting.networks
        activity = setting.networks.training.batch_size * products(setting) // setting.width
        each = 16 * held_out_numbers(setting) + 100 * (weight_count(setting) + activity)
        return self.size(setting, CARD_SCALE if gpu else 1) * each // 10**6

    def share(self, setting: Setting, task: Task) -> float:
        return 1 / self.block(setting)

    def batches(self, setting: Setting, tasks: Sequence[Task], scale: float = 1) -> list[list[Task]]:
        """Fixed runs of replicates, whichever job holds them."""
        size, ordered = self.size(setting, scale), sorted(tasks)
        return [list(run) for _, run in groupby(ordered, lambda task: (*task[:3], task.replicate // size))]

    def __call__(self, batch: Batch) -> Rows:
        """A diverged run is a result, which training again would only repeat. Its numbers are stored as 0."""
        # One network alone would be rounded otherwise than in a batch, and training magnifies that.
        copies = 2 if len(batch.tasks) == 1 < self.block(batch.setting) else 1
        function = resolve_name(f"{__package__}.{self.function}")
        found = function(replace(batch, tasks=batch.tasks * copies))[: len(batch.tasks)]
        rows = {name: np.array([row[name] for row in found], float) for name in found[0]}
        finite = {name: np.isfinite(values) for name, values in rows.items()}
        diverged = ~np.all([flags.reshape(len(found), -1).all(1) for flags in finite.values()], 0)
        return {name: np.where(finite[name], rows[name], 0) for name in rows} | {"diverged": 1.0 * diverged}


FIT = DeepWork("fits:train", trains=True)
DATA = DeepWork("complexities:measure_data")
NOISE = DeepWork("complexities:measure_noise")
