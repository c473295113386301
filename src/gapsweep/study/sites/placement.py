"""Which work gains from a GPU. The model's numbers are rough, and come from release 0.1.0 on an H100."""

import numpy as np

from gapsweep.study.sites.site import Site

LAUNCH_SECONDS, LAUNCH_FITS = 0.4, 2
"""A batch on a card costs this much and so many fits' CPU time, whatever its size, to launch its kernels."""
CARD_SPEED = 25
"""How many times faster than a core the card does each further fit."""
LARGEST_BATCH = 2048
WORTH_A_CARD = 4
"""The speed, in cores, below which work stays on CPUs. They are more plentiful, and start sooner."""
CONTEXT_SECONDS, CONTEXT_MB = 10, 1500
"""What a job spends on its CUDA context and libraries."""


def card_seconds(tasks: np.ndarray, seconds: np.ndarray, launches: float | None) -> float:
    """For one setting's tasks (B, 4), which take `seconds` each on a core, if no batch spanned sizes."""
    if launches is None:
        _, first, counts = np.unique(tasks[:, 1:3], axis=0, return_index=True, return_counts=True)
        launches = np.ceil(counts / LARGEST_BATCH) @ (LAUNCH_SECONDS + LAUNCH_FITS * seconds[first])
    return float(launches + seconds.sum() / CARD_SPEED)


def on_cards(cpu: list[float], card: list[float], site: Site) -> list[bool]:
    """Those that gain most go to the cards, until the cards would finish after the cores beside them."""
    chosen, load, left, cores = (
        [False] * len(cpu),
        float(CONTEXT_SECONDS),
        sum(cpu),
        site.workers - site.gpus,
    )
    for index in sorted(range(len(cpu)), key=lambda index: card[index] / cpu[index]):
        gains = WORTH_A_CARD * (card[index] + CONTEXT_SECONDS) < cpu[index]
        if gains and (cores <= 0 or (load + card[index]) / site.gpus < left / cores):
            chosen[index], load, left = True, load + card[index], left - cpu[index]
    return chosen
