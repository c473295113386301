import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional

from gapsweep.core.batches import Batch
from gapsweep.core.laws import FiniteLaw, draw_data, draw_noise
from gapsweep.core.setting import Alternation, Setting, Task
from gapsweep.core.tuning.options import BATCH_NUMBERS
from gapsweep.definitions import Codes
from gapsweep.solvers.adam import Adam
from gapsweep.solvers.alternating import Alternating
from gapsweep.solvers.lightning import run_trainer
from tests import reference
from tests.solvers.populations import BETA

SHORT = Setting(BETA, 1, 0, "sigmoid", 2, alternation=Alternation(30, 13, 0.05))
PLANE = FiniteLaw(np.random.default_rng(0).random((25, 2)))
INFOGAN = replace(SHORT, law=PLANE, noise_dim=5, width=5, objective="infogan", codes=Codes(3, 1))


def trained(setting, tasks):
    """Each fit's weights and last loss, without the search that scores them."""
    run_trainer(module := Alternating(setting, tasks), Batch(setting, tasks), "adam")
    parts = *module.generator.parameters(), module.last_loss
    return list(zip(*(part.detach().numpy() for part in parts), strict=True))


def scored(setting, tasks):
    rows = Adam().fit(Batch(setting, tasks))
    return [{name: column[index] for name, column in rows.items()} for index in range(len(tasks))]


def projected(row, V):
    """By bisection on the amount that every weight shrinks."""
    low, high = 0.0, np.abs(row).max()
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if (np.abs(row) - middle).clip(0).sum() > V else (low, middle)
    return np.sign(row) * (np.abs(row) - high).clip(0)


def plain_loop(setting, task):
    """One fit as a textbook would train it. Only the starts and the random numbers come from gapsweep."""
    module = Alternating(setting, [task])
    data = torch.tensor(draw_data(setting.law, 0, task.n, task.replicate))
    noise = torch.tensor(draw_noise(setting.noise_dim, 0, task.m, task.replicate, setting.codes.categorical))
    nets = {
        name: [w[0].detach().requires_grad_() for w in net.parameters()]
        for name, net in module.named_children()
    }
    s = {"sigmoid": torch.sigmoid, "ramp": lambda t: t.clamp(0, 1)}[setting.activation]

    def apply(name, x):
        hidden, output = nets[name]
        bias = 0 if (name, setting.objective) == ("discriminator", "linear") else output[:, -1]
        return s(x @ hidden[:, :-1].T + hidden[:, -1]) @ output[:, : setting.width].T + bias

    def loss(x, z):
        y = apply("generator", z)
        real, fake = apply("discriminator", x), apply("discriminator", y)
        if setting.objective == "linear":
            return real.mean() - fake.mean() - task.lam * y.mean()
        if setting.objective == "phi6/sqrt":
            real, fake, reward = (t.sigmoid().sqrt().mean() for t in (real, fake, y))
            return real + 1 - fake - 2 * math.sqrt(0.5) - task.lam * reward
        vanilla = real.sigmoid().log().mean() + (1 - fake.sigmoid()).log().mean()
        if setting.objective == "log":
            return vanilla - task.lam * y.sigmoid().log().mean()
        heads = apply("auxiliary", y)
        guess = torch.distributions.Normal(heads[:, 3], 0.25).log_prob(z[:, 1]).mean()
        return vanilla - task.lam * (math.log(3) - functional.cross_entropy(heads[:, :3], z[:, 2:]) + guess)

    sides = nets["discriminator"], nets["generator"] + nets.get("auxiliary", [])
    optimizers = [torch.optim.Adam(side, 0.05, (0.0, 0.9), maximize=side is sides[0]) for side in sides]
    schedules = [torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 30) for optimizer in optimizers]
    for _ in range(30):
        levels = torch.tensor(module.streams[0].random((2, 13)))
        x, z = data[(levels[0] * task.n).long()], noise[(levels[1] * task.m).long()]
        for side, optimizer, schedule in zip(sides, optimizers, schedules, strict=True):
            optimizer.zero_grad()
            (last := loss(x, z)).backward()
            optimizer.step()
            schedule.step()
            for w in side:
                w.data = torch.tensor(np.stack([projected(row, setting.V) for row in w.detach().numpy()]))
    return *(w.detach().numpy() for w in nets["generator"]), last.item()


@pytest.mark.parametrize(
    "setting",
    [
        SHORT,
        replace(SHORT, activation="ramp", objective="log"),
        replace(SHORT, objective="phi6/sqrt"),
        INFOGAN,
    ],
    ids=lambda setting: setting.objective,
)
def test_a_batch_trains_each_fit_as_a_plain_loop_does(setting):
    tasks = [Task(0.0, 25, 50, 0), Task(0.3, 40, 30, 1)]
    for found, expected in zip(trained(setting, tasks)[1], plain_loop(setting, tasks[1]), strict=True):
        assert found == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("activation", ["sigmoid", pytest.param("step", marks=pytest.mark.slow)])
def test_generators_are_scored_by_the_true_objective(activation):
    setting, task = replace(SHORT, activation=activation), Task(0.1, 50, 40, 2)
    row, _ = scored(setting, [task, Task(1, 20, 40, 0)])
    x, z, weights = draw_data(BETA, 0, 50, 2), draw_noise(1, 0, 40, 2), (row["hidden"], row["output"])
    assert row["value"] == pytest.approx(reference.objective(x, z, *weights, 2, 0.1, activation), abs=1e-6)
    assert row["mean"] == pytest.approx(reference.generate(*weights, z, activation).mean())
    assert row["population_distance"] - 0.1 * row["population_mean"] == pytest.approx(
        reference.objective(None, None, *weights, 2, 0.1, activation), abs=1e-6
    )
    assert max(np.abs(part).sum(1).max() for part in weights) <= 2
    _, output, last_loss = trained(setting, [task])[0]
    assert (row["output"], row["last_loss"]) == (pytest.approx(output), last_loss)


@pytest.mark.parametrize(
    "setting",
    [
        SHORT,
        INFOGAN,
        replace(INFOGAN, activation="sine", objective="phi/sqrt", alternation=Alternation(10, 129)),
    ],
    ids=lambda setting: setting.objective,
)
def test_a_fit_is_the_same_to_the_last_bit_in_any_batch(setting):
    tasks = [Task(lam, 21 + replicate, 17, replicate) for lam in (0.1, 1) for replicate in range(3)]
    together = trained(setting, tasks)
    for rows in ([3], [4, 1, 5]):
        np.testing.assert_equal(
            trained(setting, [tasks[row] for row in rows]), [together[row] for row in rows]
        )
    assert len({last_loss for *_, last_loss in together}) == len(tasks)


def test_without_a_reward_infogan_repeats_the_vanilla_gan():
    tasks = [Task(0, 20, 20, 0)]
    np.testing.assert_equal(trained(INFOGAN, tasks), trained(replace(INFOGAN, objective="vanilla"), tasks))


def test_large_samples_are_trained_a_few_at_a_time():
    tasks = [Task(0, n, n, replicate) for n in (10, 10**6, 10**7) for replicate in range(20)]
    groups = Adam().batches(SHORT, tasks)
    assert [task for group in groups for task in group] == tasks
    assert len(groups[0]) >= 20
    assert max(sum(task.n + task.m for task in group[1:]) for group in groups) <= 2 * BATCH_NUMBERS


@pytest.mark.slow
@pytest.mark.parametrize(("activation", "share_left"), [("sigmoid", 0.3), ("step", 0.7)])
def test_training_brings_the_generator_towards_the_data(activation, share_left):
    tasks = [Task(0, 200, 200, replicate) for replicate in range(8)]
    settings = (replace(SHORT, activation=activation, alternation=Alternation(steps)) for steps in (1, 1000))
    before, after = (np.mean([row["value"] for row in scored(setting, tasks)]) for setting in settings)
    assert after < share_left * before
