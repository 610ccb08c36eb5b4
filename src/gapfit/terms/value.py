"""A flag for a value that may be a code for a gap or a measurement, so that either reading fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints
from gapfit.tables.table import Schema
from gapfit.tables.tagged import holds
from gapfit.terms.contract import Axis, Rows, Term


@dataclass(frozen=True)
class Value(Term):
    KIND = "value"
    value: float = saved("value")

    def names(self, schema: Schema) -> list[str]:
        return [f"{self.label(schema)} is {self.value:.15g}"]

    def axes(self, schema: Schema) -> tuple[Axis, ...]:
        return ([self.value],)

    @classmethod
    def learn(cls, schema: Schema, rows: Rows, columns: list[int]) -> list[Self]:
        return [
            cls(column, value)
            for column in columns
            for value in (*schema.columns[column].gap_codes, *schema.columns[column].doubtful)
            if holds(rows.values[:, column], value).any()
        ]

    @classmethod
    def write(cls, terms: Sequence[Self], rows: Rows, x: Floats, starts: Ints) -> None:
        cells = rows.values[:, [term.column for term in terms]]
        x[:, starts] = holds(cells, [term.value for term in terms])
