"""The objectives side by side, and the split of Adam's error."""

import pandas as pd

from gapsweep.report import wording
from gapsweep.report.analysis.rates import median_exponents
from gapsweep.report.analysis.results import ADAM_ERRORS, Model, Results
from gapsweep.report.analysis.training import error_split
from gapsweep.report.markup import literal
from gapsweep.report.tables.results import UNRESOLVED_NOTE, daggered, heading
from gapsweep.report.tables.table import Table


def objective_table(study: Results) -> Table | None:
    if study.only_linear:
        return None
    objectives, gaps = study.objectives.values(), ["gap_nm", "gap_n"]
    medians = median_exponents(study)[gaps]
    rows = [
        [
            *(literal(wording.shortened(text, 21)) for text in (one.name, one.equation)),
            *one.formulas,
            wording.number(one.floor, 4),
            *map(wording.exponent, medians.loc[one.name]),
        ]
        for one in objectives
    ]
    frame = pd.DataFrame(list(objectives)).rename(columns={"name": "objective"})
    frame = frame.join(medians.add_prefix("median_exponent_"), "objective")
    caption = (
        "Each value is a distance, which is the discriminator's maximum, less $\\lambda$ times a reward. "
        "Outside (7), $D=\\mathrm{sg}(u)$ is the sigmoid of a network $u$ with a bias. The floor is the "
        "distance when the two laws match. The last two columns are the exponents in $n$ of those gaps: "
        "medians over the resolved settings, leaving out $\\lambda=0$ unless it is the only value."
    )
    header = ["objective", "equation", "maximised", "reward", "floor", "(10)", "(11)"]
    return Table("objectives", "The objectives", caption, header, rows, "llllrrr", frame)


def training_table(study: Results, model: Model) -> Table | None:
    frame = error_split(study, model.selection)
    if frame.empty or (held := frame[(frame.n == study.held["n"]) & (frame.m == study.held["m"])]).empty:
        return None

    def size(value: float) -> str:
        return wording.number(value, 2, scientific=True)

    rows = [
        [
            wording.coordinate(row.V),
            wording.coordinate(row.lam),
            *(size(getattr(row, name)) for name in ADAM_ERRORS),
            daggered(size(row.gap_nm), row.resolved),
            wording.number(row.optimisation_over_gap, 2),
        ]
        for row in held.itertuples()
    ]
    header = [heading("V"), heading("lam"), "excess risk", "optimisation", "sampling", "gap (10)", "ratio"]
    caption = (
        f"The rms of alternating Adam's excess risk and of its two parts ({model.title}, "
        f"{wording.setting(study.held)}). The parts add up in each replicate, with their signs. The ratio is "
        f"the optimisation error over the accurate solver's gap. {UNRESOLVED_NOTE}"
    )
    return Table(f"training-{model.slug}", "Adam's error, split", caption, header, rows, "r" * 7, frame)
