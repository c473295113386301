"""Reading a config from YAML, with a message for each mistake."""

import difflib
import re
import reprlib
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from gapsweep.errors import InputError
from gapsweep.study import limits
from gapsweep.study.config.fields import Section, folded
from gapsweep.study.config.models import Config

MISTAKES_SHOWN = 10


def load_config(files: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Config:
    """The study in these files, later ones and then `overrides` laid over earlier ones."""
    given: dict[Any, Any] = {}
    for layer in (*map(read_yaml, files), overrides or {}):
        given = merged(given, layer)
    if not any(folded(key) == "name" and value is not None for key, value in given.items()):
        given = {key: value for key, value in given.items() if folded(key) != "name"}
        given["name"] = re.sub(r"[^\w.-]+", "-", files[-1].stem).strip(".-")[:80] or "study"
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        mistakes = "".join(f"\n  {explain(mistake)}" for mistake in error.errors()[:MISTAKES_SHOWN])
        raise InputError(f"{files[-1]}:{mistakes}") from None


def merged(base: Mapping[Any, Any], layer: Mapping[Any, Any]) -> dict[Any, Any]:
    result = dict(base)
    for key, value in layer.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if nested else value
    return result


class AsTyped(SafeConstructor):
    """Keeps a scalar's spelling, as in `name: 007`. The config's models know which ones are numbers."""


for kind in ("int", "float", "bool", "timestamp"):
    AsTyped.add_constructor(f"tag:yaml.org,2002:{kind}", SafeConstructor.construct_scalar)


def load_documents(text: bytes | str) -> list[Any]:
    @cache
    def size(node: Node) -> int:
        inner = chain.from_iterable(node.value) if isinstance(node, MappingNode) else node.value
        return 1 if isinstance(node, ScalarNode) else 1 + sum(map(size, inner))

    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = AsTyped
    with warnings.catch_warnings(action="ignore"):
        nodes = list(yaml.compose_all(text))
        if sum(map(size, nodes)) > limits.CONFIG_BYTES:
            raise ValueError(f"its aliases expand to over {limits.CONFIG_BYTES:,} values")
        return [found for found in map(yaml.constructor.construct_document, nodes) if found is not None]


def parse_overrides(entries: Sequence[str]) -> dict[str, Any]:
    """From what follows `--config`, such as seed=1, grid.n=32 or "grid={n: [16, 32]}"."""
    overrides: dict[str, Any] = {}
    for entry in entries:
        key, equals, text = entry.partition("=")
        try:
            [value] = (load_documents(text) or [None]) if key and equals else []
        except YAMLError, ValueError, TypeError, RecursionError:
            raise InputError(
                f"--config {entry}: write KEY=VALUE, as in seed=1 or grid.n=[16,32], and name the config "
                "before --config"
            ) from None
        for part in reversed(key.split(".")):
            value = {part: value}
        overrides = merged(overrides, value)
    return overrides


def read_yaml(path: Path) -> dict[Any, Any]:
    """YAML 1.2, in which 1e3 is a number, `no` is text and a repeated key is an error."""
    if not path.is_file():
        raise InputError(f"there is no config file {path}; `gapsweep init` writes one")
    if path.stat().st_size > limits.CONFIG_BYTES:
        raise InputError(f"{path} is over {limits.CONFIG_BYTES:,} bytes, too large to be a config")
    text = path.read_bytes().replace("\N{NO-BREAK SPACE}".encode(), b" ")  # as pasted from a web page
    try:
        documents = load_documents(text)
    except DuplicateKeyError as error:
        line = error.problem_mark.line + 1
        key = str(error.problem).split('"')[1]
        raise InputError(f"{path}, line {line}: duplicate key {key!r}; keep one") from None
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise InputError(
            f"{path}{place} is not valid YAML: {problem}. "
            "Save it as UTF-8, indent with spaces and close brackets"
        ) from None
    if not documents:
        raise InputError(f"{path} is empty; `gapsweep init` writes a config to start from")
    if len(documents) > 1 or not isinstance(documents[0], dict):
        raise InputError(f"{path} must hold one set of `key: value` lines; `gapsweep init` writes an example")
    return documents[0]


def explain(mistake: ErrorDetails) -> str:
    """The key, the value and the remedy."""
    key = ".".join(str(part) for part in mistake["loc"] if not re.fullmatch(r"\d+|\(\w+\)|\[key]", str(part)))
    value = reprlib.repr(mistake["input"])
    value = re.sub(r"'([-+.\d][-+.\de]*)'", r"\1", value)  # a number, as it was typed
    if mistake["type"] == "extra_forbidden":
        return f"{key}: {value}: unknown key; {suggestion(mistake['loc'])}"
    if mistake["type"] == "missing":
        return f"{key} is missing; add it"
    if mistake["type"] in ("model_type", "dict_type"):
        return f"{key}: {value}: write `key: value` lines indented beneath it"
    if mistake["type"] in ("int_parsing", "float_parsing"):
        number = "a whole number" if mistake["type"] == "int_parsing" else "a number"
        return f"{key}: {value}: write {number}" + ", or a list such as [1, 2]" * key.startswith("grid.")
    remedy = mistake["msg"].removeprefix("Value error, ").replace("Input should be", "use a value that is")
    return f"{key}: {value}: {remedy}" if key else remedy


def sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from sections_in(argument)


def suggestion(location: Sequence[str | int]) -> str:
    section: type[Section] = Config
    for part in location[:-1]:
        if field := section.model_fields.get(str(part)):
            section = next(sections_in(field.annotation), section)
    typed = folded(location[-1]).replace("lambda", "lam")
    homes = {"the top level": Config} | {
        f"`{name}:`": inner
        for name, field in Config.model_fields.items()
        for inner in sections_in(field.annotation)
    }
    homes.pop("`populations:`")  # Its keys are those of `data`.
    if places := [home for home, inner in homes.items() if typed in map(folded, inner.model_fields)]:
        return f"it belongs under {' or '.join(places)}"
    if close := difflib.get_close_matches(typed, section.model_fields, 1):
        return f"did you mean {close[0]}?"
    return f"use {', '.join(section.model_fields)}"
