"""Generators in training, with the state that each carries from round to round."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from gapsweep.core.networks import Network


@dataclass
class Candidates:
    """S generators in training for each of B problems. Every field starts with (B, S)."""

    current: Network
    critics: Tensor
    """The working set of neurons: the fixed ones, the fresh ones, then the kept ones."""
    residuals: Tensor
    weights: Tensor
    """The smoothed discriminator's weight on each critic."""
    damping: Tensor
    best: Network
    value: Tensor
    """The objective at `best`."""
    networks: Network | None = None
    """(B, S, J): whole networks as critics, where single neurons will not do."""
    auxiliary: Network | None = None

    def map(self, change: Callable[..., Tensor], *others: Candidates) -> Candidates:
        def apply(name: str) -> Tensor | Network | None:
            parts = [getattr(candidates, name) for candidates in (self, *others)]
            if parts[0] is None:
                return None
            if isinstance(parts[0], Tensor):
                return change(*parts)
            return Network(change(*(g.hidden for g in parts)), change(*(g.output for g in parts)))

        return Candidates(**{name: apply(name) for name in self.__dataclass_fields__})  # type: ignore[arg-type]

    def __getitem__(self, members: slice) -> Candidates:
        return self.map(lambda part: part[:, members])

    def scored(self, value: Tensor) -> Candidates:
        """With the current generators, whose objective is `value`, as the best wherever they are."""
        best = self.current.where(value < self.value, self.best)
        return replace(self, best=best, value=value.fmin(self.value))

    def leaders(self, count: int) -> Candidates:
        order = self.value.argsort(dim=1, stable=True)[:, :count]
        rows = torch.arange(len(order), device=order.device)[:, None]
        return self.map(lambda part: part[rows, order])

    @staticmethod
    def cat(groups: Sequence[Candidates], axis: int) -> Candidates:
        return groups[0].map(lambda *parts: torch.cat(parts, axis), *groups[1:])
