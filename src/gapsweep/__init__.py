"""Measure the generalization gaps of a regularized infoGAN."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gapsweep.api import distance, fit, rademacher
    from gapsweep.core.activations import Activation
    from gapsweep.core.objectives import Curve, Objective
    from gapsweep.loaded.sweep import load
    from gapsweep.study.dataset.samples import samples

__all__ = ["Activation", "Curve", "Objective", "distance", "fit", "load", "rademacher", "samples"]
HOMES = {
    "Activation": "core.activations",
    "Curve": "core.objectives",
    "Objective": "core.objectives",
    "load": "loaded.sweep",
    "samples": "study.dataset.samples",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    # Imported on first use, so that planning and the command line never pay for torch.
    if name not in __all__:
        raise AttributeError(f"module 'gapsweep' has no attribute {name!r}")
    return getattr(import_module(f"gapsweep.{HOMES.get(name, 'api')}"), name)
