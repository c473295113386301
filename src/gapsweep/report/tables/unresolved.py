"""The cells that the solver's error hides, what limits each, and what resolving it would cost."""

import pandas as pd
import xarray as xr

from gapsweep.report import wording
from gapsweep.report.analysis.results import Model, Results, pick, tidy
from gapsweep.report.tables.results import heading
from gapsweep.report.tables.table import Table

ROWS_SHOWN = 24
CAPTION = (
    r"Each cell whose gap is under ten times the solver's error; $m=\infty$ is gap (11). A tiny gap is below "
    "what the solver can resolve at all, and quadrature is the rule that stands for a continuous law. "
    "Otherwise the fits stopped at the config's precision, which can be lowered, or the population's fit or "
    "the samples' fits need about the effort shown. The CPU time is a rough estimate for this cell's fits."
)


def unresolved_cells(study: Results, model: Model | None = None) -> pd.DataFrame:
    """The cheapest to resolve first. Earlier numerics do not say what limits a cell."""
    frames = []
    for gap, suffix in (("gap_nm", ""), ("gap_n", "_n")) if "limited_by" in study.data else ():
        names = ("limited_by", "effort_to_resolve", "seconds_to_resolve")
        cells = xr.Dataset(
            {
                "rms_gap": study.summary(gap).value,
                "solver_error": study.summary(f"solver_error{suffix}").value,
            }
            | {name: study.data[name + suffix] for name in names}
        )
        frame = tidy(pick(cells, model.selection if model else {}))
        frames.append(frame[frame.limited_by != ""].assign(**{"m": float("inf")} if suffix else {}))
    return pd.concat(frames).sort_values("seconds_to_resolve", kind="stable") if frames else pd.DataFrame()


def unresolved_table(study: Results, model: Model) -> Table | None:
    if (frame := unresolved_cells(study, model)).empty:
        return None
    rows = [
        [
            *map(wording.coordinate, (row.V, row.lam, row.n)),
            r"$\infty$" if row.m == float("inf") else wording.coordinate(int(row.m)),
            *(wording.number(size, 2, scientific=True) for size in (row.rms_gap, row.solver_error)),
            row.limited_by,
            *(wording.number(cost, 2) for cost in (row.effort_to_resolve, row.seconds_to_resolve / 60)),
        ]
        for row in frame.head(ROWS_SHOWN).itertuples()
    ]
    header = [*map(heading, ("V", "lam", "n", "m")), "rms gap", "error", "limit", "effort", "CPU minutes"]
    rest = f" The CSV has all {len(frame):,} cells." * (len(frame) > ROWS_SHOWN)
    caption = f"{CAPTION} ({model.title}.){rest}"
    return Table(f"unresolved-{model.slug}", "Unresolved cells", caption, header, rows, "rrrrrrlrr", frame)
