import signal
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

import gapsweep
from gapsweep.core.batches import Batch, Watch
from gapsweep.core.deep import OWN, Networks, Training
from gapsweep.core.laws import BetaMixture, FiniteLaw, draw_data, draw_noise
from gapsweep.core.objectives import OBJECTIVES
from gapsweep.core.setting import Setting, Task
from gapsweep.definitions import Codes
from gapsweep.errors import InputError
from gapsweep.solvers import lightning
from gapsweep.solvers.deep import kinds, quality, sources
from gapsweep.solvers.deep.architectures import architecture_of
from gapsweep.solvers.deep.players import restored
from gapsweep.solvers.deep.training import GAN
from gapsweep.solvers.deep.vetting import vetted_behaviour
from gapsweep.solvers.deep.weights import load_weights

BRIEF = Training(steps=20, critic_steps=5)
IMAGES = FiniteLaw(np.random.default_rng(0).random((40, 15)))


def beta(d):
    return BetaMixture(np.ones(1), np.full((1, d), 2.0), np.full((1, d), 5.0))


def own(generator="generator", discriminator="discriminator", training=BRIEF):
    names = (f"tests.solvers.deep.own:{name}" for name in (generator, discriminator))
    return Networks(OWN, 0, (), *names, training=training)


def setting_of(networks, law=IMAGES, k=3, **changes):
    networks = Networks(networks, 3, (3, 5), training=BRIEF) if isinstance(networks, str) else networks
    return replace(Setting(law, k, 0, "leaky_relu", 2, 8, networks=networks), **changes)


def watched(folder):
    return Watch(folder / "logs", folder / "checkpoints", weights=folder / "weights")


def stored(setting, folder, key, role):
    return restored(architecture_of(setting).build(role, 0), load_weights(folder / "weights", key, role))


@pytest.mark.parametrize("d", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_fresh_critics_come_within_five_percent_of_the_exact_search(tmp_path, d):
    networks = own("budgeted_generator", "budgeted_discriminator", Training(steps=100))
    setting, tasks = setting_of(networks, beta(d), d), [Task(0.1, 64, 64, 0)]
    rows = kinds.FIT(Batch(setting, tasks, watch=watched(tmp_path)))
    generator = stored(setting, tmp_path, rows["weights_key"][0], "generator")
    whole = sources.population(setting, 0)
    x, z = draw_data(setting.law, 0, 64, 0), draw_noise(d, 0, 64, 0)
    for name, (data, noise) in {"distance": (x, z), "population_distance": (whole.x, whole.z)}.items():
        exact = gapsweep.distance(data, generator(torch.tensor(noise).float()).numpy()).value
        assert 0.95 * exact <= rows[name][0] <= exact + 1e-5
    deviation = kinds.DATA(Batch(setting, [Task(0, 64, 0, 0)]))["deviation_x"][0]
    assert 0.95 <= deviation / gapsweep.distance(x, whole.x).value <= 1.001


@pytest.mark.parametrize("networks", ["mlp", "conv", own()], ids=["mlp", "conv", "own"])
def test_the_held_out_gap_is_that_of_the_stored_weights_whose_layers_are_capped(tmp_path, networks):
    setting = setting_of(networks, V=0.3)
    rows = kinds.FIT(Batch(setting, [Task(0.5, 8, 16, 1)], watch=watched(tmp_path)))
    G, D = (
        stored(setting, tmp_path, rows["weights_key"][0], role) for role in ("generator", "discriminator")
    )

    def objective(x, z):
        x, y = torch.tensor(x).float(), G(torch.tensor(z).float())
        return (D(x).mean() - D(y).mean() - 0.5 * y.mean()).item()

    on_samples = objective(draw_data(IMAGES, 0, 8, 1), draw_noise(3, 0, 16, 1))
    gap = on_samples - objective(IMAGES.points, sources.population(setting, 1).z)
    assert abs(gap) > 1e-4
    assert rows["held_out_gap"][0] == pytest.approx(gap, abs=1e-6)
    norms = [np.linalg.norm(w.reshape(len(w), -1), 2) for w in D.parameters() if w.ndim > 1]
    assert max(norms) == pytest.approx(0.3, rel=1e-6)
    assert rows["spectral_d"][0] == pytest.approx(np.prod(norms), rel=1e-5)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_every_objective_trains_and_starts_near_its_floor(objective):
    setting = setting_of("mlp", k=6, V=0.01, objective=objective, codes=Codes(3, 1))
    rows = kinds.FIT(Batch(setting, [Task(0, 8, 0, 0)]))
    assert rows["diverged"] == 0
    assert rows["trained_value"] == pytest.approx(OBJECTIVES[objective].floor, abs=0.05)
    assert ("code_accuracy" in rows) == (objective == "infogan")


@pytest.mark.parametrize("networks", ["mlp", "conv"])
def test_a_fit_s_numbers_do_not_depend_on_its_batch(networks):
    setting, tasks = setting_of(networks, objective="infogan"), [Task(0.1, 8, 16, r) for r in range(5)]
    together = kinds.FIT(Batch(setting, tasks))
    for part in (slice(3, 4), slice(1, 3)):
        for name, alone in kinds.FIT(Batch(setting, tasks[part])).items():
            np.testing.assert_array_equal(alone, together[name][part], name)


@pytest.mark.parametrize(
    ("networks", "fits"), [("mlp", 2), ("conv", 1), (own(), 1)], ids=["mlp", "conv", "own"]
)
def test_a_killed_batch_redoes_only_the_steps_since_its_checkpoint(tmp_path, monkeypatch, networks, fits):
    setting, tasks = setting_of(networks, objective="infogan"), [Task(0.1, 8, 16, r) for r in range(fits)]
    undisturbed, steps, descend = kinds.FIT(Batch(setting, tasks)), [], GAN.descend

    def dying(self, side, loss):
        steps.extend([self.done] * side)
        if steps == list(range(12)):
            raise MemoryError
        descend(self, side, loss)

    monkeypatch.setattr(lightning, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(GAN, "descend", dying)
    with pytest.raises(MemoryError):
        kinds.FIT(Batch(setting, tasks, watch=watched(tmp_path)))
    steps[:] = ["again"]
    resumed = kinds.FIT(Batch(setting, tasks, watch=watched(tmp_path)))
    assert steps[1:] == list(range(10, 20))
    for name, values in undisturbed.items():
        np.testing.assert_array_equal(resumed[name], values, name)


def test_one_diverged_fit_is_marked_and_spoils_no_other(monkeypatch):
    setting, tasks = setting_of("mlp"), [Task(0.1, 8, 16, r) for r in range(3)]
    sound = kinds.FIT(Batch(setting, tasks))
    monkeypatch.setattr(GAN, "on_train_start", lambda self: self.generator.weights.data[1].fill_(torch.nan))
    rows = kinds.FIT(Batch(setting, tasks))
    assert rows["diverged"].tolist() == [0, 1, 0]
    np.testing.assert_array_equal(rows["held_out_gap"][::2], sound["held_out_gap"][::2])


def test_a_complexity_matches_its_closed_form_for_linear_critics():
    """One layer whose norm is at most V attains V times the length of the centred, signed mean."""
    setting = setting_of(own(discriminator="linear", training=Training(critic_steps=200)))
    found = kinds.DATA(Batch(setting, [Task(0, 32, 0, 0)]))
    x = draw_data(IMAGES, 0, 32, 0)
    signs = np.random.default_rng(np.random.SeedSequence(0, spawn_key=(2, 32, 0))).choice([-1, 1], 32)
    assert found["rademacher_d"] == pytest.approx(
        2 * np.linalg.norm(2 * signs @ (x - x.mean(0)) / 32), rel=0.02
    )
    assert found["deviation_x"] == pytest.approx(
        2 * np.linalg.norm(x.mean(0) - IMAGES.points.mean(0)), rel=0.03
    )


@settings(max_examples=15)
@given(st.integers(1, 12), st.integers(1, 12), st.sampled_from([(), (3,)]), st.integers(2, 6))
def test_convolutions_fit_any_image(height, width, channels, depth):
    shape = (height, width, *channels)
    law = FiniteLaw(np.zeros((1, np.prod(shape))))
    architecture = architecture_of(setting_of(Networks("conv", depth, shape), law))
    images = architecture.build("generator", 0)(torch.rand(2, 3))
    assert images.shape == (2, law.dim)
    discriminator = architecture.build("discriminator", 0)
    assert discriminator(images).shape == (2, 1)
    assert sum(weight.ndim > 1 for weight in discriminator.parameters()) == depth


def test_quality_tells_copies_from_fresh_points_and_from_a_constant():
    law, rng = beta(1), np.random.default_rng(0)
    sample, fresh = law.draw(400, rng), law.draw(quality.POINTS, rng)
    copied, drawn, constant = (
        quality.resemblance(law, torch.tensor(y), sample, rng)
        for y in (sample.repeat(6, 0), fresh, 0 * fresh + 0.9)
    )
    assert copied["memorisation"] > 0.99
    assert drawn["memorisation"] == pytest.approx(0.5, abs=0.08)
    assert constant["sliced_distance"] == pytest.approx(wasserstein_distance(fresh[:, 0], [0.9]), abs=0.02)
    assert drawn["sliced_distance"] < 0.1 * drawn["sliced_distance_blind"]


@pytest.mark.parametrize(
    ("discriminator", "message"),
    [
        ("flat_scores", r"must take \(B, 15\) to \(B, 1\), but gives \(5,\)"),
        ("wrong_inputs", r"must take \(B, 15\) to \(B, 1\).*cannot be multiplied"),
        ("normalised", "V cannot cap weight"),
        ("no_module", "must return an nn.Module"),
        ("generator", "TypeError"),
    ],
)
def test_a_wrong_module_is_refused_with_what_it_should_be(discriminator, message):
    with pytest.raises(InputError, match=f"own:{discriminator}: .*{message}"):
        vetted_behaviour(own(discriminator=discriminator), 15, 3, 1)


def test_being_told_to_stop_writes_a_checkpoint_at_once(tmp_path, monkeypatch):
    batch, steps, update = (
        Batch(setting_of("mlp"), [Task(0.1, 8, 16, 0)], watch=watched(tmp_path)),
        [],
        GAN.update,
    )

    def preempted(self):
        steps.append(self.done)
        if len(steps) == 5:
            signal.raise_signal(signal.SIGTERM)
        update(self)

    monkeypatch.setattr(GAN, "update", preempted)
    handler = signal.getsignal(signal.SIGTERM)
    with pytest.raises(SystemExit, match="143"):
        kinds.FIT(batch)
    signal.signal(signal.SIGTERM, handler)
    kinds.FIT(batch)
    assert steps == list(range(20))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("networks", ["mlp", "conv"])
@pytest.mark.parametrize("work", [kinds.FIT, kinds.DATA, kinds.NOISE])
def test_a_gpu_gives_the_numbers_of_a_cpu(networks, work):
    setting, tasks = setting_of(networks, objective="infogan"), [Task(0.1, 8, 16, r) for r in range(2)]
    on_cpu, on_gpu = (work(Batch(setting, tasks, device=device)) for device in ("cpu", "cuda"))
    for name in on_cpu.keys() - {"weights_key"}:
        assert on_gpu[name] == pytest.approx(on_cpu[name], rel=0.05, abs=0.01), name


def test_a_sure_discriminator_still_moves_the_generator():
    gan = GAN(Batch(setting_of("mlp", objective="vanilla"), [Task(0, 8, 16, r) for r in range(2)]))
    scores = torch.tensor([-30.0, -0.5]).double().view(2, 1, 1)
    assert (gan.unsaturating(scores) * scores.sigmoid().flatten()).tolist() == pytest.approx(
        [1 / 8, 0.37754], rel=1e-4
    )
