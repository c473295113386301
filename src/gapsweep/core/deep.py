"""What describes a deep game, for the config, the planner and the jobs alike. Needs no torch."""

from dataclasses import dataclass

import numpy as np

from gapsweep.errors import InputError

ACTIVATIONS = {"relu": "ReLU", "leaky_relu": "LeakyReLU", "tanh": "Tanh", "sigmoid": "Sigmoid"}
"""Their classes in `torch.nn`."""
OWN = "own"
"""The family of a user's modules, and their place on the axis of activations."""
LARGEST_WIDTH, LARGEST_DEPTH = 1024, 16
CURVE_POINTS = 10


def curve_steps(steps: int) -> np.ndarray:
    """The steps after which the held-out gap is taken."""
    return -(-steps * np.arange(1, CURVE_POINTS + 1) // CURVE_POINTS)


def activation_names(name: str) -> tuple[str, str]:
    """The discriminator's and the generator's."""
    parts = ["_".join(part.lower().replace("-", " ").split()) for part in name.split("/")]
    parts = [part.replace("leakyrelu", "leaky_relu") for part in parts]
    if len(parts) > 2 or not set(parts) <= set(ACTIVATIONS):
        raise InputError(
            f"deep networks take {', '.join(ACTIVATIONS)}, or two joined as discriminator/generator"
        )
    return parts[0], parts[-1]


@dataclass(frozen=True)
class Training:
    steps: int = 3000
    batch_size: int = 64
    learning_rate: float = 0.001
    critic_steps: int = 1000


@dataclass(frozen=True)
class Networks:
    family: str
    """`mlp`, `conv` or `OWN`."""
    depth: int = 3
    """The layers of weights in each network."""
    image_shape: tuple[int, ...] = ()
    generator: str = ""
    discriminator: str = ""
    auxiliary: str = ""
    """A user's functions, as module:attribute."""
    training: Training = Training()
