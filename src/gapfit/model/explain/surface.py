"""What a pair of columns adds to the scores, at drawn values of one or both."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.tables.table import Schema
from gapfit.terms.contract import Term


@dataclass(frozen=True)
class Surface:
    sources: tuple[int, ...]
    knots: list[Floats]  # of each side; a category's are its level indices
    table: Floats  # (first's knots, second's knots, outputs)
    quantiles: Floats  # the copula's

    @classmethod
    def of(cls, schema: Schema, pair: Term, table: Floats, quantiles: Floats) -> Self:
        knots = [
            np.array(range(len(axis)) if schema.columns[column].levels else axis, float)
            for column, axis in zip(pair.sources, pair.axes(schema), strict=True)
        ]
        return cls(pair.sources, knots, table, quantiles)

    def at(self, filled: Floats) -> Floats:
        """(rows, outputs)"""
        first, second = self._hats(filled, 0), self._hats(filled, 1)
        return (first[:, None] @ np.tensordot(second, self.table, (1, 1)))[:, 0]

    def along(self, side: int, filled: Floats) -> Floats:
        """(rows, quantiles, outputs): with one side at its quantiles, and the other as it is."""
        other = 1 - side
        at_knots = np.tensordot(self._hats(filled, other), self.table, (1, other))
        return self._hats(self.quantiles, side) @ at_knots

    @cached_property
    def grid(self) -> Floats:
        """(first's quantiles, second's quantiles, outputs)"""
        return self.along(1, self.quantiles)

    def _hats(self, values: Floats, side: int) -> Floats:
        """(rows, knots): each knot's weight in a linear interpolation."""
        ranks = np.arange(len(self.knots[side]))
        places = np.interp(values[:, self.sources[side]], self.knots[side], ranks)
        return np.asarray(np.maximum(1 - abs(places[:, None] - ranks), 0))
