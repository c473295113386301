"""SciPy's SLSQP on the epigraph form, from one start: the solver that the accuracy tests use too."""

import time

from benchmarks.peers.cases import Case, Weights
from tests.reference_fit import slsqp


def fit(cases: list[Case]) -> tuple[list[Weights], float]:
    """The generators, and the CPU seconds per fit."""
    start = time.process_time()
    generators = [slsqp(*case.samples, case.V, case.lam, "sigmoid", case.replicate) for case in cases]
    return generators, (time.process_time() - start) / len(cases)
