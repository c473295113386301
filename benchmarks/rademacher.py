"""`gapsweep.rademacher` against one run of gradient ascent per sign vector."""

import time

import numpy as np
import torch

import gapsweep
from benchmarks.harness import TIE, Options, beta, cpu_seconds, keep_to_one_core
from benchmarks.page import Sections, duration, number, paragraphs, ratios, table
from benchmarks.peers.ascent import ascend
from gapsweep.core.laws import draw_data
from gapsweep.measurements.suprema import signed
from tests import reference

V, N, DRAWS, COMPARED, TUNED = 2.0, 1024, 1000, 40, 6
INPUTS = (("sigmoid", 1), ("ramp", 1), ("sigmoid", 2), ("sigmoid", 8))
RATES = (0.01, 0.03, 0.1, 0.3, 1.0)


def peer(x: np.ndarray, activation: str, rate: float, seed: int) -> tuple[float, float]:
    """Its supremum and CPU seconds, for the signs that gapsweep draws first from this seed."""
    points = next(signed(torch.tensor(x), 1, np.random.default_rng(seed)))
    x, w, start = points.x[0].numpy(), points.w[0].numpy(), time.process_time()
    neurons = ascend(x, w, V, activation, rate, seed)
    seconds = time.process_time() - start
    return V * np.abs(
        reference.neuron_means(reference.into_ball(neurons, V), x, w, activation)
    ).max(), seconds


def measure(options: Options) -> Sections:
    keep_to_one_core()
    draws, compared, tuned = (50, 2, 1) if options.quick else (DRAWS, COMPARED, TUNED)
    rows, speedups, lower = [], [], []
    for activation, d in INPUTS:
        x = draw_data(beta(d), 0, N, 0)
        rate = max(RATES, key=lambda r: sum(peer(x, activation, r, seed)[0] for seed in range(tuned)))
        theirs, seconds = np.transpose([peer(x, activation, rate, seed) for seed in range(compared)])
        ours = np.array([gapsweep.rademacher(x, V, activation, 1, seed).value for seed in range(compared)])
        own = cpu_seconds(gapsweep.rademacher, x, V, activation, draws) / draws
        speedups.append(seconds.mean() / own)
        lower.append(ours < theirs - TIE)
        times = duration(own), duration(seconds.mean()), number(speedups[-1])
        counts = (f"{found.sum()} of {compared}" for found in (lower[-1], ours > theirs + TIE))
        rows.append([f"{activation}, d = {d}", *times, rate, *counts])
    header = (
        "Input",
        "gapsweep, per draw",
        "Peer",
        "Ratio",
        "Best rate",
        "gapsweep lower",
        "gapsweep higher",
    )
    verdicts = ratios(
        ("Draws per CPU-second, to the peer's, at worst", min(speedups)),
        ("Share of draws with a lower supremum", np.mean(lower)),
    )
    return {"rademacher": paragraphs(table(header, rows), verdicts)}
