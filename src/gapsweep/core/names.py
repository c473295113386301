"""From the names that users type to activations and objectives, built in or their own."""

from gapsweep.core.activations import ACTIVATIONS, STEP, Activation
from gapsweep.core.objectives import OBJECTIVES, Objective
from gapsweep.core.plugins.loading import is_plugin, plugin_name
from gapsweep.errors import InputError
lazy from gapsweep.core.plugins.vetting import own_activation, own_objective


def activation_names(name: str) -> tuple[str, str]:
    """The discriminator's and the generator's, from "ramp" or "step/sigmoid". This imports no plugin."""
    parts = [plugin_name(part) if is_plugin(part) else part.strip().lower() for part in str(name).split("/")]
    if len(parts) > 2 or not all(part in ACTIVATIONS or is_plugin(part) for part in parts):
        raise InputError(
            f"unknown activation {name!r}: use one of {', '.join(ACTIVATIONS)}, module:attribute, "
            "or two joined as discriminator/generator, such as step/sigmoid"
        )
    if parts[0] == STEP.name and is_plugin(parts[-1]):
        raise InputError(
            "a step discriminator's bounds count how often the generator crosses a level, "
            "which is known for the built-in activations only; choose another discriminator"
        )
    return parts[0], parts[-1]


def activation_named(name: str) -> Activation:
    if name in ACTIVATIONS:
        return ACTIVATIONS[name]
    return own_activation(name)


def activation_pair(name: str) -> tuple[Activation, Activation]:
    """The discriminator's s1 and the generator's s2."""
    first, second = activation_names(name)
    return activation_named(first), activation_named(second)


def objective_named(name: str) -> Objective:
    if is_plugin(str(name)):
        return own_objective(name.strip())
    key = "/".join(part.strip() for part in str(name).lower().split("/")).removesuffix("/ln")
    if key not in OBJECTIVES:
        raise InputError(f"unknown objective {name!r}: use one of {', '.join(OBJECTIVES)}")
    return OBJECTIVES[key]
