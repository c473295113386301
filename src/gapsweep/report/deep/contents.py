"""The figures, tables and prose of a deep study's page."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd
import xarray as xr

from gapsweep.definitions import PLACEBOS
from gapsweep.report import wording
from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.directions import sign_errors
from gapsweep.report.analysis.results import Model, pick, tidy
from gapsweep.report.contents import PerModel, Slot, Tables, for_each_model
from gapsweep.report.deep import curves, samples
from gapsweep.report.deep.findings import findings
from gapsweep.report.deep.results import DeepResults
from gapsweep.report.figures.slack import looseness_chart
from gapsweep.report.findings.summary import POINTS_SHOWN, Point, Summary
from gapsweep.report.markup import literal
from gapsweep.report.picture import Picture
from gapsweep.report.tables import ranking
from gapsweep.report.tables.results import daggered, heading
from gapsweep.report.tables.table import Table

FAMILIES = {"mlp": "multilayer perceptrons", "conv": "convolutional networks"}
ESTIMATES = [
    "No supremum over deep networks is exact. The held-out gap needs none, and is measured. The other gaps, "
    "the deviation and the complexities are estimates by fresh critics: a better critic may exist, and "
    "training need not find the best generator. A verdict that would need a proof is undecided."
]
METHOD = [
    "Each replicate draws fresh samples, which all settings share. The networks are trained on those samples "
    "alone, by Adam on each side in turn. The population is every row of a table, or else 16,384 fresh "
    "points, and 16,384 fresh points stand for the noise's law. A verdict on the held-out gap allows five "
    "standard errors for them."
]
QUOTED = {
    "held-out": "gap-n",
    "quality": "gap-n",
    "diverged": "gap-n",
    "memorisation": "gap-n",
    "estimates": "estimates",
}
"""The findings of the first screen, with the kind of figure that shows each."""


def figure_slots(study: DeepResults, claims: Sequence[JudgedClaim]) -> Iterator[Slot]:
    held_out = partial(curves.gap_chart, curves.HELD_OUT)
    per_model: PerModel = [
        ("convergence", "gap-n", partial(held_out, "n", study)),
        ("quality", "images", partial(samples.image_chart, study)),
        ("quality", "generated", partial(samples.point_chart, study)),
        ("codes", "codes", partial(samples.code_chart, study)),
        ("convergence", "gap-m", partial(held_out, "m", study)),
        ("convergence", "estimates", partial(curves.gap_chart, curves.ESTIMATES, "n", study)),
        ("convergence", "training", partial(curves.training_chart, study)),
        ("slack", "complexities", partial(curves.complexity_chart, study)),
        *(("effects", f"gap-{axis}", partial(held_out, axis, study)) for axis in ("V", "width", "depth")),
    ]
    yield from for_each_model(study.models, per_model)
    yield Slot("slack", "looseness", None, partial(looseness_chart, claims))


def cell_table(study: DeepResults, model: Model) -> Table:
    gaps, measures = ("held_out_gap", "fitted_gap", "gap_nm"), ("sliced_distance", "memorisation")
    stored = (name for name in (*measures, "code_accuracy", "code_explained") if name in study.data)
    columns = {name: study.mean(name).value for name in stored}
    for name in gaps:
        mean = study.mean(name)
        columns |= {name: mean.value, f"{name}_reach": mean.upper - mean.value}
        columns |= {
            f"{name}_resolved": study.summary(name).resolved,
            f"{PLACEBOS[name]}_rms": study.placebo(name),
        }
    columns |= {"learned_little": study.poor, "replicates": study.data.held_out_gap.count("replicate")}
    frame = tidy(pick(xr.Dataset(columns), model.selection))

    def gap(row: pd.Series, name: str) -> str:
        reach = f" ± {wording.number(row[f'{name}_reach'], 2)}" * bool(pd.notna(row[f"{name}_reach"]))
        return daggered(wording.number(row[name], 2) + reach, row[f"{name}_resolved"])

    rows = [
        [
            *(wording.coordinate(row[axis]) for axis in ("lam", "n", "m")),
            *(gap(row, name) for name in gaps),
            *(wording.number(row[name], 2) for name in measures),
        ]
        for _, row in frame.iterrows()
    ]
    header = [*map(heading, ("lam", "n", "m")), *(curves.LABELS[name] for name in (*gaps, *measures))]
    caption = (
        f"Means over the replicates, with 95% intervals for the gaps ({model.title}). A dagger marks a gap "
        "whose replicates are within five times its placebo, in rms, and are no result."
    )
    title, alignment = "The gaps and the quality in numbers", "r" * len(header)
    return Table(f"gaps-{model.slug}", title, caption, header, rows, alignment, frame)


def result_tables(study: DeepResults, claims: Sequence[JudgedClaim]) -> Tables:
    for model in study.models:
        yield "convergence", model, cell_table(study, model)
    yield (
        "slack",
        None,
        ranking.ranking_table(sign_errors(study, claims), claims, ranking.own_looseness(claims)),
    )


def missing(study: DeepResults) -> list[str]:
    awaited = {
        "fits": ("diverged", "diverged_n", "diverged_population"),
        "complexities": ("rademacher_d_sample", "rademacher_dg_sample"),
    }
    counts = {
        noun: sum(int(study.data[name].isnull().sum()) for name in names) for noun, names in awaited.items()
    }
    absent = [f"{count:,} of the {noun}" for noun, count in counts.items() if count]
    failures = list(map(literal, study.stored_json("failures")[:10]))
    return [f"There is no result yet for {wording.listed(absent)}."] * bool(absent) + failures


def prose(study: DeepResults, claims: Sequence[JudgedClaim], pictures: Sequence[Picture]) -> dict[str, Any]:
    found, attrs = findings(study, claims), study.data.attrs
    stems = {picture.kind: f"figure-{picture.stem}" for picture in reversed(pictures)}
    by_key = {finding.key: finding.sentences[0] for finding in found}
    points = [Point(by_key[key], stems.get(kind, "claims")) for key, kind in QUOTED.items() if key in by_key]
    data = literal(attrs["data_description"]).rstrip(".")
    private = [
        "The data are private, and a deep generator can copy its sample, so no generated point is shown."
    ]
    return {
        "introduction": (
            f"This study trains GANs made of {FAMILIES.get(attrs['networks'], 'its own networks')} on random "
            "samples, and measures how far their objective on those samples lies from that on the whole "
            f"population. The data are {data[0].lower()}{data[1:]}."
        ),
        "findings": found,
        "summary": Summary("gap-n", points[:POINTS_SHOWN]),
        "missing": missing(study),
        "estimates": ESTIMATES,
        "method": METHOD + private * (not attrs["data_public"]),
    }
