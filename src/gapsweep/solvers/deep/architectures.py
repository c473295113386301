"""The built-in networks, and a user's own in their place. Each takes and gives flat rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import torch
from torch import Tensor, nn

from gapsweep.core import deep
from gapsweep.core.plugins import loading
from gapsweep.core.setting import Setting

LEAK = 0.2
SMALLEST_HALVED = 3
"""A convolution halves an image whose longer side is at least this."""
AUXILIARY_WIDTH = 128
"""Of the auxiliary network that a user's modules get if they bring none."""


def activation(name: str) -> nn.Module:
    return nn.LeakyReLU(LEAK, inplace=True) if name == "leaky_relu" else getattr(nn, deep.ACTIVATIONS[name])()


class Centre(nn.Module):
    """From [0, 1] to [−1/2, 1/2], which changes no distance. Networks learn slowly from uncentred inputs."""

    def forward(self, x: Tensor) -> Tensor:
        return x - 0.5


class ToImage(nn.Module):
    """From rows that hold (height, width, channels), as tables of images do, to channels first.

    The channels stay last in memory, where convolutions are fastest.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.shape = shape

    def forward(self, x: Tensor) -> Tensor:
        return x.unflatten(1, self.shape).permute(0, 3, 1, 2)


class FromImage(ToImage):
    """The reverse, after cutting off what doubling an odd side has added."""

    def forward(self, x: Tensor) -> Tensor:
        return x[:, :, : self.shape[0], : self.shape[1]].permute(0, 2, 3, 1).flatten(1)


def joined(layers: list[nn.Module], between: str) -> list[nn.Module]:
    """With the activation after each but the last, and He's initial weights, which keep a signal's size."""
    for layer in layers[:-1]:
        nn.init.kaiming_normal_(layer.weight, LEAK)  # type: ignore[arg-type]
    return [part for layer in layers for part in (layer, activation(between))][:-1]


def perceptron(sizes: list[int], between: str) -> list[nn.Module]:
    return joined([nn.Linear(*pair) for pair in pairwise(sizes)], between)


@dataclass(frozen=True)
class Architecture:
    """Multilayer perceptrons. A generator ends in a sigmoid, and the others in a plain score."""

    networks: deep.Networks
    activation: str
    width: int
    d: int
    k: int
    heads: int

    critic_rates: ClassVar[tuple[float, ...]] = (0.01,)
    """Each gives a fresh critic, of which the best counts."""

    def build(self, role: str, seed: int) -> nn.Module:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return getattr(self, role)()

    @property
    def hidden(self) -> list[int]:
        return [self.width] * (self.networks.depth - 1)

    def generator(self) -> nn.Module:
        return nn.Sequential(Centre(), *self.decoder(deep.activation_names(self.activation)[1]), nn.Sigmoid())

    def discriminator(self) -> nn.Module:
        return nn.Sequential(Centre(), *self.encoder(1, deep.activation_names(self.activation)[0]))

    def auxiliary(self) -> nn.Module:
        return nn.Sequential(Centre(), *self.encoder(self.heads, deep.activation_names(self.activation)[0]))

    def decoder(self, between: str) -> list[nn.Module]:
        return perceptron([self.k, *self.hidden, self.d], between)

    def encoder(self, outputs: int, between: str) -> list[nn.Module]:
        return perceptron([self.d, *self.hidden, outputs], between)


class Convolutional(Architecture):
    """depth − 1 convolutions of `width` channels, which halve or double the image, and one linear layer."""

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.networks.image_shape, 1)[:3]

    def stages(self) -> tuple[list[tuple[int, int, int]], tuple[int, ...]]:
        """Each convolution's channels on its finer and its coarser side, its stride, and the last shape."""
        *sides, channels = self.shape
        stages = []
        for fine, coarse in pairwise([channels, *self.hidden]):
            stride = 2 if max(sides) >= SMALLEST_HALVED else 1
            sides = [-(-side // stride) for side in sides]
            stages.append((fine, coarse, stride))
        return stages, (*sides, self.width)

    def encoder(self, outputs: int, between: str) -> list[nn.Module]:
        stages, last = self.stages()
        layers: list[nn.Module] = [nn.Conv2d(fine, coarse, 3, stride, 1) for fine, coarse, stride in stages]
        *convolutions, linear = joined([*layers, nn.Linear(math.prod(last), outputs)], between)
        return [ToImage(self.shape), *convolutions, FromImage(last), linear]

    def decoder(self, between: str) -> list[nn.Module]:
        stages, first = self.stages()
        layers: list[nn.Module] = [
            nn.ConvTranspose2d(coarse, fine, 2 + stride, stride, 1) for fine, coarse, stride in stages[::-1]
        ]
        linear, *convolutions = joined([nn.Linear(self.k, math.prod(first)), *layers], between)
        return [linear, ToImage(first), *convolutions, FromImage(self.shape)]


class Own(Architecture):
    critic_rates = (0.003, 0.03, 0.3)
    """Nothing is known of the scale of these weights."""

    def called(self, name: str, *sizes: int) -> nn.Module:
        function: Callable[..., nn.Module] = loading.load(name)
        with loading.blamed_on(name):
            return function(*sizes)

    def generator(self) -> nn.Module:
        return self.called(self.networks.generator, self.k, self.d)

    def discriminator(self) -> nn.Module:
        return self.called(self.networks.discriminator, self.d)

    def auxiliary(self) -> nn.Module:
        if self.networks.auxiliary:
            return self.called(self.networks.auxiliary, self.d, self.heads)
        return nn.Sequential(
            Centre(), *perceptron([self.d, *[AUXILIARY_WIDTH] * 2, self.heads], "leaky_relu")
        )


FAMILIES = {"mlp": Architecture, "conv": Convolutional, deep.OWN: Own}


def architecture_of(setting: Setting) -> Architecture:
    assert setting.networks
    sizes = setting.width, setting.law.dim, setting.noise_dim, setting.codes.heads
    return FAMILIES[setting.networks.family](setting.networks, setting.activation, *sizes)
