"""The config's `data` section."""

import codecs
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from gapsweep.core.plugins.loading import plugin_name
from gapsweep.study import limits
from gapsweep.study.config.fields import AnyCase, OneOrMore, Section, Whole
from gapsweep.study.data.numbers import tidied

Shapes = Annotated[
    list[Annotated[float, Field(ge=1e-2, le=10**6)]],
    Field(min_length=1, max_length=limits.DATA_DIM),
    OneOrMore,
]
PLAIN_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?inf"
DEFAULT_BETA = {"a": 2, "b": 5}
KEYS_OF_SOURCE = {
    "beta": {"distribution", "dim", "a", "b"},
    "uniform": {"distribution", "dim"},
    "coin": {"distribution", "dim"},
    "ring": {"distribution"},
    "mixture": {"distribution", "dim", "components"},
    "dataset": {"dataset", "columns", "ignore", "shape", "public"},
    "file": {"file", "columns", "ignore", "missing", "public", "images", "shape"}
    | {"sheet", "header", "separator", "decimal", "encoding"},
    "sampler": {"sampler", "rows", "columns", "ignore", "public", "images", "shape"},
}


def known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError("name an encoding such as utf-8, cp1252 or utf-16") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def one_character(separator: str) -> str:
    separator = separator.replace("\\t", "\t")
    separator = separator.strip(" ") or separator[:1]
    if len(separator) != 1 or separator in '"\r\n':
        raise ValueError('use one character, such as ";", "\\t" or " "')
    return separator


def is_image_shape(shape: Sequence[int]) -> bool:
    return len(shape) == 2 or (len(shape) == 3 and shape[2] in (1, 3, 4))


def image_shape(shape: list[int]) -> list[int]:
    if not is_image_shape(shape):
        raise ValueError("write [height, width], or [height, width, channels] with 1, 3 or 4 channels")
    return shape


class Component(Section):
    """One part of a mixture: independent Beta(a, b) coordinates."""

    weight: Annotated[float, Field(gt=0, le=10**9)] = Field(1, description="Its relative weight.")
    a: Shapes = Field(description="A number, or one per coordinate.")
    b: Shapes = Field(description="A number, or one per coordinate.")


class Data(Section):
    """The population: one of `distribution`, `dataset`, `file` and `sampler`."""

    distribution: Annotated[Literal["beta", "uniform", "mixture", "ring", "coin"], AnyCase] | None = Field(
        None,
        description="A law on the unit cube; `ring` is eight Gaussians on a circle in the plane, and "
        f"`coin` is a fair bit in each of at most {limits.COIN_DIM} coordinates. "
        "Without any source, the data are Beta(2, 5).",
    )
    dim: Annotated[int, Field(ge=1, le=limits.DATA_DIM), Whole] | None = Field(
        None, description="The distribution's dimension d. Default: the length of `a` and `b`."
    )
    a: Shapes | None = Field(None, description="For `beta`: a number, or one per coordinate. Default: 2.")
    b: Shapes | None = Field(None, description="For `beta`: a number, or one per coordinate. Default: 5.")
    components: Annotated[list[Component], Field(min_length=1, max_length=100)] | None = Field(
        None, description="For `mixture`: its parts."
    )
    dataset: Annotated[Literal["iris", "wine", "digits"], AnyCase] | None = Field(
        None, description="A dataset bundled with scikit-learn."
    )
    file: Annotated[str, Field(min_length=1)] | None = Field(
        None,
        description="A table as text, which may be gzipped, or as `.xlsx`, Parquet, `.npy` or `.npz`, "
        "beside the config or in the working folder.",
    )
    sampler: Annotated[str, AfterValidator(plugin_name)] | None = Field(
        None, description="A function of your own, as `module:attribute`; see [extending.md](extending.md)."
    )
    rows: Annotated[int, Field(ge=2, le=limits.SAMPLE_SIZE), Whole] | None = Field(
        None,
        description="For `sampler`: the points drawn once to be the population. "
        "Default: 65,536 in one dimension, and 16,384 in more.",
    )
    columns: Annotated[list[str], Field(min_length=1, max_length=limits.DATA_DIM), OneOrMore] | None = Field(
        None,
        description="The columns to use, by name or by position from 0. "
        "Default: every numeric column that varies.",
    )
    ignore: Annotated[list[str], Field(max_length=limits.DATA_DIM), OneOrMore] | None = Field(
        None, description="Columns to leave out, such as a label, named in the same way."
    )
    missing: Annotated[list[str], Field(max_length=100), OneOrMore] | None = Field(
        None,
        description="Numbers or words that stand for a missing value, such as `[-999]`. "
        "`[]` says that every value is real.",
    )
    public: bool | None = Field(
        None,
        description="Whether `sweep.nc` and the report may show single rows. "
        "Default: false for a `file` or a `sampler`.",
    )
    sheet: str | None = Field(
        None, description="The worksheet of an `.xlsx`, or the array of an `.npz`, if it has several."
    )
    header: bool | None = Field(None, description="Whether the table names its columns. Default: detected.")
    separator: Annotated[str, AfterValidator(one_character)] | None = Field(
        None, description="A text file's field separator. Default: detected."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="A text file's decimal mark. Needed only where a number like `1,234` is ambiguous."
    )
    encoding: Annotated[str, AfterValidator(known_encoding)] | None = Field(
        None, description="A text file's encoding, such as `cp1251`. Default: UTF-8, UTF-16 or Windows-1252."
    )
    images: bool | None = Field(
        None,
        description="Whether rows are images, which share one scale and keep constant pixels. "
        "Default: true with `shape`, or for an array with three or more axes.",
    )
    shape: (
        Annotated[list[Annotated[int, Field(ge=1), Whole]], OneOrMore, AfterValidator(image_shape)] | None
    ) = Field(
        None,
        description="An image's `[height, width]` or `[height, width, channels]`, for the report's grids of "
        "samples. Default: that of `digits`, or of an array's rows.",
    )

    @model_validator(mode="before")
    @classmethod
    def check_is_mapping(cls, given: Any) -> Any:
        if isinstance(given, str):
            raise ValueError("say what it is: {file: my.csv}, {dataset: iris} or {distribution: uniform}")
        return given

    @property
    def source(self) -> str:
        named = (key for key in ("dataset", "file", "sampler") if getattr(self, key))
        return self.distribution or next(named, "beta")

    @property
    def is_public(self) -> bool:
        return not (self.file or self.sampler) if self.public is None else self.public

    @property
    def missing_numbers(self) -> list[float]:
        return [float(tidied(code)) for code in self.missing or () if code not in self.missing_words]

    @property
    def missing_words(self) -> set[str]:
        return {code for code in self.missing or () if not re.fullmatch(PLAIN_NUMBER, tidied(code))}

    @property
    def parts(self) -> list[Component]:
        """A distribution as a mixture."""
        if self.source == "uniform":
            return [Component.model_validate({"a": 1, "b": 1})]
        beta = DEFAULT_BETA | self.model_dump(include={"a", "b"}, exclude_none=True)
        return self.components or [Component.model_validate(beta)]

    @property
    def distribution_dim(self) -> int:
        return self.dim or max(len(shapes) for part in self.parts for shapes in (part.a, part.b))

    @model_validator(mode="after")
    def check_keys_agree(self) -> Self:
        if stray := sorted(
            self.model_fields_set.intersection(Data.model_fields) - KEYS_OF_SOURCE[self.source]
        ):
            raise ValueError(
                f"`{stray[0]}` does not go with `{self.source}`, "
                f"which takes {', '.join(sorted(KEYS_OF_SOURCE[self.source]))}; remove it"
            )
        if self.source == "mixture" and not self.components:
            raise ValueError("a mixture needs components: [{weight: 1, a: 2, b: 8}, {weight: 1, a: 8, b: 2}]")
        if self.shape and self.images is False:
            raise ValueError("`shape` is for images; remove it or `images: false`")
        dim = self.distribution_dim
        if self.source == "coin" and dim > limits.COIN_DIM:
            raise ValueError(f"`coin` lists every outcome, so use a dim of at most {limits.COIN_DIM}")
        if any(len(shapes) not in (1, dim) for part in self.parts for shapes in (part.a, part.b)):
            raise ValueError(f"give `a` and `b` one number each, or {dim}, one per coordinate")
        return self
