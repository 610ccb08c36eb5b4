"""How much more alike rows are if they share a value than if their values are neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gapfit.support.arrays import Floats, Ints, Mask

FEWEST_PAIRS, MOST_PAIRS = 8, 2000
CLEAR, SURE = 3.5, 4.5  # standard errors, high because every column is tested


@dataclass(frozen=True)
class Likeness:
    """A figure for each pair of rows. Their mean is 1 for copies, and 0 for unrelated rows."""

    overall: Floats
    of_class: Floats
    of_fixed_numbers: Floats  # (columns, pairs): those that a value fixes, as a patient does an age
    columns: int  # how many are clearly alike


class Sample:
    """Some of `rows` in random order, with each number as its rank from 0 to 1."""

    def __init__(
        self, columns: Sequence[Floats], is_numeric: Sequence[bool], labels: Ints, rows: Ints
    ) -> None:
        # Of any table whose cases have two rows or more, this many hold some hundred pairs.
        self.rows = np.random.default_rng(0).permutation(rows)[: 3000 + int(30 * len(rows) ** 0.5)]
        self.traits = np.column_stack([own[self.rows] for own in (*columns, labels + 0.0)])
        self.is_fine = np.zeros(len(columns) + 1, bool)  # numbers of many values
        for column in np.flatnonzero(is_numeric):
            cells = self.traits[:, column]
            is_known = ~np.isnan(cells)
            _, value, sizes = np.unique(cells[is_known], return_inverse=True, return_counts=True)
            cells[is_known] = (sizes.cumsum() - sizes / 2)[value] / max(sizes.sum(), 1)
            self.is_fine[column] = len(sizes) >= 10
        some = np.arange(min(len(self.rows), MOST_PAIRS))
        self.usual = _mean(self._distances(some[1:], some[:-1]))

    def likeness(self, cells: Floats, values: Floats, is_other: Mask) -> Likeness | None:
        """For these values of a column, judged by the columns that `is_other` marks."""
        first, same, neighbour = _pairs(cells[self.rows], values)
        if len(first) < FEWEST_PAIRS:
            return None
        near, far = self._distances(first, same), self._distances(first, neighbour)
        scale = np.maximum(self.usual, 0.1)  # a column that is nearly constant says little
        gains = (far - near) / scale
        # Pairs with a gap count as 0, so the others count for more, up to fourfold.
        gains = np.nan_to_num(gains) / np.maximum((~np.isnan(gains)).mean(axis=0), 0.25)
        is_other = np.append(is_other, False)  # the class comes last
        return Likeness(
            overall=gains[:, is_other].sum(axis=1) / max((self.usual / scale)[is_other].sum(), 1),
            of_class=gains[:, -1],
            of_fixed_numbers=gains.T[is_other & self.is_fine & (_mean(near) < self.usual / 50)],
            columns=int((gains.mean(axis=0)[is_other] > 0.3).sum()),
        )

    def _distances(self, first: Ints, second: Ints) -> Floats:
        squares: Floats = np.minimum((self.traits[first] - self.traits[second]) ** 2, 1)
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
    # A few common values must not drown the rest.
    first = np.flatnonzero((nth < np.minimum(sizes[value] - 1, 50)) & (value < len(sizes) - 1))
    first = first[:: len(first) // MOST_PAIRS + 1]
    after = value[first] + 1
    return order[first], order[first + 1], order[starts[after] + nth[first] % sizes[after]]
