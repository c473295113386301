"""The fitted exponents, as a table."""

import pandas as pd
import xarray as xr

from gapsweep.report.study import Selection, Study, pick, tidy

OTHER_SIZE = {"n": "m", "m": "n"}


def exponents(study: Study, axis: str, selection: Selection) -> pd.DataFrame:
    """A row for each quantity and setting, with the other sample size held; NaN where no rate was fitted."""
    names = {f"exponent{suffix}": suffix for suffix in ("", "_lower", "_upper", "_points", "_unresolved")}
    rates = xr.Dataset({column: study.data[f"rate_{axis}{suffix}"] for column, suffix in names.items()})
    other = OTHER_SIZE[axis]
    return tidy(pick(rates, {other: study.held[other], **selection})).rename(columns={"quantity": "series"})
