"""The config reference, generated from the models. `make docs` writes it."""

import json
from pathlib import Path
from typing import Any

from gapsweep.study import limits
from gapsweep.study.config.models import Config

HEADINGS = {
    "Data": "`data`",
    "Component": "`data.components`",
    "Grid": "`grid`",
    "LatentCodes": "`codes`",
    "Adam": "`alternating`",
    "OwnNetworks": "`networks`",
    "DeepTraining": "`training`",
    "Bound": "`bounds.NAME`",
    "FreeConstants": "`constants`",
}
TYPE_WORDS = {"integer": "whole number", "number": "number", "string": "text", "boolean": "`true` or `false`"}
COMPARISONS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
LIMITS = {
    "Fits in a study": limits.FITS,
    "Cells in the grid": limits.CELLS,
    "Values on one axis": limits.AXIS_VALUES,
    "Numbers in one sample, n·d or m·d": limits.SAMPLE_VALUES,
    "Dimension of the data, and columns in a file": limits.DATA_DIM,
    "Numbers in `sweep.nc`": limits.STORED_VALUES,
    "Bytes in a data file": limits.DATA_BYTES,
    "Bytes in a config": limits.CONFIG_BYTES,
}


def accepted(schema: dict[str, Any]) -> str:
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return ", or ".join(accepted(option) for option in options if option.get("type") != "null")
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    if "$ref" in schema or schema["type"] == "object":
        return "see below"
    if schema["type"] == "array":
        return f"list: {accepted(schema['items'])}"
    bounds = " and ".join(f"{sign} {schema[key]:,}" for key, sign in COMPARISONS.items() if key in schema)
    return f"{TYPE_WORDS[schema['type']]} {bounds}".strip()


def table(section: dict[str, Any]) -> str:
    lines = ["| Key | Takes | Default | Meaning |", "|---|---|---|---|"]
    for key, field in section["properties"].items():
        default = field.get("default")
        plain = (
            default is not None and not isinstance(default, dict) and "Default:" not in field["description"]
        )
        shown = (
            f"`{json.dumps(default)}`".replace('"', "") if plain else "required" * ("default" not in field)
        )
        lines.append(f"| `{key}` | {accepted(field)} | {shown} | {field['description']} |")
    return "\n".join(lines)


def generated() -> dict[Path, str]:
    """Each generated file, by its path in the checkout."""
    schema = Config.model_json_schema()
    sections = [
        f"## {heading}\n\n{schema['$defs'][name]['description']}\n\n{table(schema['$defs'][name])}"
        for name, heading in HEADINGS.items()
    ]
    page = [
        "# Config reference",
        "<!-- Generated from the config models by `make docs`. -->",
        "A study is one YAML file; `gapsweep init` writes a commented one and `gapsweep check` checks it.\n"
        "Your file is the whole study: nothing from `config/config.yaml` lies beneath it.\n"
        "Keys are read in any letter case, one value stands for a list of one, and `1e3` is a number.\n"
        "[data.md](data.md) says how tables are read.",
        f"## Top level\n\n{table(schema)}",
        *sections,
        "## Limits\n\nA study beyond one of these is refused before any job starts.\n\n"
        "| What | At most |\n|---|---|\n"
        + "\n".join(f"| {what} | {limit:,} |" for what, limit in LIMITS.items()),
    ]
    return {Path("docs/config.md"): "\n\n".join(page) + "\n"}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
