"""One-hot columns hold one value in most rows, so sums over the rows can skip it.

The intercept is not penalised, so shifting a column until that value is 0 moves no optimum.
"""

from typing import Any

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.support.kernels import fast_kernel

FEWEST_CELLS, FEWEST_TERMS = 100_000, 30  # below these, BLAS is quicker on the dense rows
MOST_DENSE = 0.25  # the share of cells that may differ from their column's median
SURVEYED_ROWS = 128

Sparse = Any  # SciPy's csr_array, which has no type annotations


def is_sparse(x: Floats | Sparse) -> bool:
    return not isinstance(x, np.ndarray)


def sparse_form(x: Floats) -> tuple[Sparse, Floats] | None:
    """x less its columns' medians, and those medians, if that leaves few enough cells."""
    if x.size < FEWEST_CELLS or not FEWEST_TERMS <= x.shape[1] <= len(x) / 4:
        return None
    surveyed = x[:: max(len(x) // SURVEYED_ROWS, 1)]
    medians = np.sort(surveyed, axis=0)[len(surveyed) // 2]
    if np.count_nonzero(surveyed != medians) > MOST_DENSE * surveyed.size:
        return None
    from scipy.sparse import csr_array

    parts = _compressed(x, medians, int(1.5 * MOST_DENSE * x.size))
    return (csr_array(parts, x.shape), medians) if len(parts[2]) else None


def gram(x: Sparse, weights: Floats) -> Floats:
    """Σ w z zᵀ over the rows, where z is (1, x)."""
    upper = _upper_gram(x.data, *_unsigned(x), weights, 1 + x.shape[1])
    return upper + np.triu(upper, 1).T


def quadratic_forms(x: Sparse, matrix: Floats) -> Floats:
    """zᵀ M z for each row, where z is (1, x) and M is symmetric."""
    return _quadratic_forms(x.data, *_unsigned(x), matrix)


def _unsigned(x: Sparse) -> tuple[Any, Any]:
    """Numba checks each signed index for being negative, which doubles the time."""
    return x.indices.view(np.uint32), x.indptr.view(np.uint32)


@fast_kernel
def _compressed(x: Floats, medians: Floats, room: int) -> tuple[Any, Any, Any]:
    """The values, columns and row starts of a CSR matrix; no starts if `room` is too small."""
    values, columns = np.empty(room), np.empty(room, np.int32)
    starts, count = np.zeros(len(x) + 1, np.int32), np.uint64(0)
    for i in range(len(x)):
        if count + x.shape[1] > min(room, 2**31 - 1):
            return values, columns, starts[:0]
        for j in range(x.shape[1]):
            values[count], columns[count] = x[i, j] - medians[j], j
            count += np.uint64(x[i, j] != medians[j])
        starts[i + 1] = count
    return values[:count], columns[:count], starts


@fast_kernel
def _upper_gram(values: Floats, columns: Any, starts: Any, weights: Floats, width: int) -> Floats:
    upper = np.zeros((width, width))
    first, rest = upper[0, 1:], upper[1:, 1:]
    for i in range(len(weights)):
        upper[0, 0] += weights[i]
        for a in range(starts[i], starts[i + 1]):
            weighted = weights[i] * values[a]
            first[columns[a]] += weighted
            for b in range(a, starts[i + 1]):
                rest[columns[a], columns[b]] += weighted * values[b]
    return upper


@fast_kernel
def _quadratic_forms(values: Floats, columns: Any, starts: Any, matrix: Floats) -> Floats:
    forms = np.full(len(starts) - 1, matrix[0, 0])
    first, rest = matrix[0, 1:], matrix[1:, 1:]
    for i in range(len(forms)):
        for a in range(starts[i], starts[i + 1]):
            half = first[columns[a]] + rest[columns[a], columns[a]] * values[a] / 2
            for b in range(starts[i], a):
                half += rest[columns[a], columns[b]] * values[b]
            forms[i] += 2 * half * values[a]
    return forms
