import pytest

from gapsweep.study.jobs import compute as solvers
from tests.study.stand_in import Solver


@pytest.fixture
def solver(folder, monkeypatch) -> Solver:
    stand_in = Solver()
    monkeypatch.setattr(solvers, "solve", stand_in)
    return stand_in
