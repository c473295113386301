"""Rough CPU time and memory of the solver's work, for sizing jobs. Needs no torch."""

from gapsweep.core.activations import activation_pair


def fit_seconds(activation: str, d: int, k: int, width: int, n: int, m: int) -> float:
    """One fit on one core; m = 0 stands for the noise population."""
    smooth = all(s.smooth for s in activation_pair(activation))
    base = (0.03 if smooth else 0.08) if d == k == 1 else 0.5 + 0.05 * d
    return base * max(1, width / 8) ** 2 + (n + m) * d * (1e-7 if smooth and d == k == 1 else 1e-5)


def population_seconds(activation: str, d: int, k: int, width: int, lams: int) -> float:
    """One call of `solve_populations`."""
    return (100 + 20 * lams) * fit_seconds(activation, d, k, width, 4096, 0)


def measurement_seconds(activation: str, d: int, k: int, size: int) -> float:
    """One task of the audit's measurements, on a sample of this size."""
    return fit_seconds(activation, d, k, 8, size, size)


def memory_mb(d: int, k: int, n: int, m: int) -> int:
    """The peak of a job whose largest samples have these sizes, imports included."""
    return 1500 + (n * (d + 8) + m * (k + d + 8)) // 40_000
