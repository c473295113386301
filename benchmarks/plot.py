"""The plot of error against time."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.harness import TIE

COLOURS, MARKERS = ("#0072B2", "#E69F00", "#D55E00", "#009E73"), "os^D"


def error_against_time(methods: dict[str, tuple[np.ndarray, np.ndarray]], path: Path) -> None:
    """Each method's seconds and errors, one of each per problem."""
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for (name, (seconds, errors)), colour, marker in zip(methods.items(), COLOURS, MARKERS, strict=True):
        errors = errors.clip(TIE)
        axes.scatter(seconds, errors, 14, colour, marker, alpha=0.45, linewidths=0)
        axes.scatter(seconds.mean(), np.median(errors), 110, colour, marker, edgecolors="black", label=name)
    axes.set(xscale="log", yscale="log", xlabel="CPU seconds per fit")
    axes.set_ylabel(r"$\hat F(\hat G)$ above the best known")
    axes.set_title("Small marks: single problems. Large marks: mean time and median error.", fontsize=10)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=len(methods), frameon=False)
    figure.savefig(path, dpi=130)
