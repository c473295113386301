"""Building blocks of the config's models, which take values as people type them."""

import unicodedata
from typing import Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, TypeAdapter, model_validator


def folded(key: object) -> str:
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


class Section(BaseModel):
    """A mapping in the config. Keys are read in any letter case, and one left blank takes its default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def respell_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        spellings = {folded(name): name for name in cls.model_fields} | {"lambda": "lam", "λ": "lam"}
        typed: dict[str, Any] = {}
        for key in given:
            name = spellings.get(folded(key), "")
            name = name if name in cls.model_fields else str(key)
            if name in typed:
                raise ValueError(f"{typed[name]!r} and {key!r} are the same key; keep one")
            typed[name] = key
        return {
            n: given[key] for n, key in typed.items() if given[key] is not None or n not in cls.model_fields
        }


def without_exponent(value: Any) -> Any:
    """pydantic reads a whole number from "1000", but not from "1e3"."""
    return (
        TypeAdapter(float).validate_python(value)
        if isinstance(value, str) and "e" in value.lower()
        else value
    )


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def as_word(value: Any) -> Any:
    return unicodedata.normalize("NFKC", value).strip().lower() if isinstance(value, str) else value


Whole = BeforeValidator(without_exponent)
OneOrMore = BeforeValidator(as_list)
AnyCase = BeforeValidator(as_word)
Ascending = AfterValidator(lambda values: sorted({value + 0 for value in values}))  # -0.0 + 0 is 0.0
Distinct = AfterValidator(lambda values: list(dict.fromkeys(values)))
