"""Numbers that may be no measurements: codes for a gap, and slips.

Both stand apart from the column's body, and a code is one value that many rows share (Qahtan et
al. 2018, FAHES). A wrong guess costs little: a code keeps a term, and a far value its order.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from gapfit.support.arrays import Floats, Ints, Mask

MANY = 10  # different values, from which a column is a measurement and no short scale
SHARED = 3  # rows, from which a value is no slip
PILE, SPIKE = 0.01, 4  # a share of the rows, and a multiple of its neighbours', that chance lacks
SHOULDER = 0.9  # the quantile from which a tail is measured
FAR = 3  # times as far from the median as the body's end; a slipped digit gives 10
FENCE = 12  # shoulders: twenty standard deviations in a normal column
NEAR_ZERO = 0.05  # of the median: values that come this close make 0 one of them
MOST_WILD, FEWEST_ROWS = 0.05, 20  # more far values are a second hump; fewer rows show no body

_NINES = [10**digits - less for digits in range(2, 10) for less in (1, 2, 3, 4)]  # 99, 998, ...
_REPEATED = [int(digit * length) for digit in "678" for length in range(2, 10)]  # 77, 888, ...
_LARGE = [*_NINES, *_REPEATED, 9.99, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
USUAL_CODES = np.array([*_LARGE, *np.negative(_LARGE), *range(-9, 0)], float)


@dataclass(frozen=True)
class OddNumbers:
    gap_codes: tuple[float, ...] = ()
    doubtful: tuple[float, ...] = ()  # may be codes, but do not stand apart
    wild: tuple[float, ...] = ()


def odd_numbers(
    cells: Floats, trusted: Collection[float] = (), known_codes: Collection[float] = ()
) -> OddNumbers:
    """`trusted` values are measurements by the user's word. Other columns have `known_codes`."""
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    if len(values) < 3 or (values == -values[::-1]).all():  # as is a scale of -2, -1, 1, 2
        return OddNumbers()
    is_free, is_known = ~np.isin(values, [*trusted]), np.isin(values, [*filter(None, known_codes)])
    is_suspect = (_suspects(values, counts) | is_known) & is_free
    is_body = ~is_suspect
    is_body[is_body] = ~_is_wild(values[is_body], counts[is_body], is_free[is_body])
    is_code = np.zeros(len(values), bool)
    for sign in (1, -1) if is_body.any() else ():  # above the body, then below it
        outward = np.flatnonzero(is_suspect & (sign * values > (sign * values[is_body]).max()))
        for index in outward[::sign]:
            body = (sign * values[is_body])[::sign], counts[is_body][::sign]
            is_usual = counts[index] < counts.sum() / 2 or values[index]  # else 0 just means none
            if (
                is_usual
                and len(body[0]) > 1
                and (is_known[index] or _is_apart(sign * values[index], counts[index], *body))
            ):
                is_code[outward[sign * outward >= sign * index]] = True  # and so are those beyond
                break
            is_body[index] = True
    is_wild = ~is_code
    is_wild[is_wild] = _is_wild(values[is_wild], counts[is_wild], is_free[is_wild])
    is_doubtful = (
        is_suspect
        & ~is_code
        & ~is_wild
        & (_spikes(counts, is_suspect) | is_known & (counts >= SHARED))
    )
    is_doubtful &= is_known | np.isin(values, [0, *USUAL_CODES])  # else it is a floor or a cap
    first, second = np.flatnonzero(~is_code)[:2]
    if values[first] == 0 and values[second] < max(
        NEAR_ZERO * np.median(values), 2 * np.median(np.diff(values))
    ):  # an amount from 0 on
        is_doubtful[first] = False
    if values[0] == -1 < 0 <= values[1]:  # beside a count
        is_doubtful[0] = is_suspect[0] & ~is_code[0] & ~is_wild[0] & (counts[0] >= SHARED)
    return OddNumbers(*(tuple(values[own].tolist()) for own in (is_code, is_doubtful, is_wild)))


def _suspects(values: Floats, counts: Ints) -> Mask:
    """The values that people write for a gap, and any extreme that rows pile up on."""
    is_suspect = np.isin(values, USUAL_CODES)
    if len(values) > MANY:
        is_suspect |= values == 0
        is_suspect[[0, -1]] |= counts[[0, -1]] >= max(SHARED, PILE * counts.sum())
    elif values[-1] == 9:
        is_suspect |= (values >= 7) & (counts >= SHARED)
    others = values[~is_suspect]  # a lone 888 among the values of a long tail is one of them
    is_among = (values > others.min(initial=np.inf)) & (values < others.max(initial=-np.inf))
    return np.asarray(is_suspect & ((counts >= SHARED) | ~is_among))


def _is_apart(value: float, rows: int, body: Floats, counts: Ints) -> bool:
    """Whether it lies well beyond the body's tail. An unusual or lone value must lie far out."""
    middle, shoulder = _quantiles(body, counts, 0.5, SHOULDER)
    if (jump := value - body[-1]) < 2 * np.median(np.diff(body)):
        return False
    if rows < SHARED or not (value == 0 or abs(value) in abs(USUAL_CODES)):
        return bool(value - middle > FAR * (body[-1] - middle) > 0)
    # 0 is the nearest that a code can be to a positive measurement, so it is given more credit.
    return bool(jump > (body[-1] - shoulder) * (FAR if value else 1) or body[-1] <= 0 < value)


def _spikes(counts: Ints, is_suspect: Mask) -> Mask:
    """Suspects that have far more rows than the values around them."""
    fewest = np.pad(np.full(len(counts) - 2, PILE * counts.sum()), 1).clip(MANY)  # less at the ends
    is_spike = is_suspect & (counts >= fewest) & (len(counts) > 2 * MANY)
    for index in np.flatnonzero(is_spike):
        around = np.sort(counts[max(index - MANY // 2, 0) : index + MANY // 2 + 1])
        is_spike[index] = counts[index] >= SPIKE * around[-3]  # its neighbour may be a code too
    return is_spike


def _is_wild(values: Floats, counts: Ints, is_free: Mask) -> Mask:
    """The outermost few, from the first that lies half as far out again as the one before it.

    It must be far from the body, or else most of those few past the fence, as many slips are.
    """
    is_wild = np.zeros(len(values), bool)
    most = max(MOST_WILD * (counts.sum() - counts.max(initial=0)), 2)
    for sign in (1, -1) if counts.sum() >= FEWEST_ROWS else ():
        outward, rows = (sign * values)[::sign], counts[::sign]
        distance = outward - _quantiles(outward, rows, 0.5)
        has_jump = np.append(False, distance[1:] > 1.5 * distance[:-1]) & (distance > 0)
        for index in np.flatnonzero(
            (rows[::-1].cumsum()[::-1] <= most) & has_jump & is_free[::sign]
        ):
            if index > 1 and _is_far(distance, rows, int(index)):
                is_wild[::sign][index:] = True
                break
    return is_wild & is_free


def _is_far(distance: Floats, rows: Ints, first: int) -> bool:
    """Of the values from `first` on, by their distances from the median. A long tail asks more."""
    is_above = (distance > 0) & (np.arange(len(rows)) < first)
    end, [start] = distance[first - 1], _quantiles(distance[:first], rows[:first], MOST_WILD)
    near, shoulder = (
        _quantiles(distance[is_above], rows[is_above], 0.5, SHOULDER) if is_above.any() else (1, 1)
    )
    fence = max(shoulder * max(FENCE, 2 * (shoulder / near) ** 2), -FAR * start)
    is_far = distance[first] > np.clip(end / shoulder, FAR, MANY) * end and distance[
        first
    ] - end >= max(end - start, MANY / 2 * np.diff(distance[:first]).min())
    return bool(
        is_far or (is_above.sum() > 1 and _quantiles(distance[first:], rows[first:], 0.25) > fence)
    )


def _quantiles(values: Floats, counts: Ints, *shares: float) -> Floats:
    places: Ints = np.searchsorted(counts.cumsum(), np.multiply(shares, counts.sum()))
    return values[places]
