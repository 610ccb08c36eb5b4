"""A numeric column as a straight line."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from gapfit.support.arrays import Floats, Ints
from gapfit.tables.table import Schema
from gapfit.terms.contract import Rows, Term, copy_columns


class Number(Term):
    KIND, IS_NUMBER = "number", True

    def names(self, schema: Schema) -> list[str]:
        return [schema.columns[self.column].name]

    @classmethod
    def learn(cls, schema: Schema, rows: Rows, columns: list[int]) -> list[Self]:
        return [cls(column) for column in columns if not schema.columns[column].levels]

    @classmethod
    def write(cls, terms: Sequence[Self], rows: Rows, x: Floats, starts: Ints) -> None:
        copy_columns(rows.filled, np.array([term.column for term in terms]), x, starts)
