"""The usual way to train a deep GAN: one plain Lightning Trainer for each fit."""

import logging
import warnings

import pytorch_lightning as pl
import torch
from torch.nn.utils.parametrizations import spectral_norm

from gapsweep.core.laws import draw_data, draw_noise
from gapsweep.solvers.deep.architectures import architecture_of
from gapsweep.solvers.deep.stack import capped_layers


class PlainGAN(pl.LightningModule):
    def __init__(self, setting, task):
        super().__init__()
        self.automatic_optimization, self.lam, self.size = (
            False,
            task.lam,
            setting.networks.training.batch_size,
        )
        self.G, self.D = (
            architecture_of(setting).build(role, task.replicate) for role in ("generator", "discriminator")
        )
        for layer in capped_layers(self.D).values():
            spectral_norm(layer)
        self.x = torch.tensor(draw_data(setting.law, 0, task.n, task.replicate)).float()
        self.z = torch.tensor(draw_noise(setting.noise_dim, 0, task.m, task.replicate)).float()

    def configure_optimizers(self):
        return [torch.optim.Adam(side.parameters(), betas=(0.0, 0.99)) for side in (self.D, self.G)]

    def training_step(self, _):
        x, z = (points[torch.randint(len(points), (self.size,))] for points in (self.x, self.z))
        y = self.G(z)
        real, generated = self.D(torch.cat([x, y.detach()])).chunk(2)
        self.descend(0, generated.mean() - real.mean())
        self.descend(1, -self.D(y).mean() - self.lam * y.mean())

    def descend(self, side, loss):
        optimizer = self.optimizers()[side]
        optimizer.zero_grad()
        self.manual_backward(loss)
        optimizer.step()


def fit(setting, task) -> None:
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        trainer = pl.Trainer(accelerator="cpu", max_epochs=1, barebones=True)
        trainer.fit(PlainGAN(setting, task), range(setting.networks.training.steps))
