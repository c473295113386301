"""The sections of the page, and which figures and tables go in each."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from gapsweep.report import method
from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.coverage import earlier_audit, estimates, missing
from gapsweep.report.analysis.directions import sign_errors
from gapsweep.report.analysis.results import Model, Results
from gapsweep.report.analysis.selection import example_cell
from gapsweep.report.drawing import plots
from gapsweep.report.drawing.canvas import Chart
from gapsweep.report.figures import (
    codes,
    convergence,
    diagnostics,
    effects,
    generated,
    growth,
    images,
    information,
    maps,
    plane,
    slack,
)
from gapsweep.report.findings import findings
from gapsweep.report.findings.summary import summary
from gapsweep.report.picture import Picture, kind_of
from gapsweep.report.tables import comparisons, ranking, results, unresolved
from gapsweep.report.tables.table import Table

FIGURE_LIMIT = 72
SECTIONS = {
    "populations": "Populations",
    "convergence": "Convergence",
    "quality": "Quality",
    "objectives": "Objectives",
    "codes": "Codes",
    "training": "Adam",
    "maps": "Both sample sizes",
    "slack": "Looseness",
    "effects": "Settings",
    "generated": "Generated data",
    "solver": "Precision",
}


class Slot(NamedTuple):
    """A place for a figure. Drawing gives None where the study has nothing to show."""

    section: str
    stem: str
    model: Model | None
    draw: Callable[[], Chart | None]

    @property
    def kind(self) -> str:
        return kind_of(self.stem, self.model)


PerModel = list[tuple[str, str, Callable[[Model], Chart | None]]]
"""The section, the kind of figure, and what draws it."""
Tables = Iterator[tuple[str, Model | None, Table | None]]


def figure_slots(study: Results, claims: Sequence[JudgedClaim]) -> Iterator[Slot]:
    """In order of importance, so that a study with many models loses the least to the limit on figures."""
    yield Slot("convergence", "overview", None, partial(convergence.overview, "activation", study, claims))
    yield Slot("objectives", "objectives", None, partial(convergence.overview, "objective", study, claims))
    yield Slot("maps", "failures", None, partial(maps.failure_map, study, claims))
    yield Slot("slack", "looseness", None, partial(slack.looseness_chart, claims))
    yield Slot("effects", "settings", None, partial(effects.across_models, study))
    per_model: PerModel = [
        ("convergence", "gap-n", partial(convergence.convergence, plots.GAPS_IN_N, study, claims)),
        ("generated", "plane", partial(plane.plane_chart, study)),
        ("codes", "codes", partial(codes.code_chart, study)),
        ("codes", "information", partial(information.information_chart, study)),
        ("generated", "images", partial(images.image_grid, study)),
        ("training", "training", partial(convergence.adam_errors, study)),
        ("effects", "lambda", partial(effects.against_lambda, study)),
        ("maps", "map", partial(maps.gap_map, study, claims)),
        ("solver", "solver", partial(diagnostics.solver_diagnostics, study)),
        ("generated", "generated", partial(generated.generated_against_real, study)),
        ("slack", "chain", partial(slack.chain_chart, study)),
        ("convergence", "risk-n", partial(convergence.convergence, plots.RISK_IN_N, study, claims)),
        ("convergence", "gap-m", partial(convergence.convergence, plots.GAP_IN_M, study, claims)),
        ("effects", "gap-V", partial(growth.growth, "V", study, claims)),
        ("effects", "gap-width", partial(growth.growth, "width", study, claims)),
        ("convergence", "fitted-n", partial(convergence.convergence, plots.FITTED_IN_N, study, claims)),
        ("convergence", "fitted-m", partial(convergence.convergence, plots.FITTED_IN_M, study, claims)),
        ("slack", "terms", lambda model: slack.terms_chart(study, claims, example_cell(study, model))),
    ]
    yield from for_each_model(study.models, per_model)


def for_each_model(models: Sequence[Model], kinds: PerModel) -> Iterator[Slot]:
    for section, kind, draw in kinds:
        for model in models:
            yield Slot(section, f"{kind}-{model.slug}", model, partial(draw, model))


def sections(filled: set[str]) -> dict[str, str]:
    return {key: title for key, title in SECTIONS.items() if key in filled}


def result_tables(study: Results, claims: Sequence[JudgedClaim]) -> Tables:
    for model in study.models:
        yield "convergence", model, results.rate_table(study, model, "n")
        yield "convergence", model, results.rate_table(study, model, "m")
        yield "convergence", model, results.gap_table(study, model)
        yield "solver", model, unresolved.unresolved_table(study, model)
        yield "training", model, comparisons.training_table(study, model)
    yield (
        "slack",
        None,
        ranking.ranking_table(sign_errors(study, claims), claims, ranking.own_looseness(claims)),
    )
    yield "objectives", None, comparisons.objective_table(study)
    yield "effects", None, results.collapse_table(study)
    for axis in ("V", "lam", *study.model_axes):
        yield "effects", None, results.paired_table(study, axis)


def prose(study: Results, claims: Sequence[JudgedClaim], pictures: Sequence[Picture]) -> dict[str, Any]:
    found = findings(study, claims)
    return {
        "introduction": method.introduction(study),
        "findings": found,
        "summary": summary(study, claims, found, pictures),
        "missing": missing(study),
        "earlier_audit": earlier_audit(study),
        "estimates": estimates(study),
        "method": method.paragraphs(study),
        "select_command": method.select_command(study),
    }
