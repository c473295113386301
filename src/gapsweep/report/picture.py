"""A figure as the page needs it."""

from dataclasses import dataclass

import pandas as pd

from gapsweep.report.analysis.results import Model


def kind_of(stem: str, model: Model | None) -> str:
    return stem.removesuffix(f"-{model.slug}") if model else stem


@dataclass(frozen=True)
class Picture:
    section: str
    stem: str
    model: Model | None
    title: str
    caption: str
    image: str
    """A percent-encoded URL, safe between double quotes."""
    inches: tuple[float, float]
    frame: pd.DataFrame
    """The numbers drawn."""

    @property
    def kind(self) -> str:
        return kind_of(self.stem, self.model)
