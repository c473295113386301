from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from gapsweep.core.game import Game
from gapsweep.core.laws import FiniteLaw, draw_data, draw_noise
from gapsweep.core.setting import Task
from gapsweep.solvers.registry import solver_for
from tests import reference
from tests.solvers.populations import BETA, fitted, solved
from tests.solvers.test_population import LAMS

slow = pytest.mark.slow
PLANE = FiniteLaw(np.random.default_rng(0).beta(2, 3, (25, 2)).round(1))


@pytest.mark.parametrize(
    ("activation", "lams", "law", "m"),
    [
        ("sigmoid", LAMS, BETA, 50),
        ("sigmoid", LAMS, BETA, 0),
        ("step", (0, 1), BETA, 50),
        ("step", (0, 1), BETA, 0),
    ]
    + [pytest.param("ramp", LAMS, BETA, m, marks=slow) for m in (50, 0)]
    + [pytest.param(name, (0.1,), PLANE, 12, marks=slow) for name in ("tanh", "ramp", "step")],
)
def test_a_fit_s_value_is_the_objective_at_its_weights(activation, lams, law, m):
    n = 200 if law is BETA else 12
    tasks = [Task(lam, n, m, replicate) for replicate, lam in enumerate(lams)]
    rows = fitted(*solved(activation, 2, lams, *([] if law is BETA else [law])), tasks)
    for i, task in enumerate(tasks):
        x, z = draw_data(law, 0, n, i), draw_noise(law.dim, 0, m, i) if m else None
        weights = rows["hidden"][i], rows["output"][i]
        assert rows["value"][i] == pytest.approx(
            reference.objective(x, z, *weights, 2, task.lam, activation), abs=1e-6
        )
        assert rows["lower"][i] <= rows["value"][i] <= rows["upper"][i]
        assert max(np.abs(part).sum(1).max() for part in weights) <= 2
        assert rows["data_mean"][i] == pytest.approx(x.mean())
    if law is BETA:
        on_population = rows["population_distance"][-1] - task.lam * rows["population_mean"][-1]
        assert on_population == pytest.approx(
            reference.objective(None, None, *weights, 2, task.lam, activation), abs=1e-6
        )


@pytest.mark.parametrize("activation", ["tanh", "sine"])
def test_a_steeper_activation_s_supremum_is_proved_closely_too(activation):
    rows = fitted(*solved(activation, 2, (0.1,)), [Task(0.1, 128, 64, replicate) for replicate in range(4)])
    assert (rows["upper"] - rows["value"]).max() < 0.005


def gaps(activation, V, lams, lam, n, m, replicates):
    setting, populations = solved(activation, V, lams)
    rows = fitted(setting, populations, [Task(lam, n, m, replicate) for replicate in range(replicates)])
    samples = np.stack([draw_data(BETA, 0, n, replicate)[:, 0] for replicate in range(replicates)])
    return rows["value"] - populations[lam]["value"], samples


@pytest.mark.parametrize(("n", "m"), [(16, 5), (1000, 0), (20_000, 9000)])
def test_a_collapsed_sigmoid_s_gap_is_a_difference_of_means(n, m):
    gap, x = gaps("sigmoid", 1, LAMS, 0.5, n, m, 8)
    assert gap == pytest.approx(reference.BETA.expect(special.expit) - special.expit(x).mean(1), abs=1e-7)


@slow
def test_a_collapsed_ramp_s_gap_is_the_sample_mean_s_error():
    gap, x = gaps("ramp", 1, LAMS, 1, 300, 40, 8)
    assert gap == pytest.approx(2 / 7 - x.mean(1), abs=1e-7)


@pytest.mark.parametrize("V", [1, 2])
def test_a_small_penalty_s_gap_follows_the_sample_mean(V):
    gap, x = gaps("sigmoid", V, LAMS, 0.1, 1024, 0, 48)
    assert np.polyfit(x.mean(1), gap, 1)[0] == pytest.approx(-0.1, rel=0.1)


@pytest.mark.parametrize(
    ("activation", "lams"), [("sigmoid", LAMS), ("step", (0, 1)), pytest.param("ramp", LAMS, marks=slow)]
)
def test_a_fit_does_not_depend_on_its_batch(activation, lams):
    setting, populations = solved(activation, 2, lams)
    tasks = [Task(lams[1], 101, 37, replicate) for replicate in range(5)]
    together, apart = (fitted(setting, populations, part) for part in (tasks, tasks[3:0:-2]))
    assert (np.abs(apart["value"] - together["value"][3:0:-2]) <= np.maximum(apart["error"], 1e-6)).all()


@slow
def test_the_solver_s_error_covers_a_far_longer_solve():
    covered = []
    for activation, lams, lam, n, m, count in [
        ("sigmoid", LAMS, 0, 64, 64, 12),
        ("sigmoid", LAMS, 0.1, 1024, 256, 12),
        ("step", (0, 1), 1, 4096, 64, 12),
        ("step", (0, 1), 1, 256, 1024, 12),
        ("ramp", LAMS, 0.1, 64, 256, 6),
        ("ramp", LAMS, 0.1, 1024, 1024, 6),
    ]:
        setting, populations = solved(activation, 2, lams)
        tasks = [Task(lam, n, m, 100 + replicate) for replicate in range(count)]
        usual, long = (fitted(replace(setting, effort=effort), populations, tasks) for effort in (1, 20))
        covered += list(np.abs(usual["value"] - long["value"]) <= np.maximum(usual["error"], 1e-7))
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize("activation", ["sigmoid", "ramp", "step"])
def test_a_batch_spans_sample_sizes_and_changes_no_fit(activation):
    setting, populations = solved(activation, 1, (0.1, 1.0))
    sizes = [(600, 700), (4000, 0), (900, 4000), (40, 700), (40, 0), (300, 9)]
    tasks = [Task(lam, n, m, 0) for n, m in sizes for lam in populations]
    assert len(solver_for(Game.of(setting)).batches(setting, tasks)) == 1 + (activation == "step")
    together = fitted(setting, populations, tasks)
    for start in range(0, len(tasks), 2):
        for name, alone in fitted(setting, populations, tasks[start : start + 2]).items():
            np.testing.assert_array_equal(together[name][start : start + 2], alone, name)
