"""What was run, on what data, with which versions and at what cost."""

import json

from gapsweep.report import wording
from gapsweep.report.analysis.results import GRID_AXES, Results
from gapsweep.report.markup import literal

COLUMNS_NAMED = 16
CHANNELS = {1: "grey", 3: "RGB", 4: "RGBA"}


def fits(study: Results) -> int:
    return int(study.data.gap_nm.count() + study.data.gap_n.count())


def duration(seconds: float) -> str:
    unit, length = (
        ("hours", 3600) if seconds >= 7200 else ("minutes", 60) if seconds >= 120 else ("seconds", 1)
    )
    return f"{wording.number(seconds / length)} {unit}"


def headline(study: Results) -> str:
    cells = wording.count(study.finished.size, "cell")
    return (
        f"{literal(study.data.attrs['data_description']).rstrip('.')}. {wording.count(fits(study), 'fit')} "
        f"over {cells}, with {wording.count(study.replicates, 'replicate')}."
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
        entries["Width $H$" if axis == "width" else name] = "; ".join(map(wording.coordinate, values))
    entries["Objective"] = "; ".join(objective.label for objective in study.objectives.values())
    if study.alternates and (adam := (study.stored_json("config") or {}).get("alternating")):
        entries["Alternating Adam"] = literal(", ".join(f"{key} {value}" for key, value in adam.items()))
    entries["Replicates"] = f"{study.replicates:,}"
    entries[r"$\delta$"] = f"{attrs['delta']:g}"
    entries["Cost"] = f"{duration(attrs['cpu_seconds'])} of processor time in the fits and searches"
    versions = study.stored_json("versions") or {}
    entries["Versions"] = ", ".join(literal(f"{name} {version}") for name, version in versions.items())
    entries["Data hash"] = literal(attrs.get("data_hash", ""))
    return {name: text for name, text in entries.items() if text}


def config(study: Results) -> str:
    """The resolved config, a key a line. It is JSON, and so also YAML that gapsweep reads."""
    stored = study.stored_json("config") or {}
    lines = [f"  {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in stored.items()]
    return "{\n" + ",\n".join(lines) + "\n}"
