"""Rough CPU time and memory of the solver's work, for sizing jobs. Needs no torch."""

from dataclasses import dataclass

from gapsweep.core.activations import STEP, activation_pair
from gapsweep.core.objectives import LINEAR, objective_named


@dataclass(frozen=True)
class Model:
    """Times are for one core. m = 0 stands for the noise population."""

    activation: str
    d: int
    k: int
    width: int
    objective: str
    heads: int
    """Of the auxiliary network, where there is one."""

    def fit_seconds(self, n: int, m: int) -> float:
        d, k = self.d, self.k
        (s1, s2), objective = activation_pair(self.activation), objective_named(self.objective)
        smooth = s1.smooth and s2.smooth
        if not objective.linear:
            base, per_point = (0.35, 0.0) if smooth and d == k == 1 else (2.5 + d / 20, 3e-5)
            base *= 1.6 * max(1, self.heads / 4) ** 1.5 if objective.informative else 1
        elif d == k == 1 and s1 is s2 is STEP:
            base, per_point = 0.018, 2e-7
        elif d == k == 1:
            base, per_point = (0.009, 2e-8) if smooth else (0.09, 6e-7)
            base += 0.8 * (s1 is STEP and m == 0)
        elif smooth and max(d, k) == 2:
            base, per_point = 0.3, 1e-6
        else:
            base, per_point, m = 0.3 + 0.012 * d, 2e-4 * max(1, d / 64) if d > 2 else 3e-5, m or 4096
        return base * max(1, self.width / 8) ** 2 + (n + m) * per_point

    def population_seconds(self, lams: int) -> float:
        """One call of `solve_populations`."""
        if self.d > 2:
            saving = 4 if self.k > 2 else 7
        else:
            saving = 1 if self.d == 1 and self.objective == LINEAR.name else 3
        return (60 + 30 * lams) / saving * self.fit_seconds(4096, 0)

    def alternating_seconds(self, n: int, m: int, steps: int, batch_size: int, fits: int) -> float:
        """One of `fits` that share the overhead of Adam's steps, with the search that scores it."""
        step = 4e-3 / min(fits, 200) + 5e-9 * batch_size * self.width * (self.d + self.k + 16)
        return steps * step + self.fit_seconds(n, m) / 5

    def measurement_seconds(self, kind: str, size: int) -> float:
        """One task of the audit's measurements, on a sample of this size."""
        if self.d == self.k == 1:
            s1 = activation_pair(self.activation)[0]
            per_point = 2e-6 if s1.smooth else 4e-6 if s1 is STEP else 1.7e-5
            if kind == "generator":
                return 0.002 + size * per_point / 16
            return 0.003 + size * per_point * (5 if kind == "noise" else 1)
        return 0.2 + size * 5e-4


def memory_mb(d: int, k: int, n: int, m: int, heads: int = 1) -> int:
    """The peak of a job whose largest samples have these sizes, imports included.

    The search for each head of an auxiliary network has its own copy of the generated points.
    """
    return 1500 + d + (n * (2 * d + 7) + m * (k + heads * (d + 8))) // 40_000
