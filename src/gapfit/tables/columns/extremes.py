"""Numbers far from their column's others: slips, codes for a gap, or another unit."""

import numpy as np

from gapfit.support.arrays import Floats, Mask

FAR = 3  # times the range of the others
FEWEST_OTHERS = 10  # different values, without which their range says little
_NINES = [10**digits - step for digits in range(2, 9) for step in (1, 2, 3)]  # 99, 98, 997, ...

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


def _far_codes(values: Floats) -> list[float]:
    """The usual codes for a gap stand out even in pairs, or beside a scale of 1 to 5."""
    distinct = np.unique(values[~np.isnan(values)])
    is_code = np.isin(abs(distinct), _NINES)
    # Next to a 96, a 97 is a measurement, and widens the range of the others.
    for code in sorted(distinct[is_code], key=abs):
        if (~is_code).sum() < 2:
            return []
        is_code[distinct == code] = is_far(np.array([code]), span_of(distinct[~is_code]))
    return list(map(float, distinct[is_code]))


def wild_numbers(values: Floats, span: Span) -> list[float]:
    """Far codes, and the least or greatest value if it lies far from all between them."""
    others = np.unique(values[(values > span[0]) & (values < span[1])])
    reach = FAR * np.ptp(others) if len(others) >= FEWEST_OTHERS else None
    ends = [end for end in span if reach and not others[0] - reach <= end <= others[-1] + reach]
    return sorted({*ends, *_far_codes(values)})
