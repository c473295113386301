"""The figures, tables and prose of a comparison."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gapsweep.report import method, wording
from gapsweep.report.analysis import directions
from gapsweep.report.analysis.claims import JudgedClaim, claim_ratios
from gapsweep.report.analysis.coverage import estimates
from gapsweep.report.analysis.results import Model, Results, pick, tidy
from gapsweep.report.comparison import figures
from gapsweep.report.comparison.populations import Populations
from gapsweep.report.contents import PerModel, Slot, Tables, for_each_model
from gapsweep.report.deep.contents import ESTIMATES
from gapsweep.report.drawing.series import claim_label
from gapsweep.report.findings.summary import Point, Summary
from gapsweep.report.markup import literal
from gapsweep.report.picture import Picture
from gapsweep.report.tables.ranking import ranking_table
from gapsweep.report.tables.results import daggered, heading
from gapsweep.report.tables.table import Table

UNPROVED = "For {}, the best discriminator is found by a search that cannot always prove that it is the best."
LOOSENESS_SHOWN = ("T4", "T1_n", "eq13", "N1_n")


def figure_slots(joint: Populations) -> Iterator[Slot]:
    kinds: PerModel = [
        ("populations", f"{kind}-{x}", partial(figures.across, plot, x, joint))
        for kind, plot in (("gap", figures.gap_plot(joint)), ("complexity", figures.COMPLEXITIES))
        for x in ("d", "population")
    ]
    yield from for_each_model(
        joint.models, [*kinds, ("convergence", "gap-n", partial(figures.against_n, joint))]
    )


def tabled_gap(joint: Populations) -> str:
    return "held_out_gap" if joint.deep else "gap_n"


def is_tabled(joint: Populations, claim: JudgedClaim) -> bool:
    named = claim.name in LOOSENESS_SHOWN or (claim.source == "user" and claim.side != "lower")
    return named and claim.target == tabled_gap(joint) and claim.ratios.size > 0


def population_table(joint: Populations, model: Model) -> Table:
    gap = tabled_gap(joint)
    selection, parts, titles = {**joint.shown, **model.selection, **joint.held}, [], {}
    for name, study in joint.studies.items():
        cells = study.summary(gap).rename(value="rms").broadcast_like(study.finished)
        for claim in joint.claims[name]:
            if is_tabled(joint, claim):
                titles[f"looseness_{claim.name}"] = claim.title.partition(" for ")[0].partition(" in ")[0]
                cells[f"looseness_{claim.name}"] = claim_ratios(study, claim)
        parts.append(tidy(pick(cells, selection)).assign(population=name, d=joint.dims[name]))
    frame = pd.concat(parts, ignore_index=True)
    frame["rms_times_root_n"] = frame.rms * np.sqrt(joint.held["n"])
    axes, ratios = [axis for axis in ("d", "V", "lam") if axis in frame], list(titles)[:4]
    rows = [
        [
            literal(row.population),
            *(wording.coordinate(row[axis]) for axis in axes),
            daggered(wording.number(row.rms_times_root_n), row.resolved),
            *(wording.number(row[column]) for column in ratios),
        ]
        for _, row in frame.iterrows()
    ]
    header = ["population", *map(heading, axes), r"rms $\times\sqrt{n}$", *map(titles.__getitem__, ratios)]
    caption = (
        f"The rms of {'the held-out gap' if joint.deep else 'gap (11)'} times $\\sqrt{{n}}$, and each bound "
        f"÷ measurement ({model.title}, {wording.setting(joint.held)}). The measurement is the size that the "
        r"gap stays within with probability $1-\delta$. A dagger marks an unresolved value, which is no "
        "result."
    )
    alignment = "l" + "r" * (len(header) - 1)
    return Table(
        f"populations-{model.slug}", "The populations in numbers", caption, header, rows, alignment, frame
    )


def sign_errors(joint: Populations) -> pd.DataFrame:
    """Pooled over the populations, and along d if each has its own."""
    rows = pd.concat(
        [directions.sign_errors(joint.studies[name], claims) for name, claims in joint.claims.items()]
    )
    rows = pd.concat([rows, errors_in_dimension(joint)]) if joint.one_for_each_dimension else rows
    totals = (
        rows.assign(wrong=rows.steps * rows.sign_error)
        .groupby(["claim", "axis"], sort=False)[["steps", "wrong"]]
        .sum()
    )
    return totals.assign(sign_error=totals.wrong / totals.steps).reset_index()


def errors_in_dimension(joint: Populations) -> pd.DataFrame:
    names, rows = sorted(joint.dims, key=joint.dims.__getitem__), []
    studies = [joint.studies[name] for name in names]

    def along_d(arrays: list[xr.DataArray]) -> xr.DataArray:
        bare = [one.reset_coords(drop=True).drop_vars("replicate", errors="ignore") for one in arrays]
        count = min(one.sizes.get("replicate", 1) for one in bare)
        even = [one.isel(replicate=slice(count), missing_dims="ignore") for one in bare]
        return xr.concat(even, pd.Index([joint.dims[name] for name in names], name="d"), join="inner")

    for claim in directions.on_gaps(joint.first, next(iter(joint.claims.values()))):
        if all(claim.name in [other.name for other in own] for own in joint.claims.values()):
            gaps = along_d([study.data[claim.target] for study in studies])
            resolved = along_d([study.summary(claim.target).resolved for study in studies])
            bound = along_d([directions.bound_of(study, claim) for study in studies])
            if (
                found := directions.errors(bound, directions.measured_direction(gaps, resolved, "d"), "d")
            ).size:
                rows.append((claim.name, "d", found.size, found.mean()))
    return pd.DataFrame(rows, columns=["claim", "axis", "steps", "sign_error"])


def result_tables(joint: Populations) -> Tables:
    for model in joint.models:
        yield "populations", model, population_table(joint, model)
    claims = [claim for own in joint.claims.values() for claim in own]
    ratios = {
        claim.name: np.concatenate([c.ratios for c in claims if c.name == claim.name]) for claim in claims
    }
    violated = {claim.name for claim in claims if claim.verdict == "violated"}
    looseness = {
        name: float(np.median(own)) for name, own in ratios.items() if own.size and name not in violated
    }
    yield "slack", None, ranking_table(sign_errors(joint), claims, looseness)


def extremes(joint: Populations, picture: Picture, series: str, words: str) -> str:
    """In the figure's last panel: at the ends of d, or where it is least and greatest."""
    rows = picture.frame[(picture.frame.series == series) & picture.frame.resolved.astype(bool)]
    place = {axis: rows[axis].max() for axis in ("V", "lam") if axis in rows}
    for axis, value in place.items():
        rows = rows[rows[axis] == value]
    if len(rows) < 2:
        return ""
    by_d = picture.kind.endswith("-d") and joint.one_for_each_dimension
    ends = rows.sort_values("d" if by_d else "value").iloc[[0, -1]]
    first, last = (
        f"{wording.number(row.value, 2)} {f'at $d$ = {row.d}' if by_d else f'for {literal(row.population)}'}"
        for row in ends.itertuples()
    )
    assert picture.model
    setting = wording.setting({**picture.model.selection, **place, **joint.held})
    return f"{words} goes from {first} to {last} ({setting})."


def tightest(joint: Populations) -> list[Point]:
    """The test in which one of the tables' bounds comes nearest to its measurement."""
    tests = [
        (claim.cells.loc[claim.cells.ratio.idxmin()], claim, name)
        for name, claims in joint.claims.items()
        for claim in claims
        if is_tabled(joint, claim) and claim.verdict == "holds"
    ]
    if not tests:
        return []
    cell, claim, name = min(tests, key=lambda test: test[0].ratio)
    study = joint.studies[name]
    text = (
        f"The tightest bound is {claim_label(claim)}, at {wording.number(cell.ratio)} times the measurement "
        f"for {literal(name)} ({study.place(cell)})."
    )
    return [Point(text, f"table-populations-{study.model_of(cell).slug}")]


def prose(joint: Populations, pictures: Sequence[Picture]) -> dict[str, Any]:
    first = {picture.kind: picture for picture in reversed(pictures)}
    x = "d" if joint.differ_in_dimension else "population"
    quoted = [
        ("gap", "held_out_gap", "The rms held-out gap"),
        ("gap", "gap_n", "The rms of gap (11)"),
        ("gap", "fit_distance_above_floor", "The fitted generator's distance from the data"),
        ("gap", "sliced_distance", "The sliced distance from the data"),
        ("complexity", "rademacher_d", "The discriminators' complexity"),
    ]
    points = [
        Point(text, f"figure-{picture.stem}")
        for kind, series, words in quoted
        if (picture := first.get(f"{kind}-{x}")) and (text := extremes(joint, picture, series, words))
    ]
    points[1:1] = tightest(joint)
    studies = joint.studies
    noise = sorted({int(study.data.attrs["noise_dim"]) for study in studies.values()})
    measured = "the trained networks' objective" if joint.deep else "the best value of its training objective"
    unproved = [literal(name) for name, study in studies.items() if estimates(study)]
    unfinished = [name for name, study in studies.items() if study.data.gap_nm.isnull().any()]
    return {
        "introduction": (
            "This page compares the generalization gaps of a GAN on "
            f"{wording.count(len(studies), 'population')}: "
            f"how far {measured} on a random sample lies from that on the whole population. "
            f"The noise has $k$ = {wording.listed(map(str, noise))}."
        ),
        "estimates": ESTIMATES
        if joint.deep
        else [UNPROVED.format(wording.listed(unproved))] * bool(unproved),
        "headline": "Only the values of each axis that all of them share are compared.",
        "findings": [],
        "summary": Summary(f"gap-{x}", points),
        "missing": [f"Some fits of {wording.listed(map(literal, unfinished))} have no result."]
        * bool(unfinished),
        "method": ["Each population has its own fits, audit and report, which its page describes."],
        "facts": {literal(name): description(study) for name, study in studies.items()},
    }


def description(study: Results) -> str:
    facts = method.facts(study)
    training = (f"{topic}: {facts[topic]}." for topic in ("Networks", "Training") if topic in facts)
    return " ".join([facts["Data"], method.headline(study), *training])
