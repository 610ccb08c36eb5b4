"""Models of one column given all the others, each read off one Gram matrix.

They work on the expanded table: a column of ones, then each number standardised and each category
one-hot. A number gets a ridge regression, and a category a linear discriminant.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from gapfit.impute.mean import typical_values
from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import kernel
from gapfit.support.threads import for_pieces, sum_pieces

NEVER = -1e6  # the score of a level that the training rows do not have


@dataclass(frozen=True)
class Expansion:
    levels: Ints = saved("levels")
    typical: Floats = saved("typical")
    spread: Floats = saved("spread")

    @classmethod
    def of(cls, values: Floats, levels: Ints) -> "Expansion":
        return cls(levels, *typical_values(values, levels))

    @cached_property
    def starts(self) -> Ints:
        """Where each column begins in the expanded table, and where the last ends."""
        return np.cumsum([1, *np.maximum(self.levels, 1)])

    @property
    def ridge(self) -> float:
        """The penalty that suits columns which together explain half of another's variance."""
        return max(len(self.levels) - 1, 1)

    def block(self, column: int) -> slice:
        return slice(int(self.starts[column]), int(self.starts[column + 1]))

    def expand(self, values: Floats) -> Floats:
        """The expanded table, with each gap at its column's typical value."""
        z = np.zeros((len(values), self.starts[-1]))
        layout = self.levels, self.starts, self.typical, self.spread
        for_pieces(lambda rows: _expand(values[rows], *layout, z[rows]), *z.shape)
        return z


def gram_of(z: Floats, rows: Ints) -> Floats:
    def piece(part: slice) -> Floats:
        chosen = z.take(rows[part], axis=0)
        return chosen.T @ chosen

    return sum_pieces(piece, len(rows), min(4 * z.shape[1], 1024))


class Conditionals:
    """Every column's model, given the Gram matrix of the rows to learn from."""

    def __init__(self, gram: Floats, ridge: float) -> None:
        self._gram = gram
        penalised = gram.copy()
        penalised.flat[len(gram) + 1 :: len(gram) + 1] += ridge  # the diagonal, but the intercept
        self._factor, _ = lapack.dpotrf(penalised.T, lower=True, overwrite_a=True, clean=False)

    def weights(self, block: slice, is_category: bool) -> Floats:
        """(block, expanded columns): gives the number, or each level's relative log odds."""
        size, width = block.stop - block.start, len(self._gram)
        if self._gram[0, 0] < 0.5:  # no row to learn from
            return np.zeros((size, width), np.float64)
        # The regression of a block on the rest stands in that block's columns of the inverse.
        inverse, _ = lapack.dpotrs(self._factor, np.eye(width, size, -block.start), True)
        weights = _solve(inverse[block], -inverse.T)
        weights[:, block] = 0
        return _discriminant(weights, self._gram[block]) if is_category else weights


def _discriminant(weights: Floats, level_sums: Floats) -> Floats:
    """From least squares, which hardly ever picks a middle level (Hastie et al. 1994)."""
    counts, rows = level_sums[:, 0], level_sums[:, 0].sum()
    sizes = np.maximum(counts, 1e-9)[:, None]
    level_means = level_sums / sizes
    weights[:, 0] -= counts / rows
    weights = _solve(np.eye(len(weights)) - weights @ level_means.T, weights)
    weights *= rows / sizes
    weights[:, 0] += np.log(sizes[:, 0] / rows) - (weights * level_means).sum(axis=1) / 2
    weights[counts < 1e-6] = np.eye(1, weights.shape[1]) * NEVER
    return weights


def _solve(matrix: Floats, right: Floats) -> Floats:
    return np.ascontiguousarray(lapack.dgesv(matrix, right)[2], np.float64)


@kernel
def _expand(
    values: Floats, levels: Ints, starts: Ints, typical: Floats, spread: Floats, z: Floats
) -> None:
    for i in range(len(values)):
        z[i, 0] = 1.0
        for j in range(len(levels)):
            value = values[i, j] if values[i, j] == values[i, j] else typical[j]
            if levels[j]:
                z[i, starts[j] + int(value)] = 1.0
            else:
                z[i, starts[j]] = (value - typical[j]) / spread[j]
