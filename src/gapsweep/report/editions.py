"""What a report holds for each kind of network."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import xarray as xr

from gapsweep.report import contents
from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.results import Results
from gapsweep.report.deep import contents as deep
from gapsweep.report.deep.results import DeepResults
from gapsweep.report.formats import as_reported, is_deep
from gapsweep.report.picture import Picture

Claims = Sequence[JudgedClaim]


class Edition(NamedTuple):
    results: type[Results]
    figure_slots: Callable[[Any, Claims], Iterator[contents.Slot]]
    result_tables: Callable[[Any, Claims], contents.Tables]
    prose: Callable[[Any, Claims, Sequence[Picture]], dict[str, Any]]


TWO_LAYER = Edition(Results, contents.figure_slots, contents.result_tables, contents.prose)
DEEP = Edition(DeepResults, deep.figure_slots, deep.result_tables, deep.prose)


def read(dataset: xr.Dataset) -> tuple[Edition, Results]:
    edition = DEEP if is_deep(dataset) else TWO_LAYER
    return edition, edition.results(as_reported(dataset))
