"""A table: its cells as they read, and the numbers behind them."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Table:
    stem: str
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    alignment: str
    """A letter for each column: l, r, or w for text that wraps."""
    frame: pd.DataFrame
    """What the CSV holds: one number a cell."""
    lines_below: list[str] = field(default_factory=list)
    """For each row, if given, a second line that spans the table."""
