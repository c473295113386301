import pytest

from gapsweep.study.jobs import compute
from tests.study.stand_in import Solver


@pytest.fixture
def solver(folder, monkeypatch) -> Solver:
    stand_in = Solver()
    monkeypatch.setattr(compute, "solve", stand_in)
    return stand_in
