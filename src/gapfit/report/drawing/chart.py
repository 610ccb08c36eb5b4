"""A finished figure. Pages that have none need not import Matplotlib."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Chart:
    name: str  # of its files
    svg: str
    caption: str  # how to read it; empty if the page says that for several
    table: pd.DataFrame  # the numbers behind it
