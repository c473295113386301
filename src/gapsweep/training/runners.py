"""Generators in training, with the state that each carries from round to round."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from gapsweep.core.networks import Generator
from gapsweep.core.points import pick


@dataclass(frozen=True)
class Runners:
    """S generators in training for each of B problems. Every field starts with (B, S)."""

    current: Generator
    critics: Tensor
    """The working set of neurons: the fixed ones, the fresh ones, then the kept ones."""
    residuals: Tensor
    weights: Tensor
    """The smoothed discriminator's weight on each critic."""
    damping: Tensor
    best: Generator
    value: Tensor
    """The objective at `best`."""
    networks: Generator | None = None
    """(B, S, J): whole networks as critics, where single neurons will not do."""
    auxiliary: Generator | None = None

    def map(self, change: Callable[..., Tensor], *others: Runners) -> Runners:
        def apply(name: str) -> Tensor | Generator | None:
            parts = [getattr(runners, name) for runners in (self, *others)]
            if parts[0] is None:
                return None
            if isinstance(parts[0], Tensor):
                return change(*parts)
            return Generator(change(*(g.hidden for g in parts)), change(*(g.output for g in parts)))

        return Runners(**{name: apply(name) for name in self.__dataclass_fields__})  # type: ignore[arg-type]

    def __getitem__(self, members: slice) -> Runners:
        return self.map(lambda part: part[:, members])

    def scored(self, value: Tensor) -> Runners:
        """With the current generators, whose objective is `value`, as the best wherever they are."""
        best = self.current.where(value < self.value, self.best)
        return replace(self, best=best, value=value.fmin(self.value))

    def leaders(self, count: int) -> Runners:
        order = self.value.argsort(dim=1, stable=True)[:, :count]
        return self.map(lambda part: pick(part, order))

    @staticmethod
    def cat(groups: Sequence[Runners], axis: int) -> Runners:
        return groups[0].map(lambda *parts: torch.cat(parts, axis), *groups[1:])
