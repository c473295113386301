"""The error of alternating Adam, split into optimisation and sampling."""

import pandas as pd
import xarray as xr

from gapsweep.report.analysis import statistics
from gapsweep.report.analysis.results import ADAM_ERRORS, Results, Selection, over_replicates, pick, tidy


def error_split(study: Results, selection: Selection) -> pd.DataFrame:
    """In each cell that Adam has finished: the rms of each of its errors, beside that of gap (10)."""
    if not study.alternates:
        return pd.DataFrame()
    data, gap = study.data, study.summary("gap_nm")
    columns = xr.Dataset({name: study.summary(name).value for name in (*ADAM_ERRORS, "gap_nm")})
    columns["resolved"] = gap.resolved
    columns["optimisation_over_gap"] = columns.optimisation_error / gap.value.where(gap.resolved)
    columns["loss_error"] = over_replicates(
        statistics.rms, data.alternating_loss - data.alternating_value
    ).value
    return tidy(pick(columns, selection)).dropna(subset=list(ADAM_ERRORS))


def beaten(study: Results) -> xr.DataArray:
    """The fits in which Adam's generator is better than the accurate one, by more than the solver's error."""
    return study.data.optimisation_error < -study.data.solver_error
