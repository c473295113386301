from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch

from gapsweep.core.game import Game
from gapsweep.core.laws import BetaMixture, draw_noise
from gapsweep.core.quadrature.rules import as_points
from gapsweep.core.setting import Setting, Task
from gapsweep.core.strategy import select
from gapsweep.definitions import Codes
from gapsweep.solvers.fitting import Fitting
from gapsweep.solvers.problem import Problem
from gapsweep.solvers.registry import solver_for
from tests import reference, reference_games
from tests.solvers.populations import BETA, first_candidates, fitted, populations_of

slow = pytest.mark.slow
CPU = torch.device("cpu")
CLUSTERS = BetaMixture(
    np.full(3, 1 / 3), np.array([[6, 6], [34, 6], [20, 34.0]]), np.array([[34, 34], [6, 34], [20, 6.0]])
)


@pytest.mark.parametrize(("categorical", "continuous"), [(3, 0), (0, 1), (2, 1)])
def test_the_auxiliary_network_matches_scipy(categorical, continuous):
    k = 1 + categorical + continuous
    z = draw_noise(k, 0, 24, 0, categorical)
    y = z @ np.random.default_rng(0).uniform(-0.2, 0.6, (k, 2))
    game = Game.of(
        Setting(CLUSTERS, k, 0, "sigmoid", 2, objective="infogan", codes=Codes(categorical, continuous))
    )
    found = select(game).inner.reward.auxiliary(as_points(z, CPU), as_points(y, CPU))
    expected = reference_games.information(y, z, 2, "sigmoid", categorical, continuous)
    assert found.value.item() == pytest.approx(expected, abs=1e-5)
    assert found.gap.item() < 1e-5
    assert max(part.abs().sum(2).max() for part in (found.network.hidden, found.network.output)) <= 2 + 1e-12


@pytest.mark.parametrize(
    ("objective", "law", "k", "codes"),
    [
        ("log", BETA, 1, Codes()),
        ("infogan", CLUSTERS, 4, Codes(2, 1)),
        ("phi/sqrt", CLUSTERS, 2, Codes()),
    ],
)
def test_a_model_s_derivatives_match_differences(objective, law, k, codes):
    setting = Setting(law, k, 0, "tanh", 2, 3, objective=objective, codes=codes)
    rng = np.random.default_rng(0)
    reduced, starts = first_candidates(setting, Task(0.7, 20, 16, 0))
    candidates = reduced.enter(starts).map(lambda part: part.flatten(0, 1))
    model = reduced.model(reduced.game, torch.tensor([0]), candidates, reduced.lam, reduced.coarse)
    moves = [torch.tensor(rng.normal(size=block.shape)) for block in model.start]
    ahead, behind = (
        model.evaluate([block + step * move for block, move in zip(model.start, moves, strict=True)])
        for step in (1e-5, -1e-5)
    )
    slopes = model.derivatives(model.evaluate(model.start).work)
    move = torch.cat([m.flatten() for m in moves])
    for slope, change in (
        (slopes.jacobian, ahead.residuals - behind.residuals),
        (slopes.gradient, ahead.smooth - behind.smooth),
    ):
        assert (slope[0, :, : len(move)] @ move).numpy() == pytest.approx(
            change.flatten().numpy() / 2e-5, abs=1e-6
        )


@torch.inference_mode()
def from_cold(setting, tasks):
    problem = Problem.on_samples(setting, tasks, CPU)
    return Fitting(solver_for(problem.game), 1, 0).cold(problem)


def test_equations_5_and_6_differ_by_a_constant():
    five, six = (
        from_cold(Setting(BETA, 1, 0, "sigmoid", 2, objective=name), [Task(0.1, 40, 30, 0)])
        for name in ("phi", "phi6")
    )
    assert (six.value - five.value).item() == pytest.approx(2 * np.log(2), abs=1e-12)


@slow
@pytest.mark.parametrize("objective", ["vanilla", "infogan", "phi"])
@pytest.mark.parametrize(
    ("activation", "m"), [("ramp", 9), ("step", 9), ("step/sigmoid", 0), ("sigmoid/step", 0)]
)
def test_kinked_activations_get_finite_and_ordered_results(objective, activation, m):
    found = from_cold(Setting(BETA, 1, 0, activation, 2, 2, objective=objective), [Task(0.1, 12, m, 0)])
    assert all(part.isfinite().all() for part in (*found.score, found.error))
    assert found.score.lower - 1e-6 <= found.value <= found.upper


@cache
def population(objective):
    setting = Setting(BETA, 1, 0, "sigmoid", 2, objective=objective)
    return setting, populations_of(setting, [0.1])


@slow
@pytest.mark.parametrize("objective", ["log", "phi"])
def test_the_population_s_value_is_the_objective_at_its_weights(objective):
    row, levels = population(objective)[1][0.1], (np.arange(4000) + 0.5) / 4000
    x = reference.BETA.ppf((np.arange(400_000) + 0.5) / 400_000).reshape(4000, -1).mean(1)
    expected = reference_games.objective(
        x, levels, row["hidden"], row["output"], 2, 0.1, "sigmoid", objective
    )
    assert row["value"] == pytest.approx(expected, abs=2e-6)


@slow
def test_the_solver_s_error_covers_a_longer_solve():
    covered, tasks = [], [Task(0.1, 256, 256, replicate) for replicate in range(10)]
    for objective in ("log", "phi"):
        setting, populations = population(objective)
        usual, long = (fitted(replace(setting, effort=effort), populations, tasks) for effort in (1, 10))
        covered += list(np.abs(usual["value"] - long["value"]) <= np.maximum(usual["error"], 1e-7))
    assert np.mean(covered) >= 0.9


def test_an_implied_code_is_searched_like_a_declared_one():
    def starts(codes):
        setting = Setting(CLUSTERS, 3, 0, "sigmoid", 4, objective="infogan", codes=codes)
        return first_candidates(setting, Task(1, 32, 32, 0), 2)[1].output

    assert starts(Codes()).equal(starts(Codes(continuous=1)))


@slow
def test_a_three_way_code_finds_three_clusters():
    found = from_cold(
        Setting(CLUSTERS, 5, 0, "sigmoid", 8, objective="infogan", codes=Codes(3)), [Task(1, 256, 256, 0)]
    )
    z = draw_noise(5, 1, 3000, 0, 3)
    y = reference.generate(found.generator.hidden[0].numpy(), found.generator.output[0].numpy(), z, "sigmoid")
    nearest = np.linalg.norm(y[:, None] - CLUSTERS.a / (CLUSTERS.a + CLUSTERS.b), axis=2).argmin(1)
    counts = z[:, 2:].T @ np.eye(3)[nearest]
    assert sorted(counts.argmax(1)) == [0, 1, 2]
    assert counts.max(1).sum() >= 0.95 * len(z)
    assert np.log(3) - 0.1 <= found.score.reward.item() <= np.log(3)
