"""The config's `grid` section."""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from gapsweep.core.activations import ACTIVATIONS
from gapsweep.core.names import activation_names, objective_named
from gapsweep.core.objectives import LINEAR, OBJECTIVES
from gapsweep.core.plugins.loading import is_plugin, plugin_name
from gapsweep.core.setting import Setting
from gapsweep.study import limits
from gapsweep.study.config.fields import Ascending, Distinct, OneOrMore, Section, Whole

Axis = Field(min_length=1, max_length=limits.AXIS_VALUES)
Sizes = Annotated[list[Annotated[int, Field(ge=1, le=limits.SAMPLE_SIZE), Whole]], Axis, OneOrMore, Ascending]
Widths = Annotated[list[Annotated[int, Field(ge=1, le=limits.WIDTH), Whole]], Axis, OneOrMore, Ascending]


def canonical_activation(name: str) -> str:
    return "/".join(dict.fromkeys(activation_names(name)))


def canonical_objective(name: str) -> str:
    """Validating a config imports no plugin, since a stranger's sweep.nc holds one."""
    return plugin_name(name) if is_plugin(name) else objective_named(name).name


class Grid(Section):
    """The axes of the sweep. Each takes one value or a list; order and repeats make no difference."""

    activation: Annotated[
        list[Annotated[str, AfterValidator(canonical_activation)]], Axis, OneOrMore, Distinct
    ] = Field(
        ["sigmoid"],
        description=f"{', '.join(f'`{name}`' for name in ACTIVATIONS)} or `module:attribute`; "
        "`step/sigmoid` gives the discriminator step and the generator sigmoid.",
    )
    V: Annotated[list[Annotated[float, Field(gt=0, le=limits.V)]], Axis, OneOrMore, Ascending] = Field(
        [2.0], description="The ℓ1 bound on each layer's weights."
    )
    lam: Annotated[list[Annotated[float, Field(ge=0, le=limits.LAM)]], Axis, OneOrMore, Ascending] = Field(
        [0.1], description="λ, the weight of the regularizer. `lambda` is accepted too."
    )
    n: Sizes = Field([256], description="Sizes of the data sample.")
    m: Sizes = Field([256], description="Sizes of the noise sample.")
    width: Widths | None = Field(
        None, description=f"The generator's neurons. Default: {Setting.width}, as a scalar coordinate."
    )
    objective: (
        Annotated[list[Annotated[str, AfterValidator(canonical_objective)]], Axis, OneOrMore, Distinct] | None
    ) = Field(
        None,
        description="".join(f"`{name}`: {objective.equation}; " for name, objective in OBJECTIVES.items())
        + "or `module:attribute`. Default: `linear`, as a scalar coordinate.",
    )

    @property
    def widths(self) -> list[int]:
        return self.width or [Setting.width]

    @property
    def objectives(self) -> list[str]:
        return self.objective or [LINEAR.name]

    @property
    def settings(self) -> dict[str, list[Any]]:
        """The axes that a batch of fits shares."""
        return {
            "activation": self.activation,
            "V": self.V,
            "width": self.widths,
            "objective": self.objectives,
        }

    @property
    def populations(self) -> int:
        return math.prod(map(len, self.settings.values())) * len(self.lam)

    @property
    def cells(self) -> int:
        return self.populations * len(self.n) * len(self.m)
