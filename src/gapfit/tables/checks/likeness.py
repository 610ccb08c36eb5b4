"""How much more alike rows are if they share a value than if their values are neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gapfit.support.arrays import Floats, Ints, Mask

FEWEST_PAIRS, MOST_PAIRS = 8, 2000
SAMPLED, PER_ROOT = 3000, 30  # rows: if cases have two or more, these hold some hundred pairs
MOST_OF_ONE = 50  # pairs of one value, so that a few common values do not drown the rest
FINE, FIXED = 10, 0.02  # so many values, differing by this share of the usual, are fixed by a key
LEAST_SPREAD, LEAST_KNOWN = 0.1, 0.25  # a nearly constant or nearly empty column says little
ALIKE = 0.3  # the likeness from which one column counts
CLEAR, SURE = 3.5, 4.5  # standard errors, high because every column is tested


@dataclass(frozen=True)
class Likeness:
    """A figure for each pair of rows. Their mean is 1 for copies, and 0 for unrelated rows."""

    overall: Floats
    of_class: Floats
    of_fixed_numbers: Floats  # (columns, pairs): those that a value fixes, as a patient does an age
    columns: int  # how many are clearly alike


class Traits:
    """Some of `rows` in random order, with each number as its rank from 0 to 1."""

    def __init__(
        self, columns: Sequence[Floats], is_numeric: Sequence[bool], labels: Ints, rows: Ints
    ) -> None:
        self.rows = np.random.default_rng(0).permutation(rows)[
            : SAMPLED + int(PER_ROOT * len(rows) ** 0.5)
        ]
        self.values = np.column_stack([own[self.rows] for own in (*columns, labels + 0.0)])
        self.is_fine = np.zeros(len(columns) + 1, bool)  # numbers of many values
        for column in np.flatnonzero(is_numeric):
            cells = self.values[:, column]
            is_known = ~np.isnan(cells)
            _, value, sizes = np.unique(cells[is_known], return_inverse=True, return_counts=True)
            cells[is_known] = (sizes.cumsum() - sizes / 2)[value] / max(sizes.sum(), 1)
            self.is_fine[column] = len(sizes) >= FINE
        some = np.arange(min(len(self.rows), MOST_PAIRS))
        self.usual = _mean(self._distances(some[1:], some[:-1]))

    def likeness(self, cells: Floats, values: Floats, is_other: Mask) -> Likeness | None:
        """For these values of a column, judged by the columns that `is_other` marks."""
        first, same, neighbour = _pairs(cells[self.rows], values)
        if len(first) < FEWEST_PAIRS:
            return None
        near, far = self._distances(first, same), self._distances(first, neighbour)
        scale = np.maximum(self.usual, LEAST_SPREAD)
        gains = (far - near) / scale
        # Pairs with a gap count as 0, so the others count for more.
        gains = np.nan_to_num(gains) / np.maximum((~np.isnan(gains)).mean(axis=0), LEAST_KNOWN)
        is_other = np.append(is_other, False)  # the class comes last
        return Likeness(
            overall=gains[:, is_other].sum(axis=1) / max((self.usual / scale)[is_other].sum(), 1),
            of_class=gains[:, -1],
            of_fixed_numbers=gains.T[is_other & self.is_fine & (_mean(near) < FIXED * self.usual)],
            columns=int((gains.mean(axis=0)[is_other] > ALIKE).sum()),
        )

    def _distances(self, first: Ints, second: Ints) -> Floats:
        squares: Floats = np.minimum((self.values[first] - self.values[second]) ** 2, 1)
        return squares


def exceeds(figures: Floats, least: float, standard_errors: float = SURE) -> bool:
    """Whether their mean is above `least`, and above 0 beyond chance."""
    return bool(figures.mean() > max(least, standard_errors * figures.std() / len(figures) ** 0.5))


def _mean(distances: Floats) -> Floats:
    means: Floats = np.nansum(distances, 0) / np.maximum((~np.isnan(distances)).sum(axis=0), 1)
    return means


def _pairs(cells: Floats, values: Floats) -> tuple[Ints, Ints, Ints]:
    """Rows, each with a row of the same value and a row of the next."""
    order = np.argsort(cells, kind="stable")
    order = order[np.isin(cells[order], values)]
    _, starts, sizes = np.unique(cells[order], return_index=True, return_counts=True)
    value = np.repeat(np.arange(len(sizes)), sizes)
    nth = np.arange(len(order)) - starts[value]
    first = np.flatnonzero(
        (nth < np.minimum(sizes[value] - 1, MOST_OF_ONE)) & (value < len(sizes) - 1)
    )
    first = first[:: len(first) // MOST_PAIRS + 1]
    after = value[first] + 1
    return order[first], order[first + 1], order[starts[after] + nth[first] % sizes[after]]
