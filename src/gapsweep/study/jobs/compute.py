"""The one place where a job calls the numerical code."""

from collections import defaultdict, deque
from collections.abc import Callable

import numpy as np

from gapsweep.core.batches import Batch, Watch, batch_scale, stacked
from gapsweep.core.setting import Populations, Rows, Setting, Task
from gapsweep.study.store.work import KINDS


def solve(
    kind: str,
    setting: Setting,
    populations: Populations,
    tasks: list[Task],
    earlier: dict[Task, Rows],
    device: str,
    on_batch: Callable[[list[Task], Rows, np.ndarray], None],
    watch: Callable[[list[Task], int], Watch | None],
) -> None:
    """Give each task a pass, then another to those that want one, until none does.

    `earlier` is kept holding the latest result of each unfinished task. `on_batch` is told which finished.
    """
    computation = KINDS[kind].computation(setting)
    while tasks:
        stages = defaultdict(list)
        for task in tasks:
            row = earlier.get(task)
            stage = row and (computation.stage(row, populations.get(task.lam, {})), int(row["passes"]))
            stages[stage].append(task)
        tasks = []
        for stage, alike in stages.items():
            spent, passes = stage or (0, 0)
            # A pass doubles the work, mostly by more starts, and those fill the memory.
            queue = deque(computation.batches(setting, alike, batch_scale(device) / max(1, spent)))
            while queue:
                members = queue.popleft()
                before = stacked([earlier[task] for task in members]) if stage else {}
                batch = Batch(setting, members, populations, device, watch(members, passes), before)
                try:
                    rows = computation(batch) | {"passes": np.full(len(members), passes + 1.0)}
                except RuntimeError as error:
                    if len(members) == 1 or not lacks_memory(error):
                        raise
                    queue = deque(half for whole in (members, *queue) for half in halves(whole))
                    continue
                more = computation.wants_more(setting, np.array(members), rows, batch.population_rows)
                more &= is_finite(rows)
                on_batch(members, rows, ~more)
                for task in members if stage else ():
                    del earlier[task]
                for index in np.flatnonzero(more):
                    earlier[members[index]] = {name: values[index] for name, values in rows.items()}
                    tasks.append(members[index])


def lacks_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or any(
        sign in str(error).lower() for sign in ("out of memory", "allocate memory")
    )


def halves(tasks: list[Task]) -> list[list[Task]]:
    return list(filter(None, (tasks[: len(tasks) // 2], tasks[len(tasks) // 2 :])))


def is_finite(rows: Rows) -> np.ndarray:
    return np.all([np.isfinite(values).reshape(len(values), -1).all(1) for values in rows.values()], axis=0)
