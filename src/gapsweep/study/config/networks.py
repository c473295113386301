"""The config's `networks` and `training` sections."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Discriminator, Field, Tag

from gapsweep.core.deep import Training
from gapsweep.core.plugins.loading import plugin_name
from gapsweep.study.config.fields import AnyCase, Section, Whole

Function = Annotated[str, AfterValidator(plugin_name)]


class OwnNetworks(Section):
    """Your own modules, each as `module:attribute`; see [deep.md](deep.md#your-own-networks)."""

    generator: Function = Field(description="`generator(noise_dim, data_dim)`, from (B, k) to (B, d).")
    discriminator: Function = Field(description="`discriminator(data_dim)`, from (B, d) to a score (B, 1).")
    auxiliary: Function | None = Field(
        None, description="`auxiliary(data_dim, heads)`, for `infogan`. Default: a small perceptron."
    )


def form_of(given: Any) -> str:
    """A tag in brackets is left out of an error's key."""
    return "(mapping)" if isinstance(given, dict | OwnNetworks) else "(name)"


Networks = Annotated[
    Annotated[Literal["two_layer", "mlp", "conv"], AnyCase, Tag("(name)")]
    | Annotated[OwnNetworks, Tag("(mapping)")],
    Discriminator(form_of),
]


class DeepTraining(Section):
    """How deep networks are trained and measured."""

    steps: Annotated[int, Field(ge=1, le=10**7), Whole] = Field(
        Training.steps, description="Updates of each network."
    )
    batch_size: Annotated[int, Field(ge=2, le=2**14), Whole] = Field(
        Training.batch_size, description="Points drawn from each sample, with replacement, for an update."
    )
    learning_rate: Annotated[float, Field(gt=0, le=10)] = Field(
        Training.learning_rate,
        description="The generator's initial learning rate, which a cosine takes to 0. The "
        "discriminator's is eight times as large.",
    )
    critic_steps: Annotated[int, Field(ge=1, le=10**6), Whole] = Field(
        Training.critic_steps, description="Updates of each fresh critic."
    )
