"""What was run, on what data, with which versions and at what cost."""

import io
import json
import shlex

from ruamel.yaml import YAML

from gapsweep.report import wording
from gapsweep.report.analysis.results import GRID_AXES, Results
from gapsweep.report.analysis.selection import example_cell
from gapsweep.report.markup import literal

COLUMNS_NAMED = 16
CHANNELS = {1: "grey", 3: "RGB", 4: "RGBA"}


def duration(seconds: float) -> str:
    unit, length = (
        ("hours", 3600) if seconds >= 7200 else ("minutes", 60) if seconds >= 120 else ("seconds", 1)
    )
    return f"{wording.number(seconds / length)} {unit}"


def introduction(study: Results) -> str:
    """What was measured, for a reader who has seen neither the paper nor the docs."""
    varied = {
        "activation": "activations",
        "objective": "objectives",
        "width": "widths",
        "V": "weight budgets $V$",
    }
    varied |= {
        "lam": r"regulariser weights $\lambda$",
        "n": "data sample sizes $n$",
        "m": "noise sample sizes $m$",
    }
    axes = [f"{len(study.values(axis))} {words}" for axis, words in varied.items() if study.varies(axis)]
    data = literal(study.data.attrs["data_description"]).rstrip(".")
    return (
        "This study measures the generalization gap of a small GAN: how far the best value of its training "
        "objective on a random sample lies from that on the whole population. It then tests the bounds on "
        f"that gap which the paper by Hasan and Muia claims. The data are {data[0].lower()}{data[1:]}."
        + f" The study covers {wording.listed(axes)}."
        * bool(axes)
    )


def paragraphs(study: Results) -> list[str]:
    general = (
        "Each replicate draws fresh samples, which all settings share, so comparisons between "
        "settings are paired. A stored value is the objective at the stored weights and comes with a "
        "proved bracket; verdicts rest on the brackets. Rates rest on the solver's estimated error, "
        "and a cell is resolved when its rms is over ten times the median of that error. Deviations "
        "and complexities are suprema attained by search, so they can only be too low."
    )
    other_objectives = (
        "For (7) one neuron is a best discriminator. Every other objective needs a whole network, and"
        " its Frank-Wolfe gap is part of the solver's error. That gap bounds how far the inner "
        "maximum is off only where the objective is concave in the network, which (5) and (6) are "
        "not. The generator's mean is that of its stored quantiles."
    )
    return [general] + [other_objectives] * (not study.only_linear)


def headline(study: Results) -> str:
    both, data_only = (int(study.data[name].count()) for name in ("gap_nm", "gap_n"))
    product = f"{wording.count(study.finished.size, 'cell')} × {wording.count(study.replicates, 'replicate')}"
    share = f"{both:,} of " * (both < study.data.gap_nm.size) + wording.count(study.data.gap_nm.size, "fit")
    seed = (study.stored_json("config") or {}).get("seed", 0)
    return (
        f"{product}: {share} on both samples, and {data_only:,} more on the data sample alone. Seed {seed}."
    )


def select_command(study: Results) -> str:
    """One that runs as it stands, from the folder in which the study ran."""
    cell = example_cell(study, study.models[0])
    words = (
        f"{axis}={value if isinstance(value, str) else format(value, '.12g')}" for axis, value in cell.items()
    )
    attrs = study.data.attrs
    population = [f"population={attrs['population']}"] if "population" in attrs else []
    return shlex.join(
        ["gapsweep", "report", f"results/{attrs['name']}/sweep.nc", "--select", *population, *words]
    )


def codes(study: Results) -> str:
    stored = study.stored_json("codes") or {}
    kinds = []
    if stored.get("categorical"):
        kinds.append(f"one categorical with {stored['categorical']} classes")
    if stored.get("continuous"):
        kinds.append(f"{stored['continuous']} continuous")
    if not kinds:
        return "the last noise coordinate, for infogan" if "infogan" in study.objectives else ""
    return f"{wording.listed(kinds)}, counted in $k$"


def facts(study: Results) -> dict[str, str]:
    attrs = study.data.attrs
    entries = {"Data": literal(attrs["data_description"])}
    if attrs.get("data_rows"):
        entries["Rows"] = (
            f"{int(attrs['data_rows']):,} used, {int(attrs.get('data_rows_dropped', 0)):,} dropped"
        )
    entries["Columns"] = wording.listed(map(literal, study.values("column")), COLUMNS_NAMED)
    if dropped := study.stored_json("data_columns_dropped"):
        entries["Columns dropped"] = "; ".join(literal(f"{name}: {why}") for name, why in dropped.items())
    entries["Dimensions"] = f"data $d$ = {attrs['data_dim']}, noise $k$ = {attrs['noise_dim']}"
    if study.image_shape:
        entries["Images"] = "{} × {}, ".format(*study.image_shape) + CHANNELS[study.image_shape[2]]
    entries["Codes"] = codes(study)
    for axis in (axis for axis in GRID_AXES if axis in study.data.coords):
        values = study.data[axis].to_numpy().ravel().tolist()
        name = f"${wording.SYMBOLS[axis]}$" if axis in wording.SYMBOLS else axis.capitalize()
        entries[{"width": "Width $H$", "depth": "Depth $L$"}.get(axis, name)] = "; ".join(
            map(wording.coordinate, values)
        )
    entries["Objective"] = "; ".join(objective.label for objective in study.objectives.values())
    if study.alternates and (adam := (study.stored_json("config") or {}).get("alternating")):
        entries["Alternating Adam"] = literal(", ".join(f"{key} {value}" for key, value in adam.items()))
    if attrs.get("networks", "two_layer") != "two_layer":
        stored = study.stored_json("config")
        own = stored["networks"]
        entries["Networks"] = literal(own if isinstance(own, str) else ", ".join(own.values()))
        entries["Training"] = literal(
            ", ".join(f"{key} {value}" for key, value in stored["training"].items())
        )
    first = study.values("replicate")[0]
    entries["Replicates"] = f"{study.replicates:,}" + f", from number {first:,}" * bool(first)
    entries[r"$\delta$"] = f"{attrs['delta']:g}"
    entries["Cost"] = f"{duration(attrs['cpu_seconds'])} of processor time in the fits and searches"
    versions = study.stored_json("versions") or {}
    entries["Versions"] = ", ".join(literal(f"{name} {version}") for name, version in versions.items())
    entries["Data hash"] = literal(attrs.get("data_hash", ""))
    return {name: text for name, text in entries.items() if text}


def config(stored: str) -> str:
    """With every default filled in, as YAML."""
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.dump(json.loads(stored), text)
    return text.getvalue()
