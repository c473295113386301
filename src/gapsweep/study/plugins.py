"""What a study records of the user's own code, so that no edit goes unnoticed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gapsweep.core.deep import Networks
from gapsweep.core.names import activation_names
from gapsweep.core.plugins.loading import is_plugin, search_beside
from gapsweep.errors import InputError
from gapsweep.files import digest
from gapsweep.study.config.axes import Grid
lazy from gapsweep.core.plugins import vetting
lazy from gapsweep.solvers.deep.vetting import vetted_behaviour


class Shapes(NamedTuple):
    """A user's networks, and the sizes that one population gives them."""

    networks: Networks
    d: int
    k: int
    heads: int

    @property
    def name(self) -> str:
        return f"the networks for d = {self.d} and k = {self.k}"


@dataclass(frozen=True)
class Plugins:
    fingerprints: dict[str, str] = field(default_factory=dict)
    """By name, a digest of what each computes."""
    audited: list[str] = field(default_factory=list)
    """What changes sweep.nc without changing a stored result."""
    config_folder: str = "."

    def load(self, grid: Grid, shapes: Sequence[Shapes] = ()) -> None:
        """For a job: find the code, and refuse it if it is no longer what was planned."""
        search_beside(Path(self.config_folder))
        for name, fingerprint in vetted(grid, Path(self.config_folder), shapes).fingerprints.items():
            if fingerprint != self.fingerprints[name]:
                raise InputError(
                    f"the code of {name} was edited after this job was planned; run the study again"
                )


def vetted(grid: Grid, config_folder: Path, shapes: Sequence[Shapes] = ()) -> Plugins:
    """Import and check those that the grid names, and a user's networks in each of these shapes."""
    activation_plugins = [
        name
        for pair in filter(is_plugin, grid.activation)
        for name in activation_names(pair)
        if is_plugin(name)
    ]
    objective_plugins = list(filter(is_plugin, grid.objectives))
    if not (activation_plugins or objective_plugins or shapes):
        return Plugins()
    activations = list(map(vetting.own_activation, activation_plugins))
    objectives = list(map(vetting.own_objective, objective_plugins))
    audited = []
    for objective in objectives:
        for V in grid.V:
            vetting.check_objective(objective, V)
            audited.append(vetting.audited(objective, V))
    fingerprints = {s.name: digest(vetting.behaviour(s)) for s in activations}
    fingerprints |= {objective.name: digest(vetting.behaviour(objective)) for objective in objectives}
    fingerprints |= {each.name: digest(vetted_behaviour(*each)) for each in shapes}
    return Plugins(fingerprints, audited, os.path.relpath(config_folder))
