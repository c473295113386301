import numpy as np
import pytest

from gapsweep.core.laws import draw_data
from gapsweep.solvers import registry
from gapsweep.study.jobs.planner import plan
from gapsweep.study.sites.site import Site
from gapsweep.study.store.survey import survey
from tests import reference
from tests.solvers.toy import BestConstant
from tests.study.stand_in import run_all, small


def test_one_file_and_one_line_add_a_solver_to_a_study(folder, monkeypatch):
    monkeypatch.setattr(registry, "SOLVERS", [BestConstant(), *registry.SOLVERS])
    study, law = small(V=[1, 3], lam=0, n=8, replicates=1)
    pieces = [piece for _, own in plan(study, survey(study).missing, Site(1)) for piece in own]
    assert {piece.series.V for piece in pieces if piece.seconds == 7 * len(piece.tasks)} == {3}

    ds, x = run_all(study, law).squeeze(), draw_data(law, 0, 8, 0)
    assert ds.attrs["failures"] == "[]"
    expected = min(reference.distance(x, np.full(1, level), 3, "sigmoid") for level in np.linspace(0, 1, 11))
    assert ds.d_nm.sel(V=3).item() == pytest.approx(expected, abs=1e-6)
    assert ds.output.sel(V=1)[:-1].any()
