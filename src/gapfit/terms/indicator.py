"""A flag for the rows in which a column was missing."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from gapfit.support.arrays import Floats, Ints
from gapfit.tables.table import GAP, Schema
from gapfit.terms.contract import Axis, Rows, Term, copy_columns


class Indicator(Term):
    KIND = "indicator"

    def names(self, schema: Schema) -> list[str]:
        return [f"{schema.columns[self.column].name} was missing"]

    def axes(self, schema: Schema) -> tuple[Axis, ...]:
        return ([GAP],)

    @classmethod
    def learn(cls, schema: Schema, rows: Rows, columns: list[int]) -> list[Self]:
        has_gap = np.asarray(np.isnan(rows.values).any(axis=0))
        return [cls(column) for column in columns if has_gap[column]]

    @classmethod
    def write(cls, terms: Sequence[Self], rows: Rows, x: Floats, starts: Ints) -> None:
        copy_columns(np.isnan(rows.values), np.array([term.column for term in terms]), x, starts)
