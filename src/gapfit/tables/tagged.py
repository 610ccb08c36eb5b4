"""Gaps that remember the code that stood in their cell, as Stata's .a and R's tagged NA do.

A NaN has 51 spare bits, which copying keeps. So a suspected code is a gap to whatever fills or
counts gaps, and can still have a term of its own.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from gapfit.support.arrays import Floats, Mask

_NAN, _SPARE = np.uint64(0x7FF8 << 48), np.uint64(2**51 - 1)


def tagged(codes: ArrayLike) -> Floats:
    """The gap that stands for each code. Its tag is the code's leading bits, and never 0."""
    bits = (np.array(codes, np.float64, ndmin=1) + 0.0).view(np.uint64)
    return (_NAN | ((bits >> np.uint64(13)) + np.uint64(1))).view(np.float64)


def with_tagged_gaps(values: Floats, codes: Iterable[float]) -> Floats:
    is_code = np.isin(values, list(codes))
    return np.where(is_code, tagged(values), values) if is_code.any() else values


def holds(values: Floats, codes: ArrayLike) -> Mask:
    """Whether each cell holds its code, as a number or as a tagged gap."""
    return np.asarray((values == codes) | (values.view(np.uint64) == tagged(codes).view(np.uint64)))


def is_plain_gap(values: Floats) -> Mask:
    return np.asarray(np.isnan(values) & (values.view(np.uint64) & _SPARE == 0))
