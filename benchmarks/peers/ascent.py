"""A Rademacher supremum by one run of projected Adam on a discriminator, for each sign vector."""

import numpy as np
import torch

from benchmarks.peers.adam_lightning import Network

STEPS = 200
ACTIVATIONS = {"sigmoid": torch.sigmoid, "ramp": lambda t: t.clamp(0, 1)}


def ascend(x: np.ndarray, w: np.ndarray, V: float, activation: str, rate: float, seed: int) -> np.ndarray:
    """The hidden neurons of the discriminator that makes Σ w D(x) largest."""
    network = Network(V, [seed], x.shape[1], ACTIVATIONS[activation])
    points, weights = torch.tensor(x.T).float(), torch.tensor(w).float()
    optimizer = torch.optim.Adam(network.parameters(), rate, maximize=True)
    for _ in range(STEPS):
        optimizer.zero_grad()
        # The class has no output bias.
        ((network(points)[0] - network.output[0, -1]) @ weights).backward()
        optimizer.step()
        network.project()
    return network.hidden.detach().double().numpy()
