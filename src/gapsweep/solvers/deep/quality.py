"""How good a generator is, by measures that use no trained critic."""

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.games.information import labels
from gapsweep.core.laws import Law
from gapsweep.definitions import Codes

POINTS, DIRECTIONS = 2048, 128


def sliced_distance(x: Tensor, y: Tensor, directions: Tensor) -> float:
    """The mean Wasserstein-1 distance between two sets of equal size, along these directions."""
    return ((x @ directions).sort(0).values - (y @ directions).sort(0).values).abs().mean().item()


def nearest(y: Tensor, points: np.ndarray) -> Tensor:
    """Each point's distance from the nearest of `points`."""
    parts = np.array_split(points, -(-len(points) // POINTS))
    return torch.stack([torch.cdist(y, y.new_tensor(part)).amin(1) for part in parts]).amin(0)


def resemblance(
    law: Law, y: Tensor, trained_on: np.ndarray | None, rng: np.random.Generator
) -> dict[str, float]:
    """For at least `POINTS` generated points y."""
    y = y[:POINTS].double()
    first, second = (y.new_tensor(law.draw(POINTS, rng)) for _ in range(2))
    directions = torch.nn.functional.normalize(y.new_tensor(rng.normal(size=(law.dim, DIRECTIONS))), dim=0)
    memorisation = 0.5
    if trained_on is not None:
        # A table's fresh draws repeat some of the sample's rows, and those ties count as half.
        lead = nearest(y, law.draw(len(trained_on), rng)) - nearest(y, trained_on)
        memorisation = (lead.round(decimals=6).sign().mean().item() + 1) / 2
    return {
        "sliced_distance": sliced_distance(first, y, directions),
        "sliced_distance_best": sliced_distance(first, second, directions),
        "sliced_distance_blind": sliced_distance(first, second.mean(0).expand_as(first), directions),
        "memorisation": memorisation,
    }


def code_recovery(codes: Codes, z: np.ndarray, heads: Tensor) -> dict[str, float]:
    """The share of classes that the auxiliary network gets right, and of the other codes' variance."""
    one_hot, continuous = (part[0] for part in labels(codes, heads.new_tensor(z)[None]))
    logits, guesses = heads.T.tensor_split([codes.categorical])
    found = {}
    if codes.categorical:
        found["code_accuracy"] = (logits.argmax(0) == one_hot.argmax(0)).double().mean().item()
    if codes.guessed:
        found["code_explained"] = (
            1 - ((guesses - continuous).square().mean(1) / continuous.var(1)).mean().item()
        )
    return found
