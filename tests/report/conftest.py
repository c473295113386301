from pathlib import Path

import pytest
import xarray as xr

from gapsweep.audit.options import UserBound
from tests.audit.synthetic import audited
from tests.report.reading import HOSTILE, checked_report
from tests.report.studies import measured


@pytest.fixture(scope="package")
def dataset(tmp_path_factory: pytest.TempPathFactory) -> xr.Dataset:
    """Two activations, with an unresolved λ and hostile names, as read back from a file."""
    ds = measured(activation=("sigmoid", "tanh"), lam=(0, 0.1, 1), n=(64, 256, 4096), columns=HOSTILE)
    ds = ds.assign_attrs(name=HOSTILE[0], data_description=" ".join(HOSTILE))
    bounds = zip(HOSTILE, ("0.001 / n", "1 / sqrt(n)", "-1"), strict=True)
    path = tmp_path_factory.mktemp("results") / "sweep.nc"
    audited(ds, **{name: UserBound("gap_n", formula) for name, formula in bounds}).to_netcdf(path)
    return xr.load_dataset(path)


@pytest.fixture(scope="package")
def report(dataset: xr.Dataset, tmp_path_factory: pytest.TempPathFactory) -> Path:
    return checked_report(dataset, tmp_path_factory.mktemp("report"))
