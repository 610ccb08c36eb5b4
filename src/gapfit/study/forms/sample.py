"""The rows that a form learns from: a split's training rows, plainly filled, or some of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gapfit.impute import mean
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.kernels import column_moments
from gapfit.tables.table import Schema, Table
from gapfit.terms.contract import Rows

MOST_ROWS, MOST_CELLS = 30_000, 1_000_000


@dataclass(frozen=True)
class Sample:
    schema: Schema
    table: Table
    training: Mask
    seed: int

    @cached_property
    def chosen(self) -> Ints:
        """A long table gives up rows of its common classes, which moves only the intercepts."""
        rows = np.flatnonzero(self.training)
        if (weights := getattr(self.table, "weights", None)) is not None:
            rows = rows[weights[rows] > 0]
        most = min(MOST_ROWS, max(MOST_CELLS // len(self.schema.columns), MOST_ROWS // 10))
        if len(rows) <= most:
            return rows
        rows = np.random.default_rng(self.seed).permutation(rows)
        by_class = [rows[self.table.labels[rows] == k] for k in range(len(self.schema.classes))]
        return np.sort(np.concatenate([own[: most // len(by_class)] for own in by_class]))

    @cached_property
    def labels(self) -> Ints:
        return self.table.labels[self.chosen]

    @cached_property
    def rows(self) -> Rows:
        """Their weights are what each is worth as evidence: 1 for an independent row."""
        values, weights = self.table.values[self.chosen], self._weights
        filled = mean.Filler(mean.typical_values(values, self.schema.levels)[0]).fill(values)
        is_plain = weights is None and self.design_effect == 1
        return Rows(values, filled, None if is_plain else self._all_weights / self.design_effect)

    @cached_property
    def design_effect(self) -> float:
        """How much weight is worth one independent row (Rao and Scott 1981).

        Survey weights in the thousands, or a patient's near copies, are not that much evidence.
        """
        _, groups = np.unique(self.table.groups[self.chosen], return_inverse=True)
        if self._weights is None and groups.max() + 1 == len(groups):
            return 1.0
        values, weights = self.table.values[self.chosen], self._all_weights
        _, center, spread = column_moments(values, weights)
        is_commonest = self.labels == np.bincount(self.labels, weights).argmax()
        residuals = is_commonest - np.average(is_commonest, weights=weights)
        pulls = np.nan_to_num((values - center) / spread) * residuals[:, None]
        squares = (pulls**2).sum(axis=1)
        together = sum((np.bincount(groups, weights * pull) ** 2).sum() for pull in pulls.T)
        if not squares.any():
            return float(weights.mean())
        return float(f"{max(together, weights**2 @ squares) / (weights @ squares):.6g}")

    @property
    def _weights(self) -> Floats | None:
        weights = getattr(self.table, "weights", None)
        return None if weights is None else weights[self.chosen]

    @property
    def _all_weights(self) -> Floats:
        return np.ones(len(self.chosen)) if self._weights is None else self._weights
