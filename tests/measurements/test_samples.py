import itertools

import numpy as np
import pytest
import torch
from scipy import stats

import gapsweep
from gapsweep.core.activations import STEP
from gapsweep.core.batches import Batch
from gapsweep.core.game import Game
from gapsweep.core.laws import FiniteLaw, draw_data, draw_noise
from gapsweep.core.points import Points, prefix_sums
from gapsweep.core.setting import Setting, Task
from gapsweep.measurements import kinds
from gapsweep.measurements.compositions import best_intervals, compositions_of
from gapsweep.measurements.suprema import neuron_extremes, suprema
from tests import reference
from tests.solvers.populations import BETA


def setting(activation, V):
    return Setting(BETA, 1, 0, activation, V)


def all_signs(n):
    weights = torch.tensor(list(itertools.product((2 / n, -2 / n), repeat=n)), dtype=torch.float64)
    return Points(torch.linspace(0.1, 0.9, n, dtype=torch.float64).expand(2**n, n)[..., None], weights)


@pytest.mark.parametrize(
    ("n", "plain", "centred"), [(1, 2, 1), (2, 1.5, 1), (4, 1.125, 0.75), (10, 0.774219, 0.528125)]
)
def test_step_complexity_over_all_signs(n, plain, centred):
    found = suprema(neuron_extremes(all_signs(n), STEP, 3.0), all_signs(n), 3.0)[:2]
    assert [part.mean().item() / 3 for part in found] == pytest.approx([plain, centred], abs=1e-6)


@pytest.mark.parametrize(
    ("activation", "V", "expected", "rounding"), [("step", 1, 0.266624, 0), ("ramp", 4, 0.77, 0.005)]
)
def test_rademacher_matches_known_values(activation, V, expected, rounding):
    found = gapsweep.rademacher(draw_data(BETA, 0, 100, 0), V, activation, draws=8000)
    assert found.value == pytest.approx(expected, abs=3 * found.stderr + rounding)
    assert found.stderr < 0.01 * expected


def test_the_composition_is_at_least_as_rich_as_known():
    rows = kinds.NOISE(Batch(setting("sigmoid", 4), [Task(0, 0, 100, r) for r in range(12)]))
    draws = rows["rademacher_dg"]
    assert draws.mean() >= 0.77 - 2 * draws.std() / np.sqrt(draws.size)
    assert (rows["rademacher_dg"] <= 8).all()


def test_a_staircase_realises_its_best_pattern_of_switches():
    points = all_signs(6)
    patterns = np.array(list(itertools.product((0, 1), repeat=6)))
    sums = points.w.numpy() @ patterns[np.abs(np.diff(patterns)).sum(1) <= 2].T
    found = compositions_of(Game(STEP, STEP, 1.0, 1, 1, 2)).extremes(points, np.random.default_rng(0)).numpy()
    assert found == pytest.approx(np.stack([sums.max(1), sums.min(1)], 1))
    assert best_intervals(prefix_sums(points.w), 6).numpy() == pytest.approx(
        points.w.clamp(min=0).sum(1).numpy()
    )


@pytest.mark.parametrize("activation", ["step", "sigmoid"])
def test_the_data_s_deviation_is_its_distance_from_the_law(activation):
    tasks = [Task(0, 40, 0, replicate) for replicate in (3, 1)]
    rows = kinds.DATA(Batch(setting(activation, 2), tasks))
    for i, task in enumerate(tasks):
        x = draw_data(BETA, 0, task.n, task.replicate)[:, 0]
        if activation == "step":
            expected = 2 * stats.kstest(x, reference.BETA.cdf).statistic
        else:
            nodes, weights = np.polynomial.legendre.leggauss(40)
            expected = reference.distance(
                (nodes + 1) / 2, x, 2, activation, weights / 2 * reference.BETA.pdf((nodes + 1) / 2)
            )
        assert rows["deviation_x"][i] == pytest.approx(expected, abs=1e-6)
        assert rows["deviation_x_lower"][i] <= expected <= rows["deviation_x_upper"][i]


@pytest.mark.parametrize("activation", ["sigmoid", "ramp", "step"])
def test_no_generator_deviates_more_than_the_search_finds(activation):
    rng = np.random.default_rng(0)
    z, levels = draw_noise(1, 0, 30, 0), (np.arange(300) + 0.5) / 300
    for _ in range(3):
        hidden, output = (reference.into_ball(9 * rng.normal(size=shape), 2) for shape in ((8, 2), (1, 9)))
        populations = {0.5: {"hidden": hidden, "output": output, "value": 0.0}}
        row = {
            k: v[0]
            for k, v in kinds.GENERATOR(
                Batch(setting(activation, 2), [Task(0.5, 0, 30, 0)], populations)
            ).items()
        }
        sampled, exact = (reference.generate(hidden, output, noise, activation) for noise in (z, levels))
        grid_error = 2e-2 if activation == "step" else 1e-5
        assert row["deviation_dg"] == pytest.approx(
            reference.distance(sampled, exact, 2, activation), abs=grid_error
        )
        assert row["deviation_g"] == pytest.approx(sampled.mean() - exact.mean(), abs=grid_error)
        assert (
            row["deviation_dg"] + 0.5 * abs(row["deviation_g"])
            <= row["deviation_z"]
            <= row["deviation_z_upper"]
        )


@pytest.mark.parametrize(
    ("activation", "V", "distance", "lower", "upper", "sd"),
    [
        ("sigmoid", 1, 0.160596, 0.224, 0.235681, 0.038653),
        ("sigmoid", 4, 3.426346, 0.908, 0.944340, 0.104373),
        ("tanh", 2, 1.379989, 0.787, 0.813085, 0.124611),
        ("tanh", 4, 3.937016, 1.012, 1.249720, 0.024871),
    ],
)
def test_the_collapse_has_its_known_constants(activation, V, distance, lower, upper, sd):
    row = {
        name: column[0]
        for name, column in kinds.LAW(Batch(setting(activation, V), [Task(0, 0, 0, 0)])).items()
    }
    assert (row["collapse_distance"], row["collapse_sd"]) == pytest.approx((distance, sd), abs=2e-6)
    assert row["critical_lam_upper"] == pytest.approx(upper, abs=1e-5)
    assert row["critical_lam_lower"] == pytest.approx(lower, abs=2e-3)


@pytest.mark.parametrize(
    ("values", "V", "lower", "upper"),
    [([0, 1], 1, 1, 1), ([0, 1], 0.5, 0, 0), ([0, 1], 2, 2, 2), ([0, 0, 0, 0.5, 1], 1, 2, 2)],
)
def test_a_step_s_critical_lambda_on_a_table(values, V, lower, upper):
    law = FiniteLaw(np.array(values, float)[:, None])
    row = kinds.LAW(Batch(Setting(law, 1, 0, "step", V), [Task(0, 0, 0, 0)]))
    assert row["critical_lam_exists"] == 1
    assert (row["critical_lam_lower"][0], row["critical_lam_upper"][0]) == pytest.approx((lower, upper))
    x, z = np.repeat(law.points, 4), np.linspace(0, 1, 4 * len(values))
    assert gapsweep.fit(x, z, V, upper + 0.05, "step").reward == pytest.approx(V)
    assert not lower or gapsweep.fit(x, z, V, lower - 0.05, "step").reward < 0.99 * V


@pytest.mark.parametrize(("V", "exists"), [(0.25, 1), (0.5, 0), (1, 0)])
def test_on_a_continuous_law_a_step_collapses_only_below_the_median(V, exists):
    row = kinds.LAW(Batch(setting("step", V), [Task(0, 0, 0, 0)]))
    assert (row["critical_lam_exists"], row["critical_lam_upper"]) == (exists, 0)
