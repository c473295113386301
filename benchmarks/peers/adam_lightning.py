"""One Lightning Trainer per fit, with alternating projected Adam in single precision."""

import logging
import time
import warnings

import pytorch_lightning as pl
import torch

from benchmarks.peers.cases import STEPS, Case, Weights, initial_network
from gapsweep.core.networks import project_l1
from gapsweep.solvers.alternating import BETAS


class Network(torch.nn.Module):
    def __init__(self, V: float, seed: list[int], inputs: int = 1, activation=torch.sigmoid) -> None:
        super().__init__()
        self.V, self.activation = V, activation
        self.hidden, self.output = (
            torch.nn.Parameter(torch.tensor(part).float()) for part in initial_network(V, seed, inputs)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        units = self.activation(torch.addmm(self.hidden[:, -1:], self.hidden[:, :-1], x))
        return torch.addmm(self.output[:, -1:], self.output[:, :-1], units)

    @torch.no_grad()
    def project(self) -> None:
        for weights in self.parameters():
            weights.copy_(project_l1(weights, self.V))


class Game(pl.LightningModule):
    def __init__(self, case: Case, rate: float) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.lam, self.rate = case.lam, rate
        self.x, self.z = (torch.tensor(sample).float()[None] for sample in case.samples)
        self.discriminator, self.generator = (Network(case.V, [case.replicate, i]) for i in range(2))

    def train_dataloader(self) -> range:
        return range(STEPS)

    def configure_optimizers(self) -> list[torch.optim.Adam]:
        return [torch.optim.Adam(player.parameters(), self.rate, BETAS) for player in self.children()]

    def training_step(self, _: int) -> None:
        y = self.generator(self.z)
        self.descend(0, self.discriminator(y.detach()).mean() - self.discriminator(self.x).mean())
        self.descend(1, -self.discriminator(y).mean() - self.lam * y.mean())

    def descend(self, player: int, loss: torch.Tensor) -> None:
        optimizer = self.optimizers()[player]
        optimizer.zero_grad()
        self.manual_backward(loss)
        optimizer.step()
        (self.discriminator, self.generator)[player].project()


def fit(cases: list[Case], rates: list[float]) -> tuple[list[Weights], float]:
    """The generators, and the CPU seconds per fit."""
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", ".*LeafSpec")
    games, start = list(map(Game, cases, rates, strict=True)), time.process_time()
    for game in games:
        pl.Trainer(accelerator="cpu", max_epochs=1, barebones=True).fit(game)
    seconds = (time.process_time() - start) / len(cases)
    return [
        tuple(part.detach().double().numpy() for part in g.generator.parameters()) for g in games
    ], seconds
