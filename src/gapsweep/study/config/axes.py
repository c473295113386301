"""The config's `grid` section."""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from gapsweep.core import deep
from gapsweep.core.activations import ACTIVATIONS
from gapsweep.core.names import activation_names, objective_named
from gapsweep.core.objectives import LINEAR, OBJECTIVES
from gapsweep.core.plugins.loading import is_plugin, plugin_name
from gapsweep.core.setting import Setting
from gapsweep.study import limits
from gapsweep.study.config.fields import Ascending, Distinct, OneOrMore, Section, Whole

Axis = Field(min_length=1, max_length=limits.AXIS_VALUES)
Sizes = Annotated[list[Annotated[int, Field(ge=1, le=limits.SAMPLE_SIZE), Whole]], Axis, OneOrMore, Ascending]
Widths = Annotated[
    list[Annotated[int, Field(ge=1, le=deep.LARGEST_WIDTH), Whole]], Axis, OneOrMore, Ascending
]
Depths = Annotated[
    list[Annotated[int, Field(ge=2, le=deep.LARGEST_DEPTH), Whole]], Axis, OneOrMore, Ascending
]
DEEP_WIDTHS = {"mlp": 64, "conv": 32}


def canonical_activation(name: str) -> str:
    """Of either kind of network. `Grid.suited_to` checks which."""
    if name == deep.OWN:
        return name
    names = deep.activation_names if "relu" in name.lower() and not is_plugin(name) else activation_names
    return "/".join(dict.fromkeys(names(name)))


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
        "`step/sigmoid` gives the discriminator step and the generator sigmoid. "
        f"`mlp` and `conv` take {', '.join(f'`{name}`' for name in deep.ACTIVATIONS)}, by default "
        "`leaky_relu`.",
    )
    V: Annotated[list[Annotated[float, Field(gt=0, le=limits.V)]], Axis, OneOrMore, Ascending] = Field(
        [2.0],
        description="The ℓ1 bound on each layer's weights or, for deep networks, the cap on the "
        "spectral norm of each of the discriminator's layers.",
    )
    lam: Annotated[list[Annotated[float, Field(ge=0, le=limits.LAM)]], Axis, OneOrMore, Ascending] = Field(
        [0.1], description="λ, the weight of the regularizer. `lambda` is accepted too."
    )
    n: Sizes = Field([256], description="Sizes of the data sample.")
    m: Sizes = Field([256], description="Sizes of the noise sample.")
    width: Widths | None = Field(
        None,
        description=f"The generator's neurons, at most {limits.WIDTH}; for `mlp` and `conv`, the neurons or "
        f"channels of every hidden layer. Default: {Setting.width}, as a scalar coordinate, or "
        f"{DEEP_WIDTHS['mlp']} for `mlp` and {DEEP_WIDTHS['conv']} for `conv`.",
    )
    depth: Depths | None = Field(
        None,
        description=f"For `mlp` and `conv`: the layers of weights in each network. "
        f"Default: {deep.Networks.depth}.",
    )
    objective: (
        Annotated[list[Annotated[str, AfterValidator(canonical_objective)]], Axis, OneOrMore, Distinct] | None
    ) = Field(
        None,
        description="".join(f"`{name}`: {objective.equation}; " for name, objective in OBJECTIVES.items())
        + "or `module:attribute`. Default: `linear`, as a scalar coordinate.",
    )

    def suited_to(self, family: str) -> Grid:
        """With the defaults of this family of networks. Raises a ValueError for what it cannot take."""
        typed = self.activation if "activation" in self.model_fields_set else None
        if family == deep.OWN:
            if self.width or self.depth or typed not in (None, [deep.OWN]):
                raise ValueError("your own networks set their activation, width and depth; remove those axes")
            return self.model_copy(update={"activation": [deep.OWN]})
        if family in DEEP_WIDTHS:
            for name in typed or ():
                deep.activation_names(name)
            sizes = {
                "width": self.width or [DEEP_WIDTHS[family]],
                "depth": self.depth or [deep.Networks.depth],
            }
            return self.model_copy(update={"activation": typed or ["leaky_relu"], **sizes})
        only_deep = {
            "depth": self.depth,
            f"a width above {limits.WIDTH}": max(self.widths) > limits.WIDTH,
            **{
                name: ("relu" in name and not is_plugin(name)) or name == deep.OWN for name in self.activation
            },
        }
        for what in filter(only_deep.get, only_deep):
            raise ValueError(f"{what} is for deep networks; add `networks: mlp` or `networks: conv`")
        return self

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
            **({"depth": self.depth} if self.depth else {}),
            "objective": self.objectives,
        }

    @property
    def populations(self) -> int:
        return math.prod(map(len, self.settings.values())) * len(self.lam)

    @property
    def cells(self) -> int:
        return self.populations * len(self.n) * len(self.m)
