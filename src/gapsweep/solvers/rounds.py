"""A search as a list of rounds, each a function of its state, so that it can be watched and resumed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from gapsweep.solvers.problem import Attempt, Problem


class Search[State](ABC):
    problem: Problem
    state: State
    """Tensors, in containers that are registered as safe to load."""
    streams: list[np.random.Generator]
    """Whatever else a round changes."""

    @abstractmethod
    def rounds(self) -> Sequence[Callable[[State], State]]: ...

    @abstractmethod
    def attempt(self) -> Attempt:
        """The best generators so far, after any round."""


Driver = Callable[[Search], Attempt]


def run_plainly(search: Search) -> Attempt:
    for advance in search.rounds():
        search.state = advance(search.state)
    return search.attempt()
