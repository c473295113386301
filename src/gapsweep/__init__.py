"""Measure the generalization gaps of a regularized infoGAN."""

# Planning and the command line never pay for torch.
lazy from gapsweep.api import distance, fit, rademacher
lazy from gapsweep.core.activations import Activation
lazy from gapsweep.core.objectives import Curve, Objective
lazy from gapsweep.loaded.sweep import load
lazy from gapsweep.study.dataset.samples import samples

__all__ = ["Activation", "Curve", "Objective", "distance", "fit", "load", "rademacher", "samples"]


def __dir__() -> list[str]:
    return __all__
