from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tensorboardX.proto.event_pb2 import Event

from gapsweep.core.batches import Batch, Watch
from gapsweep.core.setting import Alternation, Task
from gapsweep.solvers import lightning
from gapsweep.solvers.alternating import Alternating
from gapsweep.solvers.registry import solver_for
from tests.solvers.populations import solved
from tests.solvers.test_population import LAMS

ALIKE, UNLIKE = (40, 40, 40), (40, 50, 40)


def trained(folder, trainer="accurate", activation="sigmoid", sizes=ALIKE):
    tasks = [Task(0.1 if activation == "sigmoid" else 1, n, 30, r) for r, n in enumerate(sizes)]
    setting, populations = solved(activation, 2, LAMS if activation == "sigmoid" else (0, 1))
    watch = folder and Watch(folder / "logs", folder / "checkpoints")
    batch = Batch(replace(setting, alternation=Alternation(30)), tasks, populations, watch=watch)
    return solver_for(batch.game, trainer).fit(batch)


def tensorboard_scalars(folder, tag):
    """Each record is its length, a checksum, an event and another checksum."""
    [file], found = folder.glob("events.*"), []
    data = file.read_bytes()
    while data:
        end = 12 + int.from_bytes(data[:8], "little")
        found += [v.simple_value for v in Event.FromString(data[12:end]).summary.value if v.tag == tag]
        data = data[end + 4 :]
    return found


def test_the_logs_show_a_batch_converge_to_what_is_stored(tmp_path):
    rows, folder = trained(tmp_path), tmp_path / "logs/search-1/version_0"
    log = pd.read_csv(folder / "metrics.csv")
    assert log.step.tolist() == list(range(1, len(log) + 1))
    assert log.value.iloc[-1] == pytest.approx(rows["value"].mean(), abs=1e-6)
    assert log.value.iloc[0] > log.value.iloc[-1] + 1e-6
    assert log.largest_error.iloc[-1] == pytest.approx(rows["error"].max(), abs=1e-6)
    assert tensorboard_scalars(folder, "value") == pytest.approx(log.value.tolist())


def test_adam_logs_its_losses(tmp_path):
    rows = trained(tmp_path, "alternating")
    log = pd.read_csv(tmp_path / "logs/adam/version_0/metrics.csv")
    assert (log.step.iloc[-1], log.generator_loss.iloc[-1]) == (30, pytest.approx(rows["last_loss"].mean()))
    assert log.discriminator_loss.notna().all()


@pytest.mark.parametrize(
    ("trainer", "activation", "sizes", "stop"),
    [
        ("accurate", "sigmoid", ALIKE, 1),
        ("accurate", "sigmoid", ALIKE, 5),
        ("accurate", "sigmoid", UNLIKE, 3),
        ("accurate", "step", UNLIKE, 1),
        ("alternating", "sigmoid", ALIKE, 22),
    ],
)
def test_an_interrupted_batch_resumes_from_its_checkpoint(
    tmp_path, monkeypatch, trainer, activation, sizes, stop
):
    expected, steps = trained(None, trainer, activation, sizes), []
    module = Alternating if trainer == "alternating" else lightning.Rounds
    real = module.training_step

    def step(self, index):
        steps.append(self.done)
        if len(steps) == stop + 1:
            raise MemoryError
        real(self, index)

    monkeypatch.setattr(lightning, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(module, "training_step", step)
    with pytest.raises(MemoryError):
        trained(tmp_path, trainer, activation, sizes)
    np.testing.assert_equal(trained(tmp_path, trainer, activation, sizes), expected)
    assert steps[stop + 1] == stop
    first, second = (pd.read_csv(log).step for log in sorted(tmp_path.glob("logs/*/*/metrics.csv")))
    assert first[0] == 1
    assert second[0] > stop


def test_slurm_s_variables_change_nothing_and_an_unwatched_batch_writes_nothing(monkeypatch, folder):
    expected = trained(None)
    monkeypatch.setenv("SLURM_NTASKS", "2")
    np.testing.assert_equal(trained(None), expected)
    assert not list(folder.iterdir())
