"""Add verdicts, terms, rates and predictions to a measured dataset. Trains and searches nothing."""

import json
from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
import xarray as xr

from gapsweep.audit.claims import TERMS, Claim
from gapsweep.audit.formulas.expressions import names_in, parse
from gapsweep.audit.formulas.measured import Measured
from gapsweep.audit.formulas.scope import Scope, Symbol
from gapsweep.audit.formulas.typeset import typeset
from gapsweep.audit.options import Constants, UserBound
from gapsweep.audit.predictions import predict
from gapsweep.audit.rates import QUANTITIES, rates, resolved
from gapsweep.audit.rulebooks import TWO_LAYER, Rulebook, rulebook_for
from gapsweep.audit.verdicts import Verdict, judge
from gapsweep.definitions import PLACEBO_RESOLUTION

FIGURES = {
    "bound": "right side of the claim",
    "bound_measured": "left side of the claim: its mean, or its quantile at the claim's level",
    "bound_ratio": "bound / bound_measured, where bound_measured is positive",
    "violations": "replicates proved to violate the claim",
    "possible_violations": "replicates not proved to satisfy the claim",
    "trials": "replicates in which the claim was tested",
    "violation_rate_lower": "exact one-sided 95% lower limit on the rate of proved violations",
    "violation_rate_upper": "exact one-sided 95% upper limit on the rate of possible violations",
    "smallest_constant": "least value of claim_constant at which bound covers bound_measured",
}
RATE_PARTS = {
    "": "fitted exponent of the quantity in {axis}",
    "_lower": "lower end of the 95% bootstrap interval of rate_{axis}",
    "_upper": "upper end of the 95% bootstrap interval of rate_{axis}",
    "_points": "values of {axis} behind rate_{axis}",
    "_unresolved": "values of {axis} left out of rate_{axis} as unresolved",
    "_bent": "whether the curve behind rate_{axis} is shown to be no power law",
}


def audit(
    measured: xr.Dataset, delta: float, constants: Constants, bounds: Mapping[str, UserBound]
) -> xr.Dataset:
    """The dataset with every claim judged in every cell. Missing measurements may be NaN."""
    book = rulebook_for(measured.attrs.get("networks", "two_layer"))
    claims, scope = book.claims_with(bounds), Scope(book.symbols, Measured(measured), delta, constants)
    variables = claim_variables(claims, scope, book) | rate_variables(scope.grid, book)
    variables |= cell_variables(scope) if book is TWO_LAYER else held_out_variables(scope.grid, book)
    dataset = measured.assign_coords(coordinates(claims, scope, book)).assign(variables)
    axes = {dim: measured[dim].values.tolist() for dim in scope.grid.dims}
    return dataset.assign_attrs(
        delta=delta,
        constants=json.dumps(asdict(constants)),
        notation=json.dumps(notation(claims, book.symbols)),
        audited_axes=json.dumps(axes),
    )


def variable(dims: tuple[str, ...], values: np.ndarray, long_name: str) -> xr.Variable:
    return xr.Variable(dims, values, {"long_name": long_name})


def claim_variables(claims: Mapping[str, Claim], scope: Scope, book: Rulebook) -> dict[str, xr.Variable]:
    grid = scope.grid
    shape, dims = (len(claims), *grid.cell_shape), ("claim", *grid.cell_dims)
    figures = {name: np.full(shape, np.nan) for name in FIGURES}
    terms = np.full((len(claims), len(TERMS), *grid.cell_shape), np.nan)
    verdicts = np.empty(shape, object)
    words = np.array([verdict.value for verdict in Verdict], object)
    for row, claim in enumerate(claims.values()):
        judgement = judge(claim, scope, book.targets)
        verdicts[row] = words[grid.spread(judgement.verdict, grid.cell_dims)]
        for name, values in judgement.figures.items():
            figures[name][row] = grid.spread(values, grid.cell_dims)
        for role, values in judgement.terms.items():
            terms[row, list(TERMS).index(role)] = grid.spread(values, grid.cell_dims)
    return {
        **{name: variable(dims, figures[name], long_name) for name, long_name in FIGURES.items()},
        "bound_term": variable(
            ("claim", "term", *grid.cell_dims), terms, "signed terms that add up to bound"
        ),
        "verdict": variable(dims, verdicts, f"the first that fits of {', '.join(Verdict)}"),
    }


def cell_variables(scope: Scope) -> dict[str, xr.Variable]:
    grid = scope.grid
    over_n = (*grid.population_dims, "n")
    law, rms = predict(scope)
    rule = "whether the median solver error is under a tenth of the rms of gap"
    described = {
        "resolved": (grid.cell_dims, resolved(grid, QUANTITIES["gap_nm"]), f"{rule} (10)"),
        "resolved_n": (over_n, resolved(grid, QUANTITIES["gap_n"]), f"{rule} (11)"),
        "prediction_law": (
            grid.population_dims,
            law.astype(object),
            "limit law that applies: L6, L9 or none",
        ),
        "prediction_rms": (over_n, rms, "rms of gaps (10) and (11) predicted by [L6] or [L9]"),
    }
    if "predicted_rms_n" in grid.dataset:
        known = np.isfinite(grid["predicted_rms_n"]).any(grid.dims.index("n"), keepdims=True)
        status = np.select([~known, law == "L6"], ["", "proved"], "conjecture").astype(object)
        described["predicted_status"] = (
            grid.population_dims,
            status,
            "whether [L10] is proved or a conjecture",
        )
    return {
        name: variable(dims, grid.spread(values, dims).copy(), long_name)
        for name, (dims, values, long_name) in described.items()
    }


def held_out_variables(grid: Measured, book: Rulebook) -> dict[str, xr.Variable]:
    clear = grid.spread(resolved(grid, book.quantities["held_out_gap"]), grid.cell_dims).copy()
    rule = f"whether the rms of held_out_gap is over {PLACEBO_RESOLUTION} times its placebo's"
    return {"resolved": variable(grid.cell_dims, clear, rule)}


def rate_variables(grid: Measured, book: Rulebook) -> dict[str, xr.Variable]:
    variables = {}
    for axis in ("n", "m"):
        dims = tuple(dim for dim in grid.cell_dims if dim != axis)
        fits = [rates(grid, quantity, axis) for quantity in book.quantities.values()]
        for part, long_name in RATE_PARTS.items():
            values = np.stack([grid.spread(fit[part], dims) for fit in fits])
            variables[f"rate_{axis}{part}"] = variable(
                ("quantity", *dims), values, long_name.format(axis=axis)
            )
    return variables


def coordinates(claims: Mapping[str, Claim], scope: Scope, book: Rulebook) -> dict[str, xr.Variable]:
    def text(dim: str, entries: list[str], long_name: str) -> xr.Variable:
        return variable((dim,), np.array(entries, object), long_name)

    listed = list(claims.values())
    hypotheses = [", ".join(hypothesis.text for hypothesis in claim.hypotheses) for claim in listed]
    levels = np.array([max(0, 1 - float(scope.value(claim.risk))) for claim in listed], float)
    return {
        "claim": text("claim", list(claims), "name of the claim"),
        "claim_title": text("claim", [claim.title for claim in listed], "title of the claim"),
        "claim_latex": text("claim", [claim.latex for claim in listed], "the inequality, in LaTeX"),
        "claim_target": text("claim", [claim.target for claim in listed], "the quantity bounded"),
        "claim_side": text("claim", [claim.side for claim in listed], "upper, lower, or both for |target|"),
        "claim_level": variable(("claim",), levels, "probability with which the claim is said to hold"),
        "claim_source": text(
            "claim", [claim.source.value for claim in listed], "paper, repair, ours or user"
        ),
        "claim_hypotheses": text("claim", hypotheses, "conditions under which the claim is made"),
        "claim_constant": text("claim", [claim.constant for claim in listed], "the claim's free constant"),
        "term": text("term", list(TERMS), "role of a term in a bound"),
        "term_latex": text("term", list(TERMS.values()), "label of the term, in LaTeX"),
        "quantity": text("quantity", list(book.quantities), "the variable whose rate is fitted"),
    }


def notation(claims: Mapping[str, Claim], symbols: Mapping[str, Symbol]) -> list[dict[str, str]]:
    """The symbols in the claims, and those in their definitions, for a report's legend."""
    pending = [name for claim in claims.values() for name in names_in(parse(claim.formula))]
    entries = {}
    while pending:
        name = pending.pop()
        symbol, definition = symbols[name], ""
        if isinstance(symbol.definition, str):
            definition = typeset(parse(symbol.definition))
            pending += names_in(parse(symbol.definition))
        entries[name] = {
            "name": name,
            "latex": symbol.latex,
            "definition": definition,
            "meaning": symbol.meaning,
        }
    return [entries[name] for name in symbols if name in entries]
