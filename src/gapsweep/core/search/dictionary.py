"""Fixed sets of neurons that a search scores before it polishes the best."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
lazy from scipy.spatial import KDTree

from gapsweep.core.activations import Activation
from gapsweep.core.networks import onto_sphere
from gapsweep.core.points import preactivations
from gapsweep.core.search.smoothing import smoothing

NEIGHBOURS = 4


@dataclass(frozen=True)
class Dictionary:
    neurons: Tensor
    """(J, d+1)."""
    neighbours: Tensor
    """(J, NEIGHBOURS): a neuron that outscores these is a peak."""


class Layout(NamedTuple):
    density: int
    """Multiplies the neurons of a covering."""
    axes_are_extra: bool
    inner_scales: tuple[float, ...]
    """A ramp wider than it need be can average two errors that a steeper one sees apart."""


def layout(d: int) -> Layout:
    return Layout(1, False, (0.9, 0.8, 0.7, 0.6, 0.5, 0.4)) if d == 1 else Layout(12, d > 2, (0.7,))


def sphere_neurons(s: Activation, V: float, d: int, count: int) -> Tensor:
    """Neurons on the ℓ1 sphere, where nearly all optima lie, and mostly sparse in high dimensions."""
    if d == 1:
        turn = torch.arange(count, dtype=torch.float64) * (4 / count)
        return V * torch.stack([(turn - 2).abs() - 1, ((turn + 3) % 4 - 2).abs() - 1], 1)
    rng = np.random.default_rng(d)
    used = rng.random((count, d)).argsort(1) <= rng.geometric(0.4, (count, 1)) - 1
    slopes = rng.laplace(size=(count, d)) * used
    # Most switch inside the cube; the rest anywhere a generator can reach, or nowhere.
    spread = rng.choice([0.25, max(V, 1.0), 4 * max(V, 1.0)], (count, 1), p=[0.7, 0.2, 0.1])
    bias = -(slopes * (0.4 + spread * rng.normal(size=(count, d)))).sum(1, keepdims=True)
    bias[rng.random(count) < 0.15] = 0
    axes = np.concatenate([np.eye(d + 1), -np.eye(d + 1)])
    return onto_sphere(torch.from_numpy(np.concatenate([axes, np.hstack([slopes, bias])])[:count]), V)


@lru_cache(maxsize=32)
def covering(s: Activation, V: float, d: int, device: torch.device) -> Dictionary:
    """Covers the whole ℓ1 ball, and so suits any point set."""
    # A periodic activation has peaks throughout the ball, and more of them the further a generator reaches.
    reach = 1 if s.monotone else V
    count = 32 * int(np.clip(np.ceil(V * s.lipschitz * reach), 2, 16)) * layout(d).density
    layers = [(scale, count // 4) for scale in (0.35, 0.7)]
    if reach > 2:
        layers = [(scale, int(count * scale**d)) for scale in np.arange(0.2, 0.95, 0.1)]
    layers.insert(0, (1, count + 2 * d * layout(d).axes_are_extra))  # The first 2d + 2 are the axes.
    neurons = torch.cat([sphere_neurons(s, V, d, size) * scale for scale, size in layers if size])
    return Dictionary(neurons.to(device), nearest(neurons).to(device))


def nearest(neurons: Tensor) -> Tensor:
    if neurons.shape[1] > 8:  # A tree is of no use here.
        apart = (torch.cdist(part, neurons).round(decimals=6) for part in neurons.split(256))
        return torch.cat([part.topk(NEIGHBOURS + 1, largest=False).indices[:, 1:] for part in apart])
    return torch.from_numpy(KDTree(neurons.numpy()).query(neurons.numpy(), NEIGHBOURS + 1)[1][:, 1:])


@lru_cache(maxsize=32)
def discriminating(s: Activation, V: float, d: int, size: int, device: torch.device) -> Dictionary:
    """Neurons that differ most as functions on the cube, up to sign and shift. Any prefix is spread too."""
    count = max(768, 2 * size)
    inner = [
        sphere_neurons(s, V, d, count // 4) * scale
        for scale in layout(d).inner_scales
        if s.lipschitz < np.inf
    ]
    neurons = torch.cat([sphere_neurons(s, V, d, count), *inner])
    priority = np.where(np.arange(len(neurons)) < count, 1.0, 0.2)
    rng = np.random.default_rng(d)
    probes = np.concatenate([rng.random((96, d)), rng.uniform(-V, max(V, 1), (16, d))])
    emphasis = torch.tensor([1.0] * 96 + [0.15] * 16)
    features = smoothing(s, V).guide().value(preactivations(neurons[None], torch.from_numpy(probes)[None]))[0]
    features = (features - features[:, :96].mean(1, keepdim=True)) * emphasis
    norms = features.square().sum(1)

    def distances(index: int) -> np.ndarray:
        squared = norms[index] + norms - 2 * (features @ features[index]).abs()
        # Rounding lets neurons that are the same function tie, so that every machine picks the same one.
        return (squared / norms.max()).round(decimals=12).numpy()

    chosen = [int(norms.round(decimals=9).argmax())]
    rows = [distances(chosen[0])]
    gap = rows[0].copy()
    while len(chosen) < size:
        chosen.append(int((gap * priority).argmax()))
        rows.append(distances(chosen[-1]))
        np.minimum(gap, rows[-1], out=gap)
    among = torch.from_numpy(np.stack([row[chosen] for row in rows]))
    neighbours = among.topk(NEIGHBOURS + 1, largest=False).indices[:, 1:]
    return Dictionary(neurons[chosen].to(device), neighbours.to(device))
