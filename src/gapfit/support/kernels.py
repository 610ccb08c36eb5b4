"""How hot loops are compiled, and the loops that more than one layer needs."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from gapfit.support.arrays import Floats
from gapfit.support.threads import sum_pieces

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile with strict arithmetic: every processor gives the same bits."""
    return _compiled(function, fastmath=False)


def fast_kernel(function: F) -> F:
    """Compile with sums free to be reordered, so that they vectorise. NaN keeps its meaning."""
    return _compiled(function, fastmath={"reassoc", "contract"})


def _compiled(function: F, fastmath: bool | set[str]) -> F:
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return cast(F, numba.njit(**options, cache=True)(function))
    except RuntimeError:  # no folder is writable for the cache, so each process compiles anew
        return cast(F, numba.njit(**options)(function))


def column_moments(values: Floats, weights: Floats | None = None) -> tuple[Floats, Floats, Floats]:
    """Each column's count (or weight), mean and spread over its observed cells.

    An empty column has mean 0, and a constant one spread 1, so both can be standardised.
    """
    weight = np.empty(0) if weights is None else weights

    def power_sums(around: Floats) -> Floats:
        return sum_pieces(
            lambda rows: _power_sums(values[rows], weight[rows], around), *values.shape
        )

    count, total, _ = power_sums(np.zeros(values.shape[1]))
    divisor = np.where(count > 0, count, 1)
    rough_mean = total / divisor
    _, excess, squares = power_sums(rough_mean) / divisor
    spread = np.sqrt(np.maximum(squares - excess**2, 0))
    return count, rough_mean + excess, np.where(spread <= 1e-14 * abs(rough_mean), 1.0, spread)


@kernel
def _power_sums(values: Floats, weights: Floats, around: Floats) -> Floats:
    count, total, squares = np.zeros(len(around)), np.zeros(len(around)), np.zeros(len(around))
    for i in range(len(values)):
        weight = weights[i] if len(weights) else 1.0
        for j in range(len(around)):
            deviation = values[i, j] - around[j]
            observed = deviation == deviation
            deviation = deviation if observed else 0.0
            count[j] += weight if observed else 0.0
            total[j] += weight * deviation
            squares[j] += weight * deviation * deviation
    sums = np.empty((3, len(around)))
    for j in range(len(around)):
        sums[0, j], sums[1, j], sums[2, j] = count[j], total[j], squares[j]
    return sums
