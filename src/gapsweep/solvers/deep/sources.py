"""The points on which one deep fit trains and is measured. Needs no torch."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gapsweep.core import laws
from gapsweep.core.laws import FiniteLaw
from gapsweep.core.setting import Setting, Task

HELD_OUT_POINTS = 2**14
"""So many fresh points stand for the noise's law, and for the data's unless it is a table."""
Draw = Callable[[int, np.random.Generator], np.ndarray]


def from_rows(points: np.ndarray) -> Draw:
    return lambda count, rng: points[rng.integers(len(points), size=count)]


def in_turn(points: np.ndarray) -> Draw:
    """Every point once before any comes again, so that the minibatches' noise cancels within a round."""
    waiting = np.empty(0, int)

    def draw(count: int, rng: np.random.Generator) -> np.ndarray:
        nonlocal waiting
        if (rounds := -((len(waiting) - count) // len(points))) > 0:
            waiting = np.concatenate([waiting, *(rng.permutation(len(points)) for _ in range(rounds))])
        taken, waiting = waiting[:count], waiting[count:]
        return points[taken]

    return draw


@dataclass(frozen=True)
class Pair:
    """Data and noise: the points over which a mean is taken, and how minibatches are drawn."""

    x: np.ndarray
    z: np.ndarray
    draw_x: Draw
    draw_z: Draw


def noise_law(setting: Setting) -> Draw:
    return lambda count, rng: laws.random_inputs(setting.noise_dim, count, setting.codes.categorical, rng)


def population(setting: Setting, replicate: int, role: int = laws.HELD_OUT_STREAM) -> Pair:
    """Each replicate has its own points, so that their error averages out."""
    law, draw_z, rng = setting.law, noise_law(setting), laws.stream(setting.seed, role, 0, replicate)
    z = draw_z(HELD_OUT_POINTS, rng)
    return Pair(
        law.points if isinstance(law, FiniteLaw) else law.draw(HELD_OUT_POINTS, rng), z, law.draw, draw_z
    )


def own_samples(setting: Setting, task: Task, whole: Pair) -> Pair:
    """The fit's n and m points. The placebo, with n = 0, has a second set of points from the population."""
    if not task.n:
        return population(setting, task.replicate, laws.PLACEBO_STREAM)
    x = laws.draw_data(setting.law, setting.seed, task.n, task.replicate)
    if not task.m:
        return Pair(x, whole.z, from_rows(x), whole.draw_z)
    z = laws.draw_noise(setting.noise_dim, setting.seed, task.m, task.replicate, setting.codes.categorical)
    return Pair(x, z, from_rows(x), from_rows(z))


def streams(setting: Setting, tasks: list[Task], role: int, number: int = 0) -> list[np.random.Generator]:
    """They do not depend on λ or on the networks, so that settings are compared in pairs."""
    return [np.random.default_rng([setting.seed, role, number, *task[1:]]) for task in tasks]
