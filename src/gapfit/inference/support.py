"""Which odds ratios the rows can support. The others get a note in place of a figure."""

import numpy as np
import pandas as pd

from gapfit.support.arrays import Floats

CASES_PER_TERM = 5  # of the rarest class (Vittinghoff and McCulloch 2007)
FEWEST_ROWS = 5  # or groups of rows, behind a term
MOST_COEFFICIENTS = 1000
# An interval's upper end over its lower. Complete separation alone gives about 1,000.
WIDE, BOUNDLESS = 100, 10_000

# The notes beside the ratios. With these there is no ratio:
TOO_FEW_GROUPS = f"the rows come from fewer than {FEWEST_ROWS} groups"
TOO_FEW_ROWS = f"fewer than {FEWEST_ROWS} rows, or groups of rows, have it"
TOO_MANY_TERMS = "too many terms for the rows of the rarest class"
TOO_LARGE = f"more than {MOST_COEFFICIENTS:,} coefficients"
UNDETERMINED = "the table cannot tell it from other terms"
# And with these there is one:
FEW_CASES = f"not for quoting: the rarest class has under {CASES_PER_TERM} rows for each term"
DIRECTION_ONLY = "not for quoting: the rows show at most its direction"
BENT = "its shape is bent, so this is only an average per unit"


def judged(table: pd.DataFrame, steps: Floats, has_few_cases: bool) -> pd.Series:
    """The note that each ratio has earned. `steps` suit each term's spread, in its own steps."""
    span = (np.log(table["ci_high"]) - np.log(table["ci_low"])) * steps
    notes = {
        UNDETERMINED: ~(span <= np.log(BOUNDLESS)),
        TOO_MANY_TERMS: has_few_cases & (span > np.log(WIDE)),
        FEW_CASES: np.full(len(table), has_few_cases),
        DIRECTION_ONLY: span > np.log(WIDE),
    }
    return pd.Series(np.select(list(notes.values()), list(notes), ""), table.index)
