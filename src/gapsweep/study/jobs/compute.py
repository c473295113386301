"""The one place where a job calls the numerical code."""

from collections.abc import Callable

from gapsweep.core.batches import Batch, Watch
from gapsweep.core.setting import Populations, Rows, Setting, Task
from gapsweep.study.store.work import KINDS


def solve(
    kind: str,
    setting: Setting,
    populations: Populations,
    tasks: list[Task],
    device: str,
    on_batch: Callable[[list[Task], Rows], None],
    watch: Callable[[list[Task]], Watch | None],
) -> None:
    computation = KINDS[kind].computation(setting)
    for batch in computation.batches(setting, tasks, device):
        on_batch(batch, computation(Batch(setting, batch, populations, device, watch(batch))))
