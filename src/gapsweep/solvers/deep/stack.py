"""One network for each fit of a batch, trained together, with a cap on each layer's spectral norm."""

import copy
import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap
from torch.nn.modules.conv import _ConvNd

ALIGNMENT = 64
"""Each fit's weights start on a whole vector, so that Adam rounds them alike in any batch."""
FIRST_ITERATIONS = 15
NEVER_ZERO = 1e-18
"""Keeps the power iteration alive in a layer that starts at zero."""


def capped_layers(module: nn.Module) -> dict[str, nn.Module]:
    """Its linear and convolutional layers, by the name of their weight."""
    layers = module.named_modules()
    return {
        f"{name}.weight".lstrip("."): layer
        for name, layer in layers
        if isinstance(layer, nn.Linear | _ConvNd)
    }


def spectral_norm(weight: Tensor) -> Tensor:
    """Of the matrix that has a row for each entry of the first axis."""
    return torch.linalg.matrix_norm(weight.detach().flatten(1).double().nan_to_num(0, 0, 0), 2)


class Stack(nn.Module):
    """Takes (B, N, inputs) to (B, N, outputs). The weights of fit b are row b of `weights`.

    With a cap V, a layer's weight W acts as W / max(1, σ(W) / V). Training follows σ by one power
    iteration at each step (Miyato et al., 2018), and `network` uses its exact value.
    """

    def __init__(self, modules: Sequence[nn.Module], cap: float | None = None) -> None:
        super().__init__()
        self.template, self.batched, self.cap = modules[0], len(modules) > 1, cap
        own = dict(self.template.named_parameters())
        self.shapes = {name: weight.shape for name, weight in own.items()}
        self.tied = len(own) < len(list(self.template.named_parameters(remove_duplicate=False)))
        self.frozen = {name for name, weight in own.items() if not weight.requires_grad}
        self.sizes = [math.prod(shape) for shape in self.shapes.values()]
        self.sizes.append(-sum(self.sizes) % ALIGNMENT)
        rows = torch.stack([torch.cat([p.detach().flatten() for p in one.parameters()]) for one in modules])
        self.weights = nn.Parameter(nn.functional.pad(rows, (0, self.sizes[-1])))
        self.capped = [name for name in capped_layers(self.template) if name in own] if cap else []
        for number, name in enumerate(self.capped):
            self.register_buffer(
                f"singular_{number}", torch.ones(len(modules), 1, math.prod(self.shapes[name][1:]))
            )
        with torch.no_grad():
            for _ in range(FIRST_ITERATIONS):
                self.acting()

    def parts(self, weights: Tensor) -> dict[str, Tensor]:
        parts = zip(self.shapes.items(), weights.split(self.sizes, -1), strict=False)
        return {
            name: (part.detach() if name in self.frozen else part).view(*weights.shape[:-1], *shape)
            for (name, shape), part in parts
        }

    def acting(self, iterate: bool = True) -> dict[str, Tensor]:
        parts = self.parts(self.weights)
        for number, name in enumerate(self.capped):
            matrix, right = parts[name].flatten(2), self.get_buffer(f"singular_{number}")
            # Products and sums round alike at any place in a batch, which matrix products need not.
            if iterate:
                with torch.no_grad():
                    turned = (
                        ((matrix * right).sum(2, keepdim=True) * matrix).sum(1, keepdim=True).add_(NEVER_ZERO)
                    )
                    torch.div(turned, torch.linalg.vector_norm(turned, dim=2, keepdim=True), out=right)
            excess = (torch.linalg.vector_norm((matrix * right).sum(2), dim=1) / self.cap).clamp(min=1)
            parts[name] = parts[name] / excess.view(-1, *[1] * len(self.shapes[name]))
        return parts

    def forward(self, x: Tensor) -> Tensor:
        return self.called(self.acting(), x)

    def fixed(self, x: Tensor) -> Tensor:
        """As the finished network acts, with a gradient for x alone."""
        with torch.no_grad():
            parts = self.acting(iterate=False)
        self.template.eval()
        scores = self.called(parts, x)
        self.template.train()
        return scores

    def called(self, parts: dict[str, Tensor], x: Tensor) -> Tensor:
        def one(own: dict[str, Tensor], x: Tensor) -> Tensor:
            return functional_call(self.template, own, (x,), tie_weights=self.tied)

        if self.batched:
            return vmap(one)(parts, x)
        return one({name: part.squeeze(0) for name, part in parts.items()}, x.squeeze(0))[None]

    @torch.no_grad()
    def network(self, row: int) -> nn.Module:
        """One fit's network as a plain module, ready to be measured or stored."""
        module, parts = copy.deepcopy(self.template), self.parts(self.weights[row])
        for name, parameter in module.named_parameters():
            excess = (
                max(1, spectral_norm(parts[name]).item() / self.cap)
                if self.cap and name in self.capped
                else 1
            )
            parameter.copy_(parts[name] / excess)
        return module.eval().requires_grad_(False)
