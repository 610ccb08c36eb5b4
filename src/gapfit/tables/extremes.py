"""Numbers far from their column's others: slips, codes for a gap, or another unit."""

import numpy as np

from gapfit.support.arrays import Floats, Mask

FAR = 3  # times the range of the others
FEWEST_OTHERS = 10  # different values, without which their range says little

Span = tuple[float, float]


def span_of(values: Floats) -> Span:
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))


def is_far(values: Floats, span: Span) -> Mask:
    """Which values lie far outside `span`."""
    low, high = span
    reach = FAR * (high - low)
    # A range that starts near zero would hide kilograms among grams.
    is_tiny = (values > 0) & (values < low / 100)
    return (values < low - reach) | (values > high + reach) | is_tiny


def isolated_extremes(values: Floats, span: Span) -> list[float]:
    """The least and the greatest value, if they lie far from all that is between them."""
    extremes = np.array(span)
    for part in (values[:200], values):  # the first few usually settle it
        others = np.unique(part[(part > span[0]) & (part < span[1])])
        is_known = len(others) >= FEWEST_OTHERS
        if is_known:
            reach = FAR * (others[-1] - others[0])
            extremes = extremes[(extremes < others[0] - reach) | (extremes > others[-1] + reach)]
        if not len(extremes):
            break
    return extremes.tolist() if is_known else []
