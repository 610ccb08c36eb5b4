"""Terms that are the same in all but a handful of rows.

They cannot be estimated. Left to itself, one such row could decide a prediction.
"""

from collections.abc import Sequence

import numpy as np

from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.kernels import kernel
from gapfit.terms.contract import Rows, Term

FEW_ROWS = 4  # or a tenth of a tiny table


def are_rare(terms: Sequence[Term], rows: Rows, x: Floats) -> Mask:
    """For each term, given their unscaled matrix. A number's filled gaps do not count."""
    widths = np.array([term.width for term in terms])
    numbers = np.repeat([term.column if term.IS_NUMBER else -1 for term in terms], widths)
    by_column = _differ_in_few(x, rows.values, numbers, min(FEW_ROWS, len(x) // 10))
    return np.logical_and.reduceat(by_column, widths.cumsum() - widths)


@kernel
def _differ_in_few(x: Floats, values: Floats, numbers: Ints, few: int) -> Mask:
    result = np.empty(len(numbers), np.bool_)
    for j, source in enumerate(numbers):
        # Boyer and Moore's vote: if one value leads, each cancelled vote is a row that differs.
        usual, lead, cancelled = 0.0, 0, 0
        for i in range(len(x)):
            if source < 0 or not np.isnan(values[i, source]):
                usual = x[i, j] if lead == 0 else usual
                lead += 1 if x[i, j] == usual else -1
                cancelled += x[i, j] != usual
                if cancelled > few:
                    break
        result[j] = cancelled <= few
    return result
