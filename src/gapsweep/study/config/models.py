"""The config's models. docs/config.md is generated from them."""

import math
import re
import unicodedata
from contextlib import suppress
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from gapsweep.audit.formulas.checking import check_formula
from gapsweep.audit.options import Constants, Counting, Side, UserBound
from gapsweep.audit.rulebooks import rulebook_for
from gapsweep.audit.targets import KNOWN_TARGETS
from gapsweep.core.deep import OWN
from gapsweep.core.setting import Alternation, Setting
from gapsweep.definitions import Codes
from gapsweep.study import limits
from gapsweep.study.config.axes import Grid
from gapsweep.study.config.fields import AnyCase, Section, Whole, as_word
from gapsweep.study.config.networks import DeepTraining, Networks, OwnNetworks
from gapsweep.study.data.options import Data

NAME_PATTERN = r"\w[\w.-]{0,79}"


def class_count(count: int) -> int:
    if count == 1:
        raise ValueError("a code with one class says nothing; use 2 or more, or 0 for none")
    return count


def safe_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    if not re.fullmatch(NAME_PATTERN, name):
        raise ValueError(
            "it names a folder, so use up to 80 letters, digits, '_', '-' and '.', "
            "starting with a letter or digit"
        )
    return name


def known_target(target: str) -> str:
    if target not in KNOWN_TARGETS:
        raise ValueError(f"use one of {', '.join(KNOWN_TARGETS)}")
    return target


def valid_formula(formula: str) -> str:
    check_formula(formula)
    return formula


def cardinality(given: Any) -> Any:
    if as_word(given) in get_args(Counting):
        return as_word(given)
    with suppress(TypeError, ValueError, OverflowError):
        if 1 <= float(given) < math.inf:
            return float(given)
    raise ValueError(f"use a number that is 1 or more, {' or '.join(get_args(Counting))}")


Cardinality = Annotated[float | Counting, BeforeValidator(cardinality)]


NoiseDim = Annotated[int, Field(ge=1, le=limits.NOISE_DIM), Whole]
USUAL_NOISE_DIM, USUAL_DEEP_NOISE_DIM = 4, 8


class Population(Data):
    """One of several populations, with the keys of `data`."""

    noise_dim: NoiseDim | None = Field(None, description="Its own, in place of the study's.")


class LatentCodes(Section):
    """InfoGAN's codes, which every objective's generator takes beside the noise.

    Without any, `infogan` takes the last noise coordinate as a continuous code.
    """

    categorical: Annotated[int, Field(ge=0, le=limits.CLASSES), Whole, AfterValidator(class_count)] = Field(
        Codes.categorical, description="The classes of a one-hot code, or 0 for none."
    )
    continuous: Annotated[int, Field(ge=0, le=limits.CONTINUOUS_CODES), Whole] = Field(
        Codes.continuous, description="The number of codes that are uniform on [0, 1]."
    )
    sd: Annotated[float, Field(ge=0.01, le=100)] = Field(
        Codes.sd,
        description="ω, the standard deviation of the auxiliary network's guess at a continuous code.",
    )


class Adam(Section):
    """The settings of `trainer: alternating`."""

    steps: Annotated[int, Field(ge=1, le=10**7), Whole] = Field(
        Alternation.steps, description="Updates of each network."
    )
    batch_size: Annotated[int, Field(ge=1, le=2**16), Whole] = Field(
        Alternation.batch_size, description="Points drawn from each sample, with replacement, for an update."
    )
    learning_rate: Annotated[float, Field(gt=0, le=10)] = Field(
        Alternation.learning_rate, description="Adam's initial learning rate, which a cosine takes to 0."
    )


class Bound(Section):
    """A bound of your own, audited like the others."""

    target: Annotated[str, AfterValidator(known_target), AnyCase] = Field(
        description=f"What it bounds: {', '.join(f'`{name}`' for name in KNOWN_TARGETS)}."
    )
    formula: Annotated[str, AfterValidator(valid_formula)] = Field(
        description="The right side, in the notation of [audit.md](audit.md)."
    )
    side: Annotated[Side, AnyCase] = Field(
        UserBound.side,
        description="Whether the formula is above the target, below it, or above its magnitude.",
    )
    level: Annotated[float, Field(gt=0, le=1)] | None = Field(
        None, description="The probability with which it is claimed. Default: 1 − δ."
    )


class FreeConstants(Section):
    """The constants that the paper's bounds leave free."""

    C: Annotated[float, Field(ge=0)] = Field(Constants.C, description="The paper's constant C.")
    C1: Annotated[float, Field(ge=0)] = Field(Constants.C1, description="The paper's constant C₁.")
    card_d: Cardinality = Field(Constants.card_d, description="The size of 𝒟, or a way of counting it.")
    card_g: Cardinality = Field(Constants.card_g, description="The size of 𝒢, or a way of counting it.")


def family_of(networks: str | OwnNetworks) -> str:
    return networks if isinstance(networks, str) else OWN


class Config(Section):
    """A study. Every key has a default."""

    name: Annotated[str, AfterValidator(safe_name)] = Field(
        "study", description="Names the folders under `results/` and `reports/`. Default: the file's stem."
    )
    seed: Annotated[int, Field(ge=0, lt=2**64), Whole] = Field(0, description="Fixes every sample and start.")
    data: Data = Field(Data.model_validate({}), description="The population.")
    populations: (
        Annotated[
            dict[Annotated[str, AfterValidator(safe_name)], Population],
            Field(min_length=1, max_length=limits.POPULATIONS),
        ]
        | None
    ) = Field(
        None,
        description="Several populations by name, in place of `data`. Each takes the keys of `data`, and may "
        "have its own `noise_dim`; see [comparing.md](comparing.md).",
    )
    networks: Networks = Field(
        "two_layer", description="The paper's networks, or [deep ones](deep.md): built in, or your own."
    )
    training: DeepTraining = Field(DeepTraining.model_validate({}), description="For deep networks.")
    noise_dim: NoiseDim | None = Field(
        None,
        description="The noise's dimension, without the codes. Default: the dimension of the data, or of the "
        f"first population, at most {USUAL_NOISE_DIM}, or {USUAL_DEEP_NOISE_DIM} for deep networks.",
    )
    codes: LatentCodes = Field(LatentCodes.model_validate({}), description="InfoGAN's codes.")
    replicates: Annotated[int, Field(ge=1, le=limits.REPLICATES), Whole] = Field(
        16, description="Independent samples per cell."
    )
    first_replicate: Annotated[int, Field(ge=0, le=10**9), Whole] = Field(
        0, description="The index of the first, so that a co-author can run others and `gapsweep merge` them."
    )
    delta: Annotated[float, Field(gt=0, lt=1)] = Field(
        0.05, description="δ, the probability with which a bound may fail."
    )
    grid: Grid = Field(Grid.model_validate({}), description="The axes of the sweep.", validate_default=True)
    bounds: Annotated[
        dict[Annotated[str, Field(min_length=1, max_length=80)], Bound], Field(max_length=100)
    ] = Field({}, description="Your own bounds, by name.")
    constants: FreeConstants = Field(
        FreeConstants.model_validate({}), description="The free constants of the paper's bounds."
    )
    trainer: Annotated[Literal["accurate", "alternating"], AnyCase] = Field(
        "accurate",
        description="`alternating` adds fits of (8) by minibatch Adam, judged against the accurate ones.",
    )
    alternating: Adam = Field(Adam.model_validate({}), description="The settings of minibatch Adam.")
    effort: Annotated[int, Field(ge=1, le=100), Whole] = Field(
        1,
        description="Multiplies the work that a fit may get. Raising it carries on the unresolved cells.",
    )
    precision: Annotated[float, Field(ge=1e-4, le=1)] = Field(
        Setting.precision,
        description="A fit works until its gap's error is within this share of the gap's size, or its "
        "`effort` is spent. Lowering it carries on the cells that fall short.",
    )
    device: Annotated[Literal["auto", "cpu", "cuda"], AnyCase] = Field(
        "auto",
        description="`auto` gives a GPU to the jobs that gain from one; `cuda` needs one for every job.",
    )
    job_minutes: Annotated[float, Field(gt=0, le=7 * 24 * 60)] | None = Field(
        None,
        description="The work per job, in estimated minutes of one CPU core. "
        "Default: enough jobs to keep every core or cluster slot busy, of at most 30 minutes each.",
    )

    @field_validator("grid")
    @classmethod
    def suit_grid(cls, grid: Grid, info: ValidationInfo) -> Grid:
        return grid.suited_to(family_of(info.data["networks"])) if "networks" in info.data else grid

    @property
    def family(self) -> str:
        return family_of(self.networks)

    @property
    def deep(self) -> bool:
        return self.networks != "two_layer"

    @property
    def replicate_indices(self) -> range:
        return range(self.first_replicate, self.first_replicate + self.replicates)

    @property
    def fits(self) -> int:
        """Fits of (8), by each trainer, and of (9). Deep networks are also trained on the population."""
        grid, trainers = self.grid, 2 if self.trainer == "alternating" else 1
        each = len(grid.n) * (trainers * len(grid.m) + 1) + self.deep
        return len(self.populations or [self.data]) * grid.populations * each * self.replicates

    def usual_noise_dim(self, data_dim: int) -> int:
        return min(data_dim, USUAL_DEEP_NOISE_DIM if self.deep else USUAL_NOISE_DIM)

    def of_population(self, name: str) -> Config:
        """The config of a study of this population alone."""
        assert self.populations
        own = self.populations[name]
        data = Data.model_validate(own.model_dump(exclude={"noise_dim"}, exclude_none=True))
        changes = {"data": data, "populations": None, "noise_dim": own.noise_dim or self.noise_dim}
        return self.model_copy(update=changes)

    @model_validator(mode="after")
    def check_populations(self) -> Self:
        if self.populations and self.data != Data.model_validate({}):
            raise ValueError("`populations` takes the place of `data`; move the data there, under a name")
        if self.populations and len(set(map(str.casefold, self.populations))) < len(self.populations):
            raise ValueError("two populations' names differ only in letter case, and each names a folder")
        return self

    @model_validator(mode="after")
    def check_networks(self) -> Self:
        if not self.deep and self.training != DeepTraining.model_validate({}):
            raise ValueError("`training` is for deep networks; add `networks: mlp`, or remove it")
        for key in ("trainer", "effort", "precision") if self.deep else ():
            if getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"`{key}` is for two-layer networks; deep ones take `training`")
        return self

    @model_validator(mode="after")
    def check_trainer(self) -> Self:
        if self.alternating != Adam.model_validate({}) and "trainer" not in self.model_fields_set:
            raise ValueError("the settings under `alternating` have no effect; add `trainer: alternating`")
        return self

    @model_validator(mode="after")
    def check_size(self) -> Self:
        cells = self.grid.cells * len(self.populations or [self.data])
        if cells > limits.CELLS:
            raise ValueError(
                f"the grid has {cells:,} cells and the limit is {limits.CELLS:,}; shorten an axis"
            )
        if self.fits > limits.FITS:
            raise ValueError(
                f"the study has {self.fits:,} fits and the limit is {limits.FITS:,}; "
                "shorten an axis of the grid or lower replicates"
            )
        return self

    @property
    def user_bounds(self) -> dict[str, UserBound]:
        return {name: UserBound(**bound.model_dump()) for name, bound in self.bounds.items()}

    @model_validator(mode="after")
    def check_bound_names(self) -> Self:
        rulebook_for(self.family).claims_with(self.user_bounds)
        return self

    def as_json(self) -> str:
        return self.model_dump_json(exclude_none=True, exclude={"data"} if self.populations else None)
