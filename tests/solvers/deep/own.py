"""Networks that the tests give as a user's own."""

import torch
from torch import nn


class Budgeted(nn.Module):
    """The paper's two layers, with every row of weights scaled into the ℓ1 ball of radius 2."""

    def __init__(self, inputs, outputs, bias):
        super().__init__()
        self.hidden = nn.Parameter(torch.randn(8, inputs + 1))
        self.output = nn.Parameter(torch.randn(outputs, 8 + bias) / 4)

    def rows(self):
        return [w / (w.abs().sum(1, keepdim=True) / 2).clamp(min=1) for w in (self.hidden, self.output)]

    def forward(self, x):
        hidden, output = self.rows()
        return (x @ hidden[:, :-1].T + hidden[:, -1]).sigmoid() @ output[:, :8].T + output[:, 8:].sum(1)


def budgeted_generator(noise_dim, data_dim):
    return Budgeted(noise_dim, data_dim, bias=True)


def budgeted_discriminator(data_dim):
    return Budgeted(data_dim, 1, bias=False)


def generator(noise_dim, data_dim):
    return nn.Sequential(nn.Linear(noise_dim, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, data_dim))


def discriminator(data_dim):
    return nn.Sequential(nn.Linear(data_dim, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(), nn.Linear(8, 1))


class Exploding(nn.Linear):
    def forward(self, z):
        return super().forward(z) * (torch.inf if len(z) > 5 else 1)


def exploding(noise_dim, data_dim):
    return Exploding(noise_dim, data_dim)


def flat_scores(data_dim):
    return nn.Sequential(nn.Linear(data_dim, 1), nn.Flatten(0))


def wrong_inputs(data_dim):
    return nn.Linear(data_dim + 1, 1)


def normalised(data_dim):
    return nn.utils.parametrizations.spectral_norm(nn.Linear(data_dim, 1))


def no_module(data_dim):
    return torch.sum


def linear(data_dim):
    return nn.Linear(data_dim, 1)
