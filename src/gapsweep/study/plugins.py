"""What a study records of the user's own activations and objectives, so that no edit goes unnoticed."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from gapsweep.core.names import activation_names
from gapsweep.core.plugins.loading import is_plugin, search_beside
from gapsweep.errors import InputError
from gapsweep.files import digest
from gapsweep.study.config.axes import Grid


@dataclass(frozen=True)
class Plugins:
    fingerprints: dict[str, str] = field(default_factory=dict)
    """By name, a digest of what each computes."""
    audited: list[str] = field(default_factory=list)
    """What changes sweep.nc without changing a stored result."""
    config_folder: str = "."

    def load(self, grid: Grid) -> None:
        """For a job: find the code, and refuse it if it is no longer what was planned."""
        search_beside(Path(self.config_folder))
        for name, fingerprint in vetted(grid, Path(self.config_folder)).fingerprints.items():
            if fingerprint != self.fingerprints[name]:
                raise InputError(f"{name} was edited after this job was planned; run the study again")


def vetted(grid: Grid, config_folder: Path) -> Plugins:
    """Import and check those that the grid names."""
    activation_plugins = [
        name for pair in grid.activation for name in activation_names(pair) if is_plugin(name)
    ]
    objective_plugins = list(filter(is_plugin, grid.objectives))
    if not activation_plugins + objective_plugins:
        return Plugins()
    from gapsweep.core.plugins import vetting  # needs torch

    activations = list(map(vetting.own_activation, activation_plugins))
    objectives = list(map(vetting.own_objective, objective_plugins))
    audited = []
    for objective in objectives:
        for V in grid.V:
            vetting.check_objective(objective, V)
            audited.append(vetting.audited(objective, V))
    fingerprints = {s.name: digest(vetting.behaviour(s)) for s in activations}
    fingerprints |= {objective.name: digest(vetting.behaviour(objective)) for objective in objectives}
    return Plugins(fingerprints, audited, os.path.relpath(config_folder))
