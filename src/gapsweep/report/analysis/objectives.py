"""The study's objectives, and the words for them."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from gapsweep.report.markup import literal

LINEAR = "linear"
GOODFELLOW = r"$P\ln D+Q\ln(1-D(G))$"
MEASURED = r"$P\varphi(D)+Q(1-\varphi(D(G)))$"
MEASURED_REWARD = r"$Q\,\mathrm{avg}\,\varphi(\mathrm{sg}(G))$"
FORMULAS = {
    LINEAR: (r"$PD-QD(G)$", r"$Q\,\mathrm{avg}(G)$"),
    "vanilla": (GOODFELLOW, "none"),
    "infogan": (GOODFELLOW, "$L_I$"),
    "log": (GOODFELLOW, r"$Q\,\mathrm{avg}\,\ln\mathrm{sg}(G)$"),
    "phi": (MEASURED, MEASURED_REWARD),
    "phi6": (rf"{MEASURED[:-1]}-2\varphi(1/2)$", MEASURED_REWARD),
}
"""What the discriminator maximises and what λ rewards, by the part of the name before any slash."""
GENERAL_FORM = (r"$P\alpha(u)+Q\beta(u(G))$", r"$Q\,\mathrm{avg}\,\gamma(G)$")


@dataclass(frozen=True)
class ObjectiveLabel:
    name: str
    equation: str
    floor: float
    """The distance when the generated law is the data's."""

    @property
    def linear(self) -> bool:
        return self.name == LINEAR

    @property
    def label(self) -> str:
        """Such as "phi/sqrt (5)": the name already says what follows "with"."""
        return literal(f"{self.name} {self.equation.partition(' with ')[0]}")

    @property
    def formulas(self) -> tuple[str, str]:
        return FORMULAS.get(self.name.split("/")[0], GENERAL_FORM)


def read_objectives(data: xr.Dataset) -> dict[str, ObjectiveLabel]:
    """By name, with the linear one first. A dataset that does not describe its objective has only that."""
    columns = (data.objective, data.get("objective_equation", "(7)"), data.get("objective_floor", 0.0))
    objectives = [ObjectiveLabel(*row) for row in zip(*(np.ravel(c).tolist() for c in columns), strict=True)]
    return {objective.name: objective for objective in sorted(objectives, key=lambda one: not one.linear)}
