"""Numbers that are no measurements: codes for a gap, and slips.

Both stand apart from the column's body, and a code is one value that many rows share (Qahtan et
al. 2018, FAHES). The body grows outward from its quantiles, so odd values cannot hide each other.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gapfit.support.arrays import Floats, Ints, Mask

MANY = 10  # different values, from which a column is a measurement and no short scale
SHARED = 3  # rows, from which a value is no slip
MOST_WILD = 0.05  # of the rows
# As shares of the median: how far from 0 the measurements keep if 0 is a gap, or may be one.
MOST_FROM_ZERO, ALL_FROM_ZERO, NEAR_ZERO = 0.35, 0.25, 0.05

_ON_SCALES = 7, 8, 9  # codes after a short scale's last point
_NINES = [10**digits - less for digits in range(2, 10) for less in (1, 2, 3, 4)]  # 99, 998, ...
_REPEATED = [int(digit * length) for digit in "678" for length in range(2, 10)]  # 77, 888, ...
_LARGE = [*_NINES, *_REPEATED, 9.99, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
USUAL_CODES = np.array([*_LARGE, *np.negative(_LARGE), *range(-9, 0)], float)

Verdict = Literal["code", "doubtful", "measurement"]


@dataclass(frozen=True)
class OddNumbers:
    gap_codes: tuple[float, ...] = ()
    doubtful: tuple[float, ...] = ()
    wild: tuple[float, ...] = ()


def odd_numbers(cells: Floats, trusted: Collection[float] = ()) -> OddNumbers:
    """`trusted` values are measurements by the user's word."""
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    if len(values) < 3 or (values == -values[::-1]).all():  # as is a scale of -2, -1, 1, 2
        return OddNumbers()
    is_free = ~np.isin(values, list(trusted))
    is_suspect = _suspects(values, counts) & is_free
    is_body = ~is_suspect
    is_body[is_body] = ~_is_wild(values[is_body], counts[is_body], is_free[is_body])
    if not is_body.any():
        return OddNumbers()
    is_code, is_doubtful = np.zeros((2, len(values)), bool)
    for sign in (1, -1):  # above the body, then below it
        outward = np.flatnonzero(is_suspect & (sign * values > (sign * values[is_body]).max()))
        for index in outward[::sign]:
            body = (sign * values[is_body])[::sign], counts[is_body][::sign]
            verdict = _judge(values[index], counts[index], sign, *body)
            if verdict == "code":  # and so are those beyond it
                is_code[outward[sign * outward >= sign * index]] = True
                break
            is_body[index], is_doubtful[index] = True, verdict == "doubtful"
    is_doubtful |= _spikes(counts, is_suspect & ~is_body & ~is_code)
    is_doubtful &= (values != -1) | (-2 not in values)  # a tail that goes on
    is_wild = ~is_code
    is_wild[is_wild] = _is_wild(values[is_wild], counts[is_wild], is_free[is_wild])
    found = (is_code, is_doubtful & ~is_wild, is_wild)
    return OddNumbers(*(tuple(values[chosen].tolist()) for chosen in found))


def _suspects(values: Floats, counts: Ints) -> Mask:
    """The values that people write for a gap, and any extreme that rows pile up on."""
    is_suspect = np.isin(values, USUAL_CODES)
    if len(values) > MANY:
        is_suspect |= values == 0
        is_suspect[[0, -1]] |= counts[[0, -1]] >= max(SHARED, 0.01 * counts.sum())
    elif values[-1] == 9:
        is_suspect |= np.isin(values, _ON_SCALES)
    return is_suspect


def _judge(value: float, rows: int, sign: int, body: Floats, counts: Ints) -> Verdict:
    """Of a suspect beyond the body, which comes multiplied by `sign` and so lies below it."""
    if len(body) < 2:
        return "measurement"
    middle, shoulder, edge = _quantiles(body, counts, 0.5, 0.9, 0.99)
    jump, step, tail = sign * value - body[-1], np.median(np.diff(body)), body[-1] - shoulder
    is_shared = rows >= SHARED
    is_usual = value in USUAL_CODES or value == 0 or (value in _ON_SCALES and is_shared)
    is_only_negative = is_usual and value < 0 and sign < 0 and body[-1] <= 0
    if is_only_negative and (is_shared or jump > max(tail, 2 * step)):
        return "doubtful" if jump == step else "code"  # -1 may go on from a count's 0
    if jump < 2 * step:
        return "measurement"
    may_be_gap = value != 0 or rows <= counts.sum()  # in most rows, 0 just means none
    if _is_far(body, counts, sign * value) and (is_usual or is_shared):
        return "code" if may_be_gap else "doubtful"
    if not (is_usual and is_shared):
        return "measurement"
    if value != 0:
        is_spike = rows > max(4, *counts[-3:])
        return "code" if jump > 3 * tail else "doubtful" if is_spike else "measurement"
    if may_be_gap and edge / middle > MOST_FROM_ZERO and jump / abs(middle) > ALL_FROM_ZERO:
        return "code"
    is_spike = counts[-1] < rows <= 2 * counts.sum()
    return "doubtful" if is_spike and edge / middle > NEAR_ZERO else "measurement"


def _spikes(counts: Ints, is_suspect: Mask) -> Mask:
    """Suspects within the body that have far more rows than the values around them."""
    is_spike = is_suspect & (counts >= max(10, 0.01 * counts.sum())) & (len(counts) > 2 * MANY)
    for index in np.flatnonzero(is_spike):
        around = np.sort(counts[max(index - 5, 0) : index + 6])
        is_spike[index] = counts[index] >= 4 * around[-3]  # its neighbour may be a code too
    return is_spike


def _is_wild(values: Floats, counts: Ints, is_free: Mask) -> Mask:
    """The outermost few, from the first that lies far from all before it.

    Many slips bridge that distance, so a shorter one will do if most of them are past the fence.
    """
    is_wild = np.zeros(len(values), bool)
    if len(values) < 3 or counts.sum() < 20:
        return is_wild
    most = max(MOST_WILD * (counts.sum() - counts.max()), 2)
    for sign in (1, -1):
        outward, rows = (sign * values)[::sign], counts[::sign]
        reach = outward - _quantiles(outward, rows, 0.5)
        has_jump = np.append(False, reach[1:] > 1.5 * reach[:-1]) & (reach > 0)
        is_outer = rows[::-1].cumsum()[::-1] <= most
        for index in np.flatnonzero(is_outer & has_jump & is_free[::sign]):
            [beyond] = _quantiles(outward[index:], rows[index:], 0.25)
            body = outward[:index], rows[:index]
            if index > 1 and (_is_far(*body, outward[index]) or beyond > _fence(*body)):
                is_wild[::sign][index:] = True
                break
    return is_wild & is_free


def _fence(values: Floats, counts: Ints) -> float:
    """Twenty standard deviations out in a normal column, and far more in one with a long tail."""
    [middle] = _quantiles(values, counts, 0.5)
    is_above = values > middle
    if is_above.sum() < 2:
        return np.inf
    near, far = _quantiles(values[is_above] - middle, counts[is_above], 0.5, 0.9)
    [start] = _quantiles(values, counts, 0.05)
    return float(middle + max(far * max(12, 2 * (far / near) ** 2), 3 * (middle - start)))


def _is_far(body: Floats, counts: Ints, value: float) -> bool:
    """Whether it lies over three times as far out as the body's end, or more after a long tail."""
    [middle] = _quantiles(body, counts, 0.5)
    is_above = body > middle
    tail = 1.0
    if is_above.any():
        [shoulder] = _quantiles(body[is_above], counts[is_above], 0.9)
        tail = (body[-1] - middle) / (shoulder - middle)
    is_beyond = value - middle > np.clip(tail, 3, 10) * (body[-1] - middle)
    [start] = _quantiles(body, counts, 0.05)
    return bool(is_beyond and value - body[-1] >= max(body[-1] - start, 5 * np.diff(body).min()))


def _quantiles(values: Floats, counts: Ints, *shares: float) -> Floats:
    places: Ints = np.searchsorted(counts.cumsum(), np.multiply(shares, counts.sum()))
    return values[places]
