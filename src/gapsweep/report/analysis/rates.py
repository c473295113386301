"""The fitted exponents, as a table."""

import pandas as pd
import xarray as xr

from gapsweep.report.analysis.results import Results, Selection, pick, tidy

OTHER_SIZE = {"n": "m", "m": "n"}


def with_reward(study: Results, rates: pd.DataFrame) -> pd.DataFrame:
    """The rows with λ > 0, if there are any. At λ = 0 the gap follows another law, and would blur them."""
    return rates[rates.lam > 0] if study.values("lam")[-1] > 0 else rates


def exponents(study: Results, axis: str, selection: Selection) -> pd.DataFrame:
    """A row for each quantity and setting, with the other sample size held; NaN where no rate was fitted."""
    names = {
        f"exponent{suffix}": suffix for suffix in ("", "_lower", "_upper", "_points", "_unresolved", "_bent")
    }
    rates = xr.Dataset({column: study.data[f"rate_{axis}{suffix}"] for column, suffix in names.items()})
    other = OTHER_SIZE[axis]
    return tidy(pick(rates, {other: study.held[other], **selection})).rename(columns={"quantity": "series"})


def median_exponents(study: Results) -> pd.DataFrame:
    """In n: a row for each objective, and a column for each quantity."""
    medians = with_reward(study, exponents(study, "n", {})).groupby(["objective", "series"]).exponent.median()
    return medians.unstack().loc[list(study.objectives)]
