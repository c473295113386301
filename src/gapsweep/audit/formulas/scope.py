"""Named quantities, and their values in one study."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from gapsweep.audit.formulas.brackets import Bracket, exact
from gapsweep.audit.formulas.expressions import evaluate, names_in, parse
from gapsweep.audit.formulas.measured import Measured
from gapsweep.audit.options import Constants


@dataclass(frozen=True)
class Symbol:
    """A name for formulas. Its definition is a formula over other names, or a function of the scope."""

    latex: str
    meaning: str
    definition: str | Callable[[Scope], Bracket | ArrayLike]
    measured: bool = False
    """Whether it comes from the study's jobs, so that NaN means "not yet" rather than "undefined"."""


@dataclass(frozen=True)
class Scope:
    """Evaluates formulas on a study's grid, computing each name once."""

    symbols: Mapping[str, Symbol]
    grid: Measured
    delta: float
    constants: Constants
    known: dict[str, Bracket] = field(default_factory=dict)

    def lookup(self, name: str) -> Bracket:
        if name not in self.known:
            definition = self.symbols[name].definition
            result = self.bracket(definition) if isinstance(definition, str) else definition(self)
            self.known[name] = result if isinstance(result, Bracket) else exact(result)
        return self.known[name]

    def bracket(self, formula: str) -> Bracket:
        return evaluate(parse(formula), self.lookup)

    def value(self, formula: str) -> np.ndarray:
        return self.bracket(formula).value

    def with_values(self, values: Mapping[str, np.ndarray]) -> Scope:
        return replace(self, known=self.known | {name: exact(value) for name, value in values.items()})

    def awaits(self, tree: ast.expr, part: Callable[[Bracket], np.ndarray]) -> np.ndarray:
        """Where the given part of some measurement that a formula reads is missing."""
        measured = [self.lookup(name) for name in names_in(tree) if self.symbols[name].measured]
        return reduce(np.logical_or, (np.isnan(part(x)) for x in measured), np.asarray(False))
