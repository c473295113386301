"""The fitted exponents, as a table."""

import pandas as pd
import xarray as xr

from gapsweep.report.study import Selection, Study, pick, tidy

OTHER_SIZE = {"n": "m", "m": "n"}


def with_reward(study: Study, rates: pd.DataFrame) -> pd.DataFrame:
    """The rows with λ > 0, if there are any. At λ = 0 the gap follows another law, and would blur them."""
    return rates[rates.lam > 0] if study.values("lam")[-1] > 0 else rates


def exponents(study: Study, axis: str, selection: Selection) -> pd.DataFrame:
    """A row for each quantity and setting, with the other sample size held; NaN where no rate was fitted."""
    names = {f"exponent{suffix}": suffix for suffix in ("", "_lower", "_upper", "_points", "_unresolved")}
    rates = xr.Dataset({column: study.data[f"rate_{axis}{suffix}"] for column, suffix in names.items()})
    other = OTHER_SIZE[axis]
    return tidy(pick(rates, {other: study.held[other], **selection})).rename(columns={"quantity": "series"})


def median_exponents(study: Study) -> pd.Series:
    """Of gap (10) in n, by objective."""
    rates = with_reward(study, exponents(study, "n", {}))
    return rates[rates.series == "gap_nm"].groupby("objective").exponent.median()[list(study.objectives)]
