"""What the tests of synthetic and of trained studies both ask."""

import xarray as xr

from gapsweep.audit.inventory import OURS

PROVED = [
    *OURS,
    *("eq13", "eq15", "eq16", "eq17", "lemma4.2", "cor4.4"),
    *("eq12_repaired", "cor4.5_repaired", "eq27_repaired", "eq28_repaired"),
]


def verdicts(ds: xr.Dataset, claims: str | list[str] | slice, **cell: object) -> set[str]:
    return set(ds.verdict.sel(claim=claims, **cell).values.flat)
