"""Until the study has switched to checks.groups.hash_rows."""

import pandas as pd

from gapfit.support.arrays import Floats, Ints
from gapfit.tables.checks.groups import hash_rows


def row_hashes(values: Floats, labels: Ints) -> "pd.Series[int]":
    return pd.Series(hash_rows(list(values.T), labels))
