"""Observed cells, hidden as if they were gaps: what `trees` learns from and is tried on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gapfit.impute import model
from gapfit.impute.learners.linear import Expansion
from gapfit.support.arrays import Floats, Mask

ROUNDS = 2  # of the linear models: more do not make the fills better
FOLDS = 3
MOST_ROWS = 20_000  # for one column
CLEAR = 0.15  # a difference in a column's share of gaps
FEWEST_ALIKE = 30  # rows


@dataclass(frozen=True)
class Hidden:
    """The rows that have a column, as they would look without it."""

    column: int
    cells: Floats  # the truth
    values: Floats
    z: Floats  # `values`, filled by linear models and expanded
    by_linear: Floats  # the column's standardised number, or its levels' chances
    is_alike: Mask  # whether the row has what those with a real gap have


class Hider:
    """`lone_gaps` are expected in new rows, beside gaps like those of these rows."""

    def __init__(self, values: Floats, expansion: Expansion, seed: int, lone_gaps: int) -> None:
        self.values, self.expansion, self.lone_gaps = values, expansion, lone_gaps
        # A linear model would flatter itself on the rows that it has learned from.
        self.folds = np.arange(len(values)) % FOLDS
        self.fillers = [
            model.fit_expanded(
                values[(self.folds != k) | (len(values) == 1)], expansion, ROUNDS, seed
            )
            for k in range(FOLDS)
        ]

    def hide(self, columns: Sequence[int], random: np.random.Generator) -> Iterator[Hidden]:
        """Hide these columns all at once. One that has no observed cell is passed over."""
        rows = np.flatnonzero(~np.isnan(self.values[:, columns]).all(axis=1))
        rows = np.sort(random.permutation(rows)[:MOST_ROWS])
        shown, is_alike = self.values[rows], np.ones(len(rows), bool)
        shown[:, columns] = np.nan
        if len(columns) == 1 and len(rows):
            is_alike = self._imitate_gaps(shown, columns[0], random)
        parts = [(self.folds[rows] == k, filler) for k, filler in enumerate(self.fillers)]
        z = np.empty((len(rows), self.expansion.starts[-1]))
        for part, filler in parts:
            z[part] = self.expansion.expand(filler.fill(shown[part]))
        for column in columns:
            cells = self.values[rows, column]
            by_linear = np.empty((len(rows), max(self.expansion.levels[column], 1)))
            for part, filler in parts:
                by_linear[part] = filler.expected(z[part], column)
            if (known := cells == cells).any():
                yield Hidden(
                    column, *(own[known] for own in (cells, shown, z, by_linear, is_alike))
                )

    def _imitate_gaps(self, shown: Floats, column: int, random: np.random.Generator) -> Mask:
        """Hide, too, what tends to be missing where the column really is. Returns `is_alike`.

        Else a forest would lean on cells that it never gets, and promise too small an error.
        """
        if not len(gaps := np.flatnonzero(np.isnan(self.values[:, column]))):
            return np.ones(len(shown), bool)
        patterns, is_gap = (
            np.isnan(self.values[random.permutation(gaps)[:MOST_ROWS]]),
            np.isnan(shown),
        )
        usual = (is_gap.sum(axis=0) + 1) / (len(shown) + 2)
        chance = 4 * np.sqrt(usual * (1 - usual) * (1 / len(patterns) + 1 / len(shown)))
        excess = (patterns.mean(axis=0) - usual) / np.maximum(chance, CLEAR)
        patterns = np.vstack([patterns, np.zeros((self.lone_gaps, len(usual)), bool)])
        drawn = patterns[random.integers(len(patterns), size=len(shown))]
        shown[drawn & (excess > 1)] = np.nan
        lacks = (is_gap & ~drawn & (excess < -1)).sum(axis=1)
        return np.asarray(lacks <= np.sort(lacks)[:FEWEST_ALIKE][-1])
