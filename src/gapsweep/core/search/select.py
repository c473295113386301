"""Which search suits an activation and a dimension. A new search is one entry here."""

from gapsweep.core.activations import RAMP, SINE, STEP, Activation
from gapsweep.core.search.directions import RampPlane, RampSpace, StepPlane, StepSpace
from gapsweep.core.search.line import DictionaryLine, RampLine, SineLine, StepLine
from gapsweep.core.search.multistart import Multistart, PlaneMultistart
from gapsweep.core.search.neurons import NeuronSearch

Searches = tuple[type[NeuronSearch], type[NeuronSearch], type[NeuronSearch]]
"""On a line, in the plane, and in more dimensions."""

GENERAL: Searches = (DictionaryLine, PlaneMultistart, Multistart)
SPECIAL: dict[Activation, Searches] = {
    SINE: (SineLine, PlaneMultistart, Multistart),
    RAMP: (RampLine, RampPlane, RampSpace),
    STEP: (StepLine, StepPlane, StepSpace),
}


def search_for(s: Activation, V: float, dim: int) -> NeuronSearch:
    return SPECIAL.get(s, GENERAL)[min(dim, 3) - 1](s, V, dim)
