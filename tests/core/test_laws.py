import numpy as np
import pytest
import torch
from scipy import stats

from gapsweep.core.activations import ACTIVATIONS
from gapsweep.core.game import Game
from gapsweep.core.laws import BetaMixture, FiniteLaw, draw_data, draw_noise, ring
from gapsweep.core.setting import Setting
from gapsweep.core.strategy import select
from gapsweep.solvers.problem import Problem

MIXTURE = BetaMixture(np.array([0.3, 0.7]), np.array([[2.0, 0.5], [9, 4]]), np.array([[8.0, 0.5], [2, 4]]))


@pytest.mark.parametrize("law", [MIXTURE, FiniteLaw(np.random.default_rng(0).random((7, 3)))])
def test_a_law_s_mean_and_spread_are_its_samples(law):
    averages = draw_data(law, 0, 400_000, 0).mean(1)
    assert (law.mean, law.sd) == pytest.approx((averages.mean(), averages.std()), abs=1e-3)


def test_quantiles_invert_the_distribution_function():
    levels = np.linspace(0.001, 0.999, 5000)
    x = MIXTURE.quantiles(levels)[:, 1]
    assert 0.3 * stats.beta(0.5, 0.5).cdf(x) + 0.7 * stats.beta(4, 4).cdf(x) == pytest.approx(
        levels, abs=1e-7
    )


def test_a_sample_depends_on_seed_size_and_replicate_alone():
    z = draw_noise(1, 3, 16, 2)
    assert np.array_equal(z, draw_noise(1, 3, 16, 2))
    for other in (draw_noise(1, 4, 16, 2), draw_noise(1, 3, 32, 2), draw_noise(1, 3, 16, 1)):
        assert not np.isin(z, other).any()


@pytest.mark.parametrize("name", ["sigmoid", "ramp", "step"])
@pytest.mark.parametrize(("a", "b"), [(2, 5), (0.3, 0.6), (300, 200)])
def test_a_population_s_rule_is_within_its_stated_slack(name, a, b):
    s, law = ACTIVATIONS[name], BetaMixture(np.ones(1), np.full((1, 1), a), np.full((1, 1), b))
    rule = select(Game(s, s, 2.0, 1, 1, 8)).data.population(law, torch.device("cpu"))
    neuron = torch.tensor([[1.25, -0.74]], dtype=torch.float64)

    def at_level(u):
        return s.value(torch.tensor(1.25 * stats.beta(a, b).ppf(u) - 0.74)).numpy()

    start = stats.beta(a, b).cdf(0.74 / 1.25) if s.kinks else 0
    nodes, weights = np.polynomial.legendre.leggauss(1000)
    exact = (1 - start) / 2 * weights @ at_level(start + (1 - start) * (nodes + 1) / 2)
    assert 2 * abs(rule.points.means(s, neuron).item() - exact) <= rule.slack
    assert rule.slack < (5e-4 if (name, a) == ("step", 0.3) else 5e-6)


@pytest.mark.parametrize(("a", "b"), [(2, 5), (0.5, 0.5), (0.3, 0.3), (0.05, 0.05), (1e6, 1)])
def test_a_step_s_slack_covers_the_mass_that_rounding_moves(a, b):
    s, law = ACTIVATIONS["step"], BetaMixture(np.ones(1), np.full((1, 1), a), np.full((1, 1), b))
    rule = select(Game(s, s, 1.0, 1, 1, 8)).data.population(law, torch.device("cpu"))
    x = rule.points.x[0, ::16, 0].numpy()
    levels = (16 * np.arange(len(x)) + 0.5) / rule.points.size
    assert np.abs(stats.beta(a, b).cdf(x) - levels).max() <= rule.slack


def test_the_ring_has_eight_round_modes_and_its_rules_agree_with_its_draws():
    law = ring()
    x = law.draw(200_000, np.random.default_rng(0))
    mode = np.round(np.arctan2(*(x - 0.5).T) / (np.pi / 4)).astype(int) % 8
    assert np.bincount(mode) / len(x) == pytest.approx([1 / 8] * 8, abs=3e-3)
    assert np.hypot(*(x - 0.5).T).mean() == pytest.approx(0.35, abs=1e-3)
    assert np.cov(x[mode == 1].T) == pytest.approx(0.02**2 * np.eye(2), abs=1.5e-5)
    assert (law.mean, law.sd) == pytest.approx((x.mean(), x.mean(1).std()), abs=1e-3)
    levels = np.array([0.05, 0.2, 0.5, 0.7])
    assert law.quantiles(levels) == pytest.approx(np.quantile(x, levels, axis=0), abs=2e-3)
    rule = Problem.on_population(Setting(law, 2, 0, "sigmoid", 2), torch.zeros(1)).data.points
    assert (rule.w @ rule.x[0] ** 3)[0].numpy() == pytest.approx((x**3).mean(0), abs=2e-3)
