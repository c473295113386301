"""Rough CPU time and memory of the solver's work, for sizing jobs. Needs no torch."""

from gapsweep.core.activations import STEP, activation_pair


def fit_seconds(activation: str, d: int, k: int, width: int, n: int, m: int) -> float:
    """One fit on one core; m = 0 stands for the noise population."""
    s1, s2 = activation_pair(activation)
    smooth = s1.smooth and s2.smooth
    if d == k == 1 and s1 is s2 is STEP:
        base, per_point = 0.02, 2e-7
    elif d == k == 1:
        base, per_point = (0.015, 2e-8) if smooth else (0.12, 6e-7)
        base += 0.8 * (s1 is STEP and m == 0)
    elif smooth and max(d, k) == 2:
        base, per_point = 0.3, 1e-6
    else:
        base, per_point, m = 0.3 + 0.02 * d + 0.002 * d * d, 2e-4 if d > 2 else 3e-5, m or 4096
    return base * max(1, width / 8) ** 2 + (n + m) * per_point


def population_seconds(activation: str, d: int, k: int, width: int, lams: int) -> float:
    """One call of `solve_populations`."""
    return (60 + 30 * lams) * fit_seconds(activation, d, k, width, 4096, 0) / (1 if d == 1 else 3)


def measurement_seconds(activation: str, d: int, k: int, size: int) -> float:
    """One task of the audit's measurements, on a sample of this size."""
    if d == k == 1:
        return 0.01 + size * (3e-6 if activation_pair(activation)[0].smooth else 1.5e-5)
    return 0.1 + size * 1e-4


def memory_mb(d: int, k: int, n: int, m: int) -> int:
    """The peak of a job whose largest samples have these sizes, imports included."""
    return 1500 + d + (n * (d + 8) + m * (k + d + 8)) // 40_000
