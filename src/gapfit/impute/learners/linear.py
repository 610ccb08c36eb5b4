"""Models of one column given all the others, each read off one Gram matrix.

They work on the expanded table: a column of ones, then each number standardised and each category
one-hot. A number gets a ridge regression, and a category a linear discriminant.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from gapfit.impute.mean import typical_values
from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import kernel
from gapfit.support.threads import for_pieces, sum_pieces

NEVER = -1e6  # the score of a level that the training rows do not have
EMPTY = 1e-6  # a count below this is a rounding error
MOST_WORK = 10**8  # columns × expanded columns³: past it, a column's model reads only related ones
RELATED = 40
SCREENED_ROWS = 5000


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

    @cached_property
    def owners(self) -> Ints:
        """The column behind each expanded one; −1 for the intercept."""
        return np.repeat(np.arange(-1, len(self.levels)), np.diff(self.starts, prepend=0))

    @property
    def is_wide(self) -> bool:
        return len(self.levels) * int(self.starts[-1]) ** 3 > MOST_WORK

    @property
    def ridge(self) -> float:
        """The penalty that suits columns which together explain half of another's variance."""
        return max(len(self.levels) - 1.0, 1.0)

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


def conditional(gram: Floats, ridge: float, block: slice, is_category: bool) -> Floats:
    """(block, expanded columns): the weights that give the number, or each level's log odds."""
    if gram[0, 0] < 0.5:  # no row to learn from
        return np.zeros((block.stop - block.start, len(gram)), np.float64)
    scatter, right = _equations(gram, ridge, block.start, block.stop, is_category)
    weights: Floats = lapack.dposv(scatter.T, right.T, True, True, True)[1].T
    _set_intercepts(weights, gram, block.start, is_category)
    return weights


def related(expansion: Expansion, z: Floats) -> Ints:
    """(columns, 1 + RELATED): the intercept, then the expanded columns most correlated with each.

    Among thousands of columns some correlate by chance, so those under the universal threshold
    (Donoho and Johnstone 1994) are left out. Their places hold 0.
    """
    z = z[:: len(z) // SCREENED_ROWS + 1, 1:]
    z = z - z.mean(axis=0)
    z /= np.maximum(np.linalg.norm(z, axis=0), 1e-9)
    width = z.shape[1]
    chance, count = np.sqrt(2 * np.log(width) / len(z)), min(RELATED, width)
    chosen = np.zeros((len(expansion.levels), 1 + count), np.int64)
    for first in range(0, len(chosen), 256):
        starts = expansion.starts[first : first + 257] - 1
        correlations = abs(z[:, starts[0] : starts[-1]].T @ z)
        for column, (start, stop) in enumerate(pairwise(starts), first):
            strength = correlations[start - starts[0] : stop - starts[0]].max(axis=0)
            strength[start:stop] = 0
            clear = np.flatnonzero(strength > chance)
            best = clear[np.argsort(-strength[clear].round(9), kind="stable")[:count]]
            chosen[column, 1 : 1 + len(best)] = best + 1
    return chosen


def narrowed(z: Floats, inputs: Ints, block: slice) -> tuple[Floats, slice, float]:
    """Only a column's related columns and its own: that table, its block there, and the ridge."""
    count = 1 + int(np.count_nonzero(inputs))
    table = np.ascontiguousarray(np.hstack([z[:, inputs[:count]], z[:, block]]))
    return table, slice(count, table.shape[1]), float(count)


@kernel
def _equations(
    gram: Floats, ridge: float, start: int, stop: int, is_category: bool
) -> tuple[Floats, Floats]:
    """The other columns' penalised scatter, and the right-hand side for each row of weights.

    For a number that is the scatter about the mean, and for a category about its levels' means
    (penalised discriminant analysis, Hastie et al. 1995).
    """
    width, rows = len(gram), gram[0, 0]
    scatter, right = gram.copy(), np.zeros((stop - start, width))
    first, last = (start, stop) if is_category else (0, 1)
    for group in range(first, last):
        for i in range(width if gram[group, 0] > EMPTY else 0):
            mean = gram[group, i] / gram[group, 0]
            for j in range(width):
                scatter[i, j] -= mean * gram[group, j]
    for own in range(start, stop):
        scale = rows / max(gram[own, 0], EMPTY) if is_category else 1.0
        for j in range(width):
            right[own - start, j] = scale * (gram[own, j] - gram[own, 0] * gram[0, j] / rows)
    for i in range(width):
        if i == 0 or start <= i < stop:  # these are no inputs
            scatter[i], scatter[:, i], right[:, i] = 0.0, 0.0, 0.0
        scatter[i, i] += ridge
    return scatter, right


@kernel
def _set_intercepts(weights: Floats, gram: Floats, start: int, is_category: bool) -> None:
    for k in range(len(weights)):
        own, rows, at_mean, at_level = start + k, gram[0, 0], 0.0, 0.0
        for j in range(len(gram)):
            at_mean += weights[k, j] * gram[0, j] / rows
            at_level += weights[k, j] * gram[own, j]
        if not is_category:
            weights[k, 0] = gram[own, 0] / rows - at_mean
        elif gram[own, 0] > EMPTY:
            weights[k, 0] = np.log(gram[own, 0] / rows) - (at_level / gram[own, 0] + at_mean) / 2
        else:
            weights[k] = 0.0
            weights[k, 0] = NEVER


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
