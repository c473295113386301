"""Two-layer networks, and the ℓ1 balls that hold every row of weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.points import Points, chunks, preactivations


def project_l1(rows: Tensor, V: float) -> Tensor:
    """The nearest point of the ℓ1 ball of radius V, along the last axis."""
    size = rows.abs()
    if rows.shape[-1] == 2:  # Sorting pairs would take most of a one-dimensional search's time.
        first, second = size.split(1, -1)
        shift = (first.maximum(second) - V).maximum((first + second - V) / 2)
    else:
        counts = torch.arange(1, rows.shape[-1] + 1, device=rows.device)
        shift = ((size.sort(-1, descending=True).values.cumsum(-1) - V) / counts).amax(-1, keepdim=True)
    return rows.sign() * (size - shift.clamp_(min=0)).clamp_(min=0)


def shrink_l1(rows: Tensor, V: float) -> Tensor:
    """Scale into the ℓ1 ball, along the last axis. Rows that are inside stay exactly as they are."""
    norm = rows.abs().sum(-1, keepdim=True)
    return torch.where(norm > V, rows * (V * (1 - 1e-15) / norm), rows)


def onto_sphere(rows: Tensor, V: float) -> Tensor:
    return rows * (V / rows.abs().sum(-1, keepdim=True).clamp(min=1e-300))


def hidden_layer(s: Activation, hidden: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
    """Preactivations and units (B, ..., width, N), from weights (B, ..., width, k+1) and x (B, N, k)."""
    pre = preactivations(hidden.flatten(1, -2), x).unflatten(1, hidden.shape[1:-1])
    return pre, s.value(pre)


@dataclass(frozen=True)
class Network:
    """`hidden` is (..., width, inputs+1) and `output` (..., outputs, width+1), with the biases last."""

    hidden: Tensor
    output: Tensor

    @staticmethod
    def cat(networks: Sequence[Network], axis: int = 0) -> Network:
        return Network(
            torch.cat([g.hidden for g in networks], axis), torch.cat([g.output for g in networks], axis)
        )

    @staticmethod
    def of_one(neuron: Tensor, weight: Tensor) -> Network:
        """weight · neuron, from (B, 1, inputs+1) and (B, 1)."""
        return Network(neuron, torch.nn.functional.pad(weight, (0, 1))[:, None])

    def __len__(self) -> int:
        return len(self.hidden)

    def __getitem__(self, index: int | slice | Tensor | tuple | None) -> Network:
        return Network(self.hidden[index], self.output[index])

    def reshape(self, *batch: int) -> Network:
        return Network(*(part.reshape(*batch, *part.shape[-2:]) for part in (self.hidden, self.output)))

    def expand(self, *batch: int) -> Network:
        return Network(self.hidden.expand(*batch, -1, -1), self.output.expand(*batch, -1, -1))

    def where(self, keep: Tensor, other: Network) -> Network:
        keep = keep[..., None, None]
        return Network(self.hidden.where(keep, other.hidden), self.output.where(keep, other.output))

    def push(self, s: Activation, noise: Points) -> Points:
        """The law of G(z), for a flat batch of generators and one noise set each."""
        y = noise.x.new_empty(len(self), self.output.shape[1], noise.size)
        width = self.hidden.shape[1]
        for part in chunks(noise.size, width, y.device):
            z = noise.x[:, part]
            for rows in chunks(len(self), width * z.shape[1], y.device):
                _, units = hidden_layer(s, self.hidden[rows], z[rows])
                y[rows, :, part] = self.output[rows, :, :-1] @ units + self.output[rows, :, -1:]
        return Points(y.mT, noise.w)
